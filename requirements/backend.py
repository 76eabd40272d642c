"""setuptools' build backend, which also asks for the ROS wheels where they exist and are needed."""

import os
import platform
import shutil
import sys
from pathlib import Path
from typing import Any

from setuptools.build_meta import *  # noqa: F403


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    has_wheels = sys.platform == "linux" and platform.machine() == "x86_64"
    if not has_wheels or os.environ.get("ROS_DISTRO") or not shutil.which("cmake"):
        return []
    text = "".join(
        Path(__file__).with_name(name).read_text() for name in ("ros.txt", "ros-build.txt")
    )
    return [line for line in text.splitlines() if line and not line.startswith("#")]
