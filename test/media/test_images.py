import io
import subprocess
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import image_of, nose_error
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pose_ros import PoseError
from pose_ros.media.images import decode_depth, decode_message, read_image

CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "mono": 1}
CHANNELS |= {f"bayer_{order}": 1 for order in ("rggb", "bggr", "gbrg", "grbg")}
PIXEL_BYTES = {f"{name}{bits}": n * bits // 8 for name, n in CHANNELS.items() for bits in (8, 16)}
PIXEL_BYTES |= {"yuv422": 2, "yuv422_yuy2": 2}
BRIDGE = """
import sys, numpy as np
from cv_bridge import CvBridge
from sensor_msgs.msg import Image
decoded = {}
for name, rows in np.load(sys.argv[1]).items():
    message = Image(height=12, width=16, encoding=name, step=rows.shape[1], data=rows.tobytes())
    decoded[name] = CvBridge().imgmsg_to_cv2(message, "bgr8")
np.savez(sys.argv[1], **decoded)
"""


def rows_of(encoding):
    return np.random.default_rng(0).integers(0, 256, (12, 16 * PIXEL_BYTES[encoding]), np.uint8)


def compressed(data, format="jpeg"):
    return SimpleNamespace(format=format, data=bytes(data))


def test_decoding_agrees_with_cv_bridge(tmp_path):
    python, file = ["/usr/bin/python3", "-I", "-c"], tmp_path / "images.npz"
    if subprocess.run(["env", *python, "import cv_bridge, sensor_msgs"], env={}).returncode:
        pytest.skip("the system's Python has no cv_bridge")
    encodings = PIXEL_BYTES.keys() - {"yuv422_yuy2"}  # The ROS 1 release lacks it.
    np.savez(file, **{encoding: rows_of(encoding) for encoding in encodings})
    subprocess.run([*python, BRIDGE, file], env={}, check=True)
    for encoding, expected in np.load(file).items():
        ours = decode_message(image_of(rows_of(encoding).tobytes(), 16, 12, encoding))
        np.testing.assert_allclose(ours.astype(int), expected, atol=2, err_msg=encoding)


@pytest.mark.parametrize("encoding", PIXEL_BYTES)
def test_padded_rows_and_byte_order_change_nothing(encoding):
    rows = rows_of(encoding)
    plain = decode_message(image_of(rows.tobytes(), 16, 12, encoding))
    swapped = rows.view("u2").byteswap().view("u1") if encoding.endswith("16") else rows
    padded = np.pad(swapped, ((0, 0), (0, 7)), constant_values=255).tobytes()
    odd = decode_message(image_of(padded, 16, 12, encoding, big_endian=True))
    np.testing.assert_array_equal(odd, plain)


@pytest.mark.parametrize(
    ("encoding", "data", "step"),
    [
        ("yuv422", [90, 81, 240, 81] * 2, 4),
        ("yuv422_yuy2", [81, 90, 81, 240] * 2, 4),
        ("nv12", [81] * 4 + [90, 240], 2),
        ("nv21", [81] * 4 + [240, 90], 2),
        ("nv21", [81] * 4 + [240, 90], 3),
        ("nv12", [81, 81, 0, 0, 81, 81, 0, 0, 90, 240, 0, 0], 4),
    ],
)
def test_bt601_red_is_red(encoding, data, step):
    pixels = decode_message(image_of(bytes(data), 2, 2, encoding, step))
    np.testing.assert_allclose(pixels.reshape(4, 3).astype(int), [[0, 0, 255]] * 4, atol=2)


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_few_bits_in_a_16_bit_image_give_the_same_person(estimator, astronaut, bits):
    grey = cv2.cvtColor(astronaut, cv2.COLOR_BGR2GRAY)
    pixels = decode_message(
        image_of((grey.astype("<u2") << bits - 8).tobytes(), 512, 512, "mono16")
    )
    np.testing.assert_array_equal(pixels[..., 0], grey)
    assert nose_error(estimator(pixels)) < 10


@pytest.mark.parametrize(
    ("suffix", "format"), [(".jpg", "rgb8; jpeg compressed bgr8"), (".png", "png")]
)
def test_compressed_images(astronaut, suffix, format):
    pixels = decode_message(compressed(cv2.imencode(suffix, astronaut)[1], format))
    assert cv2.absdiff(pixels, astronaut).mean() < 3


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (image_of(bytes(100), 16, 12, "bgr8", 48), "100 bytes"),
        (image_of(bytes(120), 16, 12, "bgr8"), "step 10"),
        (image_of(bytes(192), 16, 12, "h264"), "'h264'"),
        (image_of(bytes(384), 16, 12, "16UC1"), "depth"),
        (image_of(b"", 0, 12, "bgr8"), "empty"),
        (image_of(b"", 50_000, 50_000, "bgr8"), "limit"),
        (compressed(b""), "empty"),
        (compressed(b"text"), "not an image"),
        (compressed(b"", "16UC1; compressedDepth png"), "depth"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(message, words):
    with pytest.raises(PoseError, match=words):
        decode_message(message)


def test_depth_keeps_its_values():
    for encoding, kind in (("16UC1", ">u2"), ("32FC1", ">f4")):
        data = np.array([[1, 2000, 7]], kind).tobytes()
        assert decode_depth(image_of(data, 2, 1, encoding, big_endian=True)).tolist() == [[1, 2000]]


@given(
    st.sampled_from([*PIXEL_BYTES, "nv12", "nv21", "8UC1", "32FC1", ""]),
    *[st.integers(0, 6)] * 2,
    st.integers(0, 50),
    st.sampled_from([1, 1.5, 0.9]),
)
def test_any_image_message_decodes_or_is_refused(encoding, width, height, step, fill):
    try:
        pixels = decode_message(
            image_of(bytes(int(step * height * fill)), width, height, encoding, step)
        )
    except PoseError:
        return
    assert (pixels.shape, pixels.dtype) == ((height, width, 3), np.uint8)


@given(st.sampled_from([".jpg", ".png"]), st.integers(0, 700), st.binary(max_size=4))
def test_a_damaged_picture_decodes_or_is_refused(suffix, at, junk):
    data = bytearray(cv2.imencode(suffix, rows_of("bgr8"))[1])
    data[at : at + len(junk)] = junk
    try:
        assert decode_message(compressed(data)).shape[2] == 3
    except PoseError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".webp"])
def test_a_truncated_file_is_refused_by_name(tmp_path, astronaut, suffix):
    data, path = cv2.imencode(suffix, astronaut)[1].tobytes(), tmp_path / f"cut{suffix}"
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(PoseError, match=f"cut{suffix}.*truncated"):
        read_image(path)


@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_small_file_that_claims_gigabytes_is_refused(side):
    data = bytearray(cv2.imencode(".png", rows_of("mono8"))[1])
    data[16:24] = side.to_bytes(4, "big") * 2
    data[29:33] = zlib.crc32(data[12:29]).to_bytes(4, "big")
    with pytest.raises(PoseError, match="64 megapixels"):
        decode_message(compressed(data))


def test_files_as_users_save_them_give_the_clean_picture(tmp_path, astronaut):
    exif, turned = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(astronaut[:400, :, ::-1])).save(turned, "JPEG", exif=exif, quality=98)
    for name, data in {
        "phone photo é.JPG": turned.getvalue(),
        "deep.PNG": cv2.imencode(".png", astronaut[:400].astype("u2") * 257)[1],
        "alpha.png": cv2.imencode(".png", cv2.cvtColor(astronaut[:400], cv2.COLOR_BGR2BGRA))[1],
        "really a png.jpg": cv2.imencode(".png", astronaut[:400])[1],
    }.items():
        (tmp_path / name).write_bytes(bytes(data))
        assert cv2.absdiff(read_image(tmp_path / name), astronaut[:400]).mean() < 3, name
