"""One array container for the people in a frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pose_ros.errors import PoseError
from pose_ros.skeleton import COCO18, Skeleton

Array = NDArray[Any]


class Sight(IntEnum):
    """Whether a picture can show who is there. The values are those of PersonArray."""

    CLEAR = 0
    BLIND = 1  # Dark, dazzled or covered.
    FROZEN = 2  # The camera repeats one picture.


@dataclass(frozen=True)
class Trace:
    """Where the picture is moving near a tracked person whom the network cannot see."""

    id: int
    box: tuple[float, float, float, float]  # Left, top, right, bottom.


@dataclass(frozen=True)
class Scene:
    """What consumers of `People` need to know about the picture itself."""

    width: int = 0
    height: int = 0
    rotation: float = 0.0  # Degrees clockwise that turn the picture upright.
    offset: tuple[float, float] = (0.0, 0.0)  # Pixels the background has moved in this run.
    sight: Sight = Sight.CLEAR
    run: int = 0  # Ids and offsets compare only within one run.
    traces: tuple[Trace, ...] = ()


@dataclass(frozen=True, eq=False)
class People:
    """N people of one skeleton with P parts. A missing keypoint is (NaN, NaN, 0)."""

    keypoints: Array  # (N, P, 3) float32: x and y in pixels, score in 0..1
    scores: Array  # (N,) float32 in 0..1
    ids: Array  # (N,) int64, from 1
    skeleton: Skeleton = COCO18
    scene: Scene = field(default_factory=Scene)
    points: Array | None = None  # (N, P, 3) float32 metres in the optical frame, NaN if missing
    overflow: int = 0  # Weakest peaks and people left out at the parser's limit.

    def __post_init__(self) -> None:
        shape = (len(self.scores), len(self.skeleton.parts), 3)
        for name, array, wanted in (
            ("keypoints", self.keypoints, shape),
            ("points", self.points, shape),
            ("ids", self.ids, shape[:1]),
        ):
            if array is not None and array.shape != wanted:
                raise PoseError(f"{name} has shape {array.shape}, not {wanted}")

    @classmethod
    def numbered(cls, keypoints: Array, scores: Array, skeleton: Skeleton = COCO18) -> "People":
        """People with ids 1 to N."""
        return cls(keypoints, scores, np.arange(1, len(scores) + 1), skeleton)

    @classmethod
    def empty(cls, skeleton: Skeleton = COCO18) -> "People":
        keypoints = np.empty((0, len(skeleton.parts), 3), np.float32)
        return cls.numbered(keypoints, np.empty(0, np.float32), skeleton)

    def __len__(self) -> int:
        return len(self.scores)

    def select(self, rows: Array | list[int]) -> "People":
        """The people at some indices, or under a mask."""
        return replace(
            self,
            keypoints=self.keypoints[rows],
            scores=self.scores[rows],
            ids=self.ids[rows],
            points=None if self.points is None else self.points[rows],
        )

    def part(self, name: str) -> Array:
        """(N, 3) keypoints of one part; an error if the skeleton lacks it."""
        return self.keypoints[:, self.skeleton.index(name)]

    def parts(self, names: Sequence[str]) -> Array:
        """(N, len(names), 3) keypoints; parts that the skeleton lacks are missing."""
        chosen = missing_keypoints(len(self), len(names))
        for column, name in enumerate(names):
            if name in self.skeleton.parts:
                chosen[:, column] = self.part(name)
        return chosen

    @property
    def seen(self) -> Array:
        """(N, P) bool."""
        return self.keypoints[..., 2] > 0

    @property
    def boxes(self) -> Array:
        """(N, 4): left, top, right and bottom of each person's keypoints."""
        return bounding_boxes(self.keypoints)


def missing_keypoints(*shape: int) -> Array:
    """(*shape, 3) keypoints, all missing."""
    return np.tile(np.array([np.nan, np.nan, 0], np.float32), (*shape, 1))


def bounding_boxes(keypoints: Array) -> Array:
    """(..., P, 2+) keypoints to (..., 4) boxes."""
    xy = keypoints[..., :2]
    return np.concatenate([np.fmin.reduce(xy, axis=-2), np.fmax.reduce(xy, axis=-2)], axis=-1)


def centres(keypoints: Array) -> Array:
    """(..., 2) middles of the boxes around (..., P, 2+) keypoints."""
    boxes = bounding_boxes(keypoints)
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def overlaps(box: Array, others: Array) -> Array:
    """(N,) share of a box's area that each of (N, 4) others covers."""
    shared = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    return np.maximum(shared, 0).prod(axis=-1) / max((box[2:] - box[:2]).prod(), 1)


def clockwise(degrees: float) -> Array:
    """(2, 2) matrix that turns column vectors clockwise on screen, where y points down."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]]).round(12)
