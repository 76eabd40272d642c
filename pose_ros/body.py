"""Measures of a body that hold for any skeleton and any subset of its keypoints."""

from functools import cache

import numpy as np

from pose_ros.people import Array, bounding_boxes
from pose_ros.skeleton import Skeleton

# A person facing the camera, in body lengths from the soles' midpoint; the left side is at +x.
_STANDING = {
    "head_top": (0, -1.0), "nose": (0, -0.92), "neck": (0, -0.82), "chest": (0, -0.68),
    "mid_hip": (0, -0.52), "eye": (0.025, -0.94), "ear": (0.055, -0.93),
    "shoulder": (0.11, -0.82), "elbow": (0.15, -0.65), "wrist": (0.17, -0.5),
    "hip": (0.07, -0.52), "knee": (0.075, -0.28), "ankle": (0.08, -0.05),
    "big_toe": (0.1, 0.0), "small_toe": (0.14, -0.01), "heel": (0.06, -0.02),
}  # fmt: skip


@cache
def standing_pose(skeleton: Skeleton) -> Array:
    """(P, 2) positions of a standing person one unit tall, with the feet at the origin."""
    pose = [_STANDING[part.removeprefix("left_").removeprefix("right_")] for part in skeleton.parts]
    side = [(-1 if part.startswith("right_") else 1, 1) for part in skeleton.parts]
    positions = np.array(pose) * side
    positions.flags.writeable = False
    return positions


@cache
def _bones(skeleton: Skeleton) -> tuple[Array, Array, Array]:
    parents, children = np.array(skeleton.limbs).T
    pose = standing_pose(skeleton)
    return parents, children, ((pose[parents] - pose[children]) ** 2).sum(axis=-1)


def body_lengths(keypoints: Array, skeleton: Skeleton) -> Array:
    """(...) standing height in pixels, from whichever bones (..., P, 2+) keypoints show."""
    parents, children, usual = _bones(skeleton)
    squares = ((keypoints[..., parents, :2] - keypoints[..., children, :2]) ** 2).sum(axis=-1)
    shown = np.isfinite(squares)
    ratio = np.where(shown, squares, 0).sum(axis=-1) / np.maximum(shown @ usual, 1e-9)
    return np.maximum(np.sqrt(ratio), np.fmax(extents(keypoints) / 2, 1))


def extents(keypoints: Array) -> Array:
    """(...) diagonal of the box around (..., P, 2+) keypoints."""
    boxes = bounding_boxes(keypoints)
    return np.hypot(boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1])


def evidence(keypoints: Array) -> Array:
    """(...) how surely (..., P, 3) keypoints are a person.

    Scores are squared, since a coat on a chair gives many weak keypoints but no strong ones.
    """
    return (keypoints[..., 2] ** 2).sum(axis=-1)


def upright_angle(keypoints: Array, skeleton: Skeleton) -> float | None:
    """Degrees clockwise that stand a person's (P, 2+) keypoints up, if enough of them show."""
    shown = np.isfinite(keypoints[:, 0])
    heights = standing_pose(skeleton)[shown, 1]
    if len(heights) < 3 or np.ptp(heights) < 0.2:
        return None
    down_x, down_y = (heights - heights.mean()) @ keypoints[shown, :2]
    return float(np.degrees(np.arctan2(down_x, down_y)))


def angle_between(first: float, second: float) -> float:
    """Degrees, from 0 to 180."""
    return abs((first - second + 180) % 360 - 180)
