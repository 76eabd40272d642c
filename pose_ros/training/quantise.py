"""An INT8 copy of a model for the CPU, calibrated on the user's own images."""

from collections.abc import Sequence
from pathlib import Path

from pose_ros.errors import PoseError
from pose_ros.files import replacing
from pose_ros.inference.views import whole_frame
from pose_ros.media.images import read_image
from pose_ros.models.ir import ov, read_graph
from pose_ros.people import Array

MOST_IMAGES = 300
CALIBRATION_SIDE = 256


def quantise(model: Path, images: Sequence[Path], target: Path) -> None:
    """Writes `target`, an .xml file, and the .bin beside it."""
    import nncf  # After `models.ir`, which keeps it from reporting usage.

    if target.suffix != ".xml":
        raise PoseError(f"{target} must end in .xml")
    for path in (target, target.with_suffix(".bin")):
        if path.exists():
            raise PoseError(f"{path} exists already")

    def prepared(path: Path) -> Array:
        image = read_image(path)
        height, width = image.shape[:2]
        view = whole_frame(width, height, CALIBRATION_SIDE / min(width, height))
        return view.render(image).transpose(2, 0, 1)[None].astype("f4")

    chosen = list(images[:: -(-len(images) // MOST_IMAGES)])
    graph = nncf.quantize(
        read_graph(model, dequantise=True),
        nncf.Dataset(chosen, prepared),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(chosen),
    )
    with replacing(target) as draft:
        ov.save_model(graph, draft, compress_to_fp16=False)
