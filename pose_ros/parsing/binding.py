"""Hands the parser's plain functions to a compiler."""

from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

from pose_ros.parsing import stages


def bind_stages(compile_function: Callable[[Any], Any], **primitives: Any) -> SimpleNamespace:
    """Compiled copies of `stages` that call each other, and `primitives` in place of their own."""
    scope = dict(vars(stages))
    for name, function in vars(stages).items():
        if isinstance(function, FunctionType):
            scope[name] = compile_function(FunctionType(function.__code__, scope, name))
    scope.update(primitives)
    return SimpleNamespace(**scope)
