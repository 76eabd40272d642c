"""The CUDA engine: one graph from the frame's upload to the skeletons' download."""

from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Sequence

import cupy
import numpy as np
import torch

from pose_ros.errors import PoseError
from pose_ros.inference.tensors import Predictor, placements
from pose_ros.inference.views import Look
from pose_ros.models.network import PoseNetwork
from pose_ros.parsing.cuda import CudaParser, check_against_cpu
from pose_ros.parsing.workspace import PEAK_THRESHOLD, STRIDE, read_result
from pose_ros.people import Array, People

MAX_PASSES = 32  # Each holds its own buffers; the least recently used one goes first.


class _Pass:
    """Buffers for a batch of looks that share a shape.

    The first run is eager: it compiles the kernels and lets cuDNN choose. A shape that
    comes back is then captured as a graph, so one-off shapes never pay for a capture.
    """

    def __init__(self, network: PoseNetwork, looks: Sequence[Look], threshold: float) -> None:
        first = looks[0]
        self._predict = Predictor(network, first.views)
        cells = first.views[0].pixels // STRIDE**2
        self._parsers = [CudaParser(network.skeleton, cells, threshold) for _ in looks]
        self._results = [
            torch.as_tensor(parser.space.result, device="cuda") for parser in self._parsers
        ]
        shape = (len(looks), *first.frame.shape)
        self._frames = torch.empty(shape, dtype=torch.uint8, pin_memory=True)
        self._placed = torch.empty(placements(looks).shape, pin_memory=True)
        self._on_device = [
            torch.empty_like(host, device="cuda") for host in (self._frames, self._placed)
        ]
        self.downloaded = torch.empty((len(looks), *self._results[0].shape), pin_memory=True)
        self._graph: torch.cuda.CUDAGraph | None = None
        self._has_run = False

    def start(self, looks: Sequence[Look], stream: torch.cuda.Stream) -> None:
        for staged, look in zip(self._frames.numpy(), looks, strict=True):
            np.copyto(staged, look.frame)
        np.copyto(self._placed.numpy(), placements(looks))
        if not self._has_run:
            self._enqueue()
            self._has_run = True
            return
        if self._graph is None:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                self._enqueue()
            self._graph = graph
        self._graph.replay()

    def _enqueue(self) -> None:
        for device, host in zip(self._on_device, (self._frames, self._placed), strict=True):
            device.copy_(host, non_blocking=True)
        maps, fields = self._predict(*self._on_device)
        for index, parser in enumerate(self._parsers):
            parser.enqueue(_borrow(maps[index]), _borrow(fields[index]))
            self.downloaded[index].copy_(self._results[index], non_blocking=True)


def _borrow(tensor: torch.Tensor) -> cupy.ndarray:
    """A CuPy view of a contiguous float32 tensor. Unlike DLPack, it touches no stream."""
    memory = cupy.cuda.UnownedMemory(tensor.data_ptr(), tensor.nbytes, tensor, tensor.device.index)
    return cupy.ndarray(tuple(tensor.shape), np.float32, cupy.cuda.MemoryPointer(memory, 0))


class CudaEngine:
    device = "cuda"
    workers = 1

    def __init__(self, network: PoseNetwork, threshold: float = PEAK_THRESHOLD) -> None:
        check_against_cpu(network.skeleton)
        self.skeleton, self._threshold = network.skeleton, threshold
        self._network = network.to("cuda", torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]
        torch.cuda.synchronize()
        self._stream = torch.cuda.Stream()
        self._passes: OrderedDict[Hashable, _Pass] = OrderedDict()

    def predict(self, look: Look) -> tuple[Array, Array]:
        inputs = (
            torch.tensor(array).cuda() for array in (look.frame[None].copy(), placements([look]))
        )
        maps, fields = Predictor(self._network, look.views)(*inputs)
        return maps[0].cpu().numpy(), fields[0].cpu().numpy()

    def run(self, looks: Sequence[Look]) -> list[People]:
        batches = defaultdict(list)
        for index, look in enumerate(looks):
            batches[_shape_of(look)].append(index)
        started: list[tuple[int, Array]] = []
        try:
            # torch and CuPy share one stream, so their work is ordered with no waits between.
            # CuPy's newer `Stream.from_external` needs a protocol that older torch builds lack.
            with (
                torch.cuda.stream(self._stream),
                cupy.cuda.ExternalStream(self._stream.cuda_stream),
            ):
                for shape, indices in batches.items():
                    batch = [looks[index] for index in indices]
                    key = (len(batch), shape)
                    work = self._passes.pop(key, None) or _Pass(
                        self._network, batch, self._threshold
                    )
                    work.start(batch, self._stream)
                    self._passes[key] = work
                    started += zip(indices, work.downloaded.numpy(), strict=True)
        except (torch.cuda.OutOfMemoryError, cupy.cuda.memory.OutOfMemoryError) as error:
            self._stream.synchronize()
            self._passes.clear()
            raise PoseError(
                "out of GPU memory: lower input_height, or use a faster preset"
            ) from error
        self._stream.synchronize()
        while len(self._passes) > MAX_PASSES:
            self._passes.popitem(last=False)
        results = dict(started)
        return [
            look.to_frame(read_result(results[i], self.skeleton)) for i, look in enumerate(looks)
        ]


def _shape_of(look: Look) -> Hashable:
    """All that a graph fixes. Position, zoom and angle are its inputs."""
    zoom = look.views[0].zoom
    return look.frame.shape, *(
        (view.size, view.oversampling, view.mirror, view.reflect, round(view.zoom / zoom, 6))
        for view in look.views
    )
