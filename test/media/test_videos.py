from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from helpers import write_video

from pose_ros import PoseError
from pose_ros.media.sources import list_folder, open_source


def frames_of(path):
    return list(open_source(str(path)).frames)


def write_timed(path, image, milliseconds, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libx264", 30)
        stream.height, stream.width = image.shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        for index, at in enumerate(milliseconds):
            picture = av.VideoFrame.from_ndarray(np.roll(image, 9 * index, axis=1), "bgr24")
            picture.pts, picture.time_base = at, Fraction(1, 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def test_what_is_written_reads_back_at_an_even_size(tmp_path, astronaut):
    frames = frames_of(write_video(tmp_path / "Café: 1.MP4", [astronaut[:201, :301]] * 5))
    assert [frame.stamp for frame in frames] == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert cv2.absdiff(frames[0].image, cv2.resize(astronaut[:201, :301], (300, 200))).mean() < 6


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv"])
def test_a_variable_frame_rate_gives_true_times(tmp_path, astronaut, name):
    path = write_timed(tmp_path / name, astronaut[:64, :64], [0, 30, 60, 500, 1400, 1430])
    assert [f.stamp for f in frames_of(path)] == pytest.approx([0, 0.03, 0.06, 0.5, 1.4, 1.43])


def test_a_phone_video_is_turned_as_its_metadata_says(tmp_path, astronaut):
    path = write_video(tmp_path / "phone.mov", [np.rot90(astronaut[:400]).copy()] * 2)
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44  # ISO 14496-12: this one turns the picture clockwise.
    data[matrix : matrix + 20] = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
    path.write_bytes(data)
    assert cv2.absdiff(frames_of(path)[0].image, astronaut[:400]).mean() < 6


@pytest.mark.parametrize(
    ("name", "options"), [("v.mp4", {}), ("v.mp4", {"movflags": "faststart"}), ("v.mkv", {})]
)
def test_a_truncated_video_is_an_error(tmp_path, astronaut, name, options):
    path = write_timed(tmp_path / name, astronaut[:128, :128], range(0, 4000, 33), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(PoseError, match=r"truncated|damaged"):
        frames_of(path)


def test_a_folder_is_in_natural_order_without_strays(tmp_path):
    for name in ("f10.JPG", "f9.png", "._f1.jpg", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in list_folder(tmp_path)] == ["f9.png", "f10.JPG"]
