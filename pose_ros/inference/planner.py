"""Chooses where to look next: around tracked people, at changes, and now and then everywhere."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from pose_ros.body import angle_between, extents, standing_pose, upright_angle
from pose_ros.inference.settings import StreamSettings
from pose_ros.inference.views import View, box_corners
from pose_ros.inference.watch import Watch
from pose_ros.people import Array, clockwise
from pose_ros.skeleton import Skeleton
from pose_ros.tracking.tracker import CERTAIN, PATIENCE

BODY_PIXELS = 136  # View pixels to a body length. Larger people are placed little better.
CROP_STEP = 32  # Crop sides are multiples of this, so that engines meet few shapes.
MAX_CROP_PIXELS = 32_000
MARGIN = 0.1  # Body lengths around a person's keypoints.
SPEED = 0.8  # Body lengths a second by which the margin grows until the next sighting.
TILTED = 40  # Degrees from a view's upright at which the network starts to fail.
CHANGE_PERIOD = 0.2  # Seconds between looks at changes.
TRIAL_PERIOD = 1 / 30  # Seconds between trial views of someone hard to see, while they move.
IDLE_TRIAL_PERIOD = 0.5  # And once every angle has been tried on a still scene.
MAX_TRIALS = 4  # A frame.
TRIAL_TURNS = (0, 90, -90, 45, -45, 135, -135, 180)
SWEEP_TURNS = (90, -90, 0)
TURNED_SWEEP_DETAIL = 0.8
LYING_PATIENCE = 10.0  # Seconds. Someone on the floor has not walked away.


@dataclass
class _Focus:
    """How one track is best seen."""

    angle: float
    trials: int = 0
    still_trials: int = 0
    tried_at: float = -math.inf


class Planner:
    def __init__(
        self, skeleton: Skeleton, width: int, height: int, whole: View, detail: float
    ) -> None:
        self._skeleton, self._whole, self._detail = skeleton, whole, detail
        self._frame_box = np.array((0, 0, width - 1, height - 1), float)
        self._foci: dict[int, _Focus] = {}
        self._sweeps = itertools.cycle(SWEEP_TURNS)
        self._sweep_count = 0
        self._swept_at = self._checked_at = self._planned_at = -math.inf

    def plan(
        self, tracks: Array, watch: Watch, now: float, settings: StreamSettings, crops: bool
    ) -> list[View]:
        period, self._planned_at = min(now - self._planned_at, 0.3), now
        upright: list[Array] = []  # Each holds a crop's corners.
        zooms: list[float] = []
        turned: list[View] = []
        trials = []
        for track in tracks:
            focus = self._foci[int(track["key"])]
            points, zoom = self._region(track, now, focus.angle)
            unseen = track["detection"] < 0
            if settings.lying and track["id"] and self._struggles(track, focus):
                trials.append((track, focus, points, zoom))
                if track["misses"] > 1:
                    continue
            if focus.angle != self._whole.angle:
                turned.append(self._crop(points, zoom, focus.angle))
            elif not unseen or now - track["seen"] < 0.3:
                upright.append(points)
                zooms.append(zoom)
        views = self._pack(upright, zooms)
        crowded = sum(view.pixels for view in views) > 0.9 * self._whole.pixels
        if crowded or not crops or self._checked_at == -math.inf:
            views = [self._whole]
            self._checked_at = max(self._checked_at, now - CHANGE_PERIOD)
        views += turned
        trials.sort(key=lambda trial: trial[1].tried_at)
        wanted = (view for trial in trials for view in self._trials(*trial, watch, now, period, views))
        views += list(itertools.islice(wanted, min(max(round(period / TRIAL_PERIOD), 1), MAX_TRIALS)))
        for view in views:
            watch.looked_at(view.corners)
        views += self._sweep(watch, now, settings, views)
        return views

    def learn(self, tracks: Array, angles: list[float]) -> None:
        """Keep, for each track, the angle of the view that showed it best. One angle a detection."""
        foci = {}
        for track in tracks:
            focus = self._foci.get(int(track["key"])) or _Focus(self._whole.angle)
            if track["detection"] >= 0:
                focus.angle = angles[track["detection"]]
                tilt = angle_between(self._axis(track), self._whole.angle)
                if tilt < TILTED / 2 and track["latest"] >= CERTAIN:
                    focus.angle = self._whole.angle
                track["patience"] = LYING_PATIENCE if tilt > TILTED else PATIENCE
            foci[int(track["key"])] = focus
        self._foci = foci

    def _axis(self, track: Array) -> float:
        """The angle that stands a track upright, in steps of 15 degrees from the camera's."""
        angle = upright_angle(track["xy"], self._skeleton)
        base = self._whole.angle
        return base if angle is None else base + round((angle - base) / 15) * 15

    def _struggles(self, track: Array, focus: _Focus) -> bool:
        tilted = angle_between(self._axis(track), focus.angle) > TILTED
        turned = focus.angle != self._whole.angle
        usual = CERTAIN if turned else min(0.5 * float(track["evidence"]), CERTAIN)
        return bool(tilted or track["latest"] < usual)

    def _trials(
        self,
        track: Array,
        focus: _Focus,
        points: Array,
        zoom: float,
        watch: Watch,
        now: float,
        period: float,
        planned: list[View],
    ) -> list[View]:
        """Other angles to try on someone who is tilting, faint or lost."""
        if watch.is_moving(points):
            focus.still_trials = 0
        axis = self._axis(track)
        # Every other trial follows the body, or looks upright for someone who was only hidden.
        side = 1 if math.sin(math.radians(axis - self._whole.angle)) >= 0 else -1
        views = []
        for _ in range(max(round(period / TRIAL_PERIOD), 1)):
            idle = focus.still_trials >= len(TRIAL_TURNS)
            if now - focus.tried_at < (IDLE_TRIAL_PERIOD if idle else 0.75 * TRIAL_PERIOD) and (
                idle or not views
            ):
                break
            angle = self._whole.angle + side * TRIAL_TURNS[focus.trials % len(TRIAL_TURNS)]
            if focus.trials % 2 == 0 and angle_between(axis, focus.angle) > TILTED:
                angle = axis
            focus.trials += 1
            focus.still_trials += 1
            focus.tried_at = now
            views.append(self._crop(points, zoom, angle))
        return [view for view in views if view not in planned]

    def _sweep(
        self, watch: Watch, now: float, settings: StreamSettings, planned: list[View]
    ) -> list[View]:
        """A look at unexplained change, or the next scheduled look at everything."""
        views = []
        if now - self._checked_at >= CHANGE_PERIOD and (box := watch.unexplained()) is not None:
            self._checked_at = now
            # What moved may be only an arm, so take in the rest of a body too.
            reach = np.maximum((box[2:] - box[:2]) / 2 + 16 / self._whole.zoom, 48 / self._whole.zoom)
            centre = (box[:2] + box[2:]) / 2
            corners = self._inside(box_corners((*(centre - reach), *(centre + reach))))
            view = View.around(corners, self._whole.zoom, self._whole.angle, CROP_STEP)
            views = [view if view.pixels < 0.8 * self._whole.pixels else self._whole]
        elif now - self._swept_at >= settings.sweep_period or self._sweep_count < 2:
            self._swept_at = now
            self._sweep_count += 1
            turn = next(self._sweeps) * settings.lying
            zoom = self._whole.zoom * (TURNED_SWEEP_DETAIL if turn else 1)
            turned = View.around(box_corners(self._frame_box), zoom, self._whole.angle + turn)
            views = [turned if turn else self._whole]
        for view in views:
            if view.angle == self._whole.angle:
                watch.looked_at(view.corners)
        return [view for view in views if view not in planned]

    def _region(self, track: Array, now: float, angle: float) -> tuple[Array, float]:
        """(N, 2) frame points that a track's crop must hold, and the crop's zoom."""
        xy, length = track["xy"], float(track["length"])
        shown = np.isfinite(xy[:, 0])
        gap = min(now - float(track["seen"]), 0.4)
        # Unseen parts are probably where they would be on a straight body.
        straight = standing_pose(self._skeleton) @ clockwise(angle) * length
        guessed = straight + (xy[shown] - straight[shown]).mean(axis=0)
        body = np.where(shown[:, None], xy, guessed) + track["velocity"] * gap / 2
        margin = box_corners((-1, -1, 1, 1)) @ clockwise(angle) * (MARGIN + SPEED * gap) * length
        points = self._inside((body[:, None] + margin).reshape(-1, 2))
        # Someone close to the camera shows only a part of their length.
        in_view = min(length, 1.1 * float(extents(points)))
        return points, self._detail * BODY_PIXELS / max(in_view, 32)

    def _pack(self, regions: list[Array], zooms: list[float]) -> list[View]:
        """Upright crops, joined wherever one costs less than two."""
        angle = self._whole.angle
        packed: list[tuple[Array, float, View]] = []
        for points, zoom in zip(regions, zooms, strict=True):
            view = self._crop(points, zoom, angle)
            for index, (others, other_zoom, other) in enumerate(packed):
                both, finer = np.concatenate([points, others]), max(zoom, other_zoom)
                joined = View.around(both, min(finer, 2 * self._whole.zoom), angle, CROP_STEP)
                if finer <= 2 * self._whole.zoom and joined.pixels <= view.pixels + other.pixels:
                    packed[index] = (both, finer, joined)
                    break
            else:
                packed.append((points, zoom, view))
            if sum(view.pixels for _, _, view in packed) > 2 * self._whole.pixels:
                break
        return [view for _, _, view in packed]

    def _crop(self, points: Array, zoom: float, angle: float) -> View:
        """A view of `points` in the nearest fixed shape, at about `zoom`."""
        sides = np.maximum(np.ptp(points @ clockwise(angle).T, axis=0), 1)
        zoom = min(zoom, self._detail * math.sqrt(MAX_CROP_PIXELS / sides.prod()))
        size = np.maximum(np.floor(sides * zoom / CROP_STEP + 0.65), 2) * CROP_STEP
        view = View.around(points, min(zoom * 1.1, float((size / sides).min())), angle)
        return replace(view, size=(int(size[0]), int(size[1])))

    def _inside(self, points: Array) -> Array:
        return np.clip(points, self._frame_box[:2], self._frame_box[2:])
