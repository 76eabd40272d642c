"""GPU parity checks, then timings: `python -m benchmarks gpu`.

It needs only torch, CuPy, NumPy, Numba, OpenCV and PyYAML. A model that is not at hand is
timed on random weights.
"""

import os
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import torch

from benchmarks.common import Report, Unavailable, median_ms
from pose_ros.inference.engine import cuda_obstacle
from pose_ros.inference.tensors import Predictor, placements
from pose_ros.inference.views import Look, View, whole_frame
from pose_ros.models.architectures import ARCHITECTURES
from pose_ros.models.catalogue import CATALOGUE
from pose_ros.models.network import PoseNetwork
from pose_ros.models.weights import load_network
from pose_ros.parsing.cpu import CpuParser
from pose_ros.parsing.fields import crowd, render_fields
from pose_ros.people import Array, People
from pose_ros.skeleton import COCO18, SKELETONS

VIEW = whole_frame(1920, 1080, 368 / 1080)


def network(name: str) -> PoseNetwork:
    if path := CATALOGUE[name].files[0].find(os.environ.get("POSE_ROS_MODELS")):
        return load_network(path)
    torch.manual_seed(0)
    random = ARCHITECTURES[name]().eval()
    for parameter in random.stages[-1].maps.parameters():
        parameter.data *= 0.1  # Like trained maps, these then have few peaks.
    return random


class _Echo(PoseNetwork):
    """Shows a known crowd wherever its picture is bright, so that results depend on the frame."""

    def __init__(self, view: View) -> None:
        super().__init__("echo", COCO18, torch.nn.Identity(), [])
        grids = render_fields(crowd(COCO18, 4, *view.size), COCO18, *view.size)
        self.maps, self.fields = (torch.nn.Parameter(torch.tensor(grid)[None]) for grid in grids)

    def forward(self, bgr: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        lit = torch.nn.functional.avg_pool2d(bgr[:, :1], 8) > 100
        return self.maps * lit, self.fields * lit


def _same(first: People, second: People, tolerance: float = 0.05) -> bool:
    return len(first) == len(second) and all(
        np.isclose(second.keypoints, person, atol=tolerance, rtol=0, equal_nan=True)
        .all(axis=(1, 2))
        .any()
        for person in first.keypoints
    )


def _frame(seed: int) -> Array:
    return cv2.resize(
        np.random.default_rng(seed).integers(0, 256, (54, 96, 3), np.uint8), (1920, 1080)
    )


def parity() -> Iterator[tuple[str, bool]]:
    from pose_ros.inference.cuda import CudaEngine
    from pose_ros.parsing.cuda import CudaParser

    noise = np.random.default_rng(0)
    for skeleton in SKELETONS.values():
        for count in (0, 1, 9, 100, 140):
            size = (1920, 1088) if count > 9 else (656, 368)
            clean = render_fields(crowd(skeleton, count, *size), skeleton, *size)
            maps, fields = (
                grid * noise.uniform(0.95, 1, grid.shape).astype("f4") for grid in clean
            )
            maps[:, 0], fields[:, :, 0] = np.nan, np.inf
            found = CudaParser(skeleton, maps[0].size)(maps, fields)
            yield (
                f"parser, {skeleton.name}, {count} people",
                _same(found, CpuParser(skeleton)(maps, fields)),
            )

    engine = CudaEngine(_Echo(VIEW))
    halves = [np.zeros((1080, 1920, 3), np.uint8) for _ in range(3)]
    halves[0][:, :960] = halves[1][:, 960:] = halves[2][:] = 255
    for turn in range(6):  # Eager, captured, then replayed; alone, then in a batch.
        looks = [Look(halves[(turn + i) % 3], (VIEW,)) for i in range(1 + turn // 3)]
        expected = [look.to_frame(CpuParser(COCO18)(*engine.predict(look))) for look in looks]
        yield (
            f"engine, run {turn}",
            all(map(len, expected)) and all(map(_same, engine.run(looks), expected)),
        )

    for name in CATALOGUE:
        crop = View((900.0, 500.0), 0.3, (160, 128), 30)
        look = Look(_frame(0), (crop, replace(crop, mirror=True)))
        exact = Predictor(network(name), look.views)(
            torch.tensor(look.frame[None]), torch.tensor(placements([look]))
        )
        halved = CudaEngine(network(name)).predict(look)
        errors = [
            np.abs(a - b[0].numpy()).max() / max(b.abs().max().item(), 1)
            for a, b in zip(halved, exact, strict=True)
        ]
        yield f"{name} in fp16", max(errors) < 0.03


def _timings(name: str) -> tuple[str, float, float, float, float]:
    from pose_ros.inference.cuda import CudaEngine

    frame, eager, parser = _frame(1), network(name).cuda().half(), CpuParser(COCO18)

    @torch.no_grad()
    def baseline() -> People:
        picture = (
            torch.from_numpy(cv2.resize(frame, VIEW.size)).cuda().permute(2, 0, 1)[None].half()
        )
        return parser(*(output[0].float().cpu().numpy() for output in eager(picture.contiguous())))

    engine, look = CudaEngine(network(name)), Look(frame, (VIEW,))
    theirs, ours = median_ms(baseline, repeats=100), median_ms(engine.run, [look], repeats=100)
    return name, theirs, ours, theirs / ours, median_ms(engine.run, [look] * 4, repeats=50) / 4


def _parse_ms(count: int) -> float:
    import cupy

    from pose_ros.parsing.cuda import CudaParser

    grids = [
        cupy.asarray(grid)
        for grid in render_fields(crowd(COCO18, count, 656, 368), COCO18, 656, 368)
    ]
    parser, stream = CudaParser(COCO18, 82 * 46), cupy.cuda.Stream(non_blocking=True)
    parser(*grids)
    with stream:
        stream.begin_capture()
        parser.enqueue(*grids)
        graph = stream.end_capture()
    return median_ms(lambda: (graph.launch(stream), stream.synchronize()), repeats=200)


def run(report: Report) -> None:
    if obstacle := cuda_obstacle():
        raise Unavailable(obstacle)
    report.say(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    checks = list(parity())
    report.table(
        ("Parity", "Result"), ((name, "ok" if passed else "FAILED") for name, passed in checks)
    )
    if not all(passed for _, passed in checks):
        raise SystemExit("the GPU disagrees with the CPU")
    header = (
        "1080p to skeletons at 368x656",
        "Eager fp16, ms",
        "pose_ros, ms",
        "Ratio",
        "A frame in a batch of 4, ms",
    )
    report.table(header, map(_timings, CATALOGUE))
    report.table(("People", "Parse, ms"), ((count, _parse_ms(count)) for count in (1, 9, 100)))
