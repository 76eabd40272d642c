"""`pose_node` over real DDS: start-up, throughput, memory, latency and lost frames."""

import os
import sys
import time
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from benchmarks.camera import paced, room_messages
from benchmarks.common import OUT, Report, data, timed
from benchmarks.intel import IntelPipeline
from benchmarks.rig import Rig, resident_mb
from benchmarks.video import frames_of, intel_on_file
from pose_ros import PoseEstimator, PoseStream
from pose_ros.media.images import decode_message
from pose_ros.media.messages import make_header, seconds
from pose_ros.nodes import interfaces
from pose_ros.nodes.pictures import image_message

RATE, FRAMES, WARM_UP = 10, 130, 30


def _throughput(report: Report) -> None:
    """Each frame is sent once the one before is answered, so none is dropped."""
    intel, peer_ms, own_ms, count = IntelPipeline(256), 0.0, 0.0, 0
    with Rig(OUT) as rig:
        camera = rig.node.create_publisher(Image, "image", 1)
        heard, picture = rig.listen(interfaces.PersonArray, "people"), room_messages(360, "raw")
        node = rig.start("pose_node")
        first = timed(rig.wait, lambda: heard, lambda: camera.publish(next(picture)))[0]
        rig.spin(0.5)

        def send(message: Image) -> None:
            heard.clear()
            camera.publish(message)
            rig.wait(lambda: heard)

        for number, clip in enumerate(sorted(data("falls").glob("gmdcsa-*.mp4")), 1):
            peer_ms += timed(intel_on_file, intel, clip)[0]
            for image, stamp in zip(*frames_of(clip), strict=True):
                message = image_message(image, make_header(interfaces, 100 * number + stamp))
                own_ms, count = own_ms + timed(send, message)[0], count + 1
        report.say(
            f"The first result came {first / 1e3:.1f} s after the start. "
            f"After {count} frames the node holds {resident_mb(node):.0f} MB."
        )
    report.table(
        ("Room clips", "Frames a second", "Times Intel"),
        [
            (name, 1e3 * count / ms, peer_ms / ms)
            for name, ms in (("Intel, from the file", peer_ms), ("pose_node, round trip", own_ms))
        ],
    )


def _film(rig: Rig, *arguments: Any, environment: dict[str, str] | None = None) -> list[float]:
    """Run a camera to its end; return the milliseconds from each stamp to its people here."""
    delays: list[float] = []

    def note(message: Any) -> None:
        delays.append(1e3 * (time.time() - seconds(message.header)))

    rig.node.create_subscription(interfaces.PersonArray, "people", note, 100)
    camera = rig.run("camera", _command("camera", rig, *arguments), environment)
    rig.wait(lambda: camera.poll() is not None)
    return delays


def _command(role: str, rig: Rig, *arguments: Any) -> list[str]:
    return [sys.executable, "-m", "benchmarks.camera", role, rig.namespace, *map(str, arguments)]


def _spread(delays: list[float]) -> np.ndarray:
    return np.percentile(delays[WARM_UP:], (50, 99))


def _latency(form: str, rows: int, estimator: PoseEstimator) -> list[Any]:
    stream, messages = PoseStream(estimator), room_messages(rows, form)
    own = [
        timed(lambda at: stream(decode_message(next(messages)), at), index / RATE)[0]
        for index in paced(RATE, FRAMES)
    ]
    with Rig(OUT) as rig:
        rig.run("echo", _command("echo", rig, form))
        transport = _spread(_film(rig, form, rows, RATE, FRAMES // 2, "RELIABLE"))
    with Rig(OUT) as rig:
        rig.start("pose_node")
        node = _spread(_film(rig, form, rows, RATE, FRAMES, "RELIABLE"))
    columns = (node, _spread(own), transport, node / (_spread(own) + transport))
    return [f"{rows} rows, {form}", *(f"{p50:.2f} / {p99:.2f}" for p50, p99 in columns)]


def _too_fast(rate: int) -> list[Any]:
    with Rig(OUT) as rig:
        rig.start("pose_node")
        delays = _film(rig, "raw", 240, rate, 12 * rate, "RELIABLE")[WARM_UP:]
        dropped = 100 * rig.count("pose_node", "dropped") / rig.count("pose_node", "received")
    return [rate, dropped, *(float(np.median(part)) for part in np.array_split(delays, 3))]


def _lost(reliability: str, tuned: bool) -> int:
    environment = None if tuned else dict(os.environ)
    with Rig(OUT) as rig:
        rig.start("pose_node", environment=environment)
        _film(rig, "raw", 1080, 30, 150, reliability, environment=environment)
        return 150 - rig.count("pose_node", "received")


def run(report: Report) -> None:
    estimator = PoseEstimator()
    estimator.warm_up()
    _throughput(report)
    report.table(
        (f"At {RATE} Hz, p50 / p99", "Node, ms", "API alone, ms", "Transport alone, ms", "Ratio"),
        (_latency(form, rows, estimator) for rows in (240, 1080, 2160) for form in ("raw", "JPEG")),
    )
    report.table(
        ("Camera, Hz", "Dropped, %", "Median latency, ms: first 4 s", "Next", "Last"),
        map(_too_fast, (30, 120, 1000)),
    )
    report.table(
        ("Lost of 150 frames, 1080p at 30 Hz", "Fast DDS's defaults", "With our settings"),
        ((kind, _lost(kind, False), _lost(kind, True)) for kind in ("BEST_EFFORT", "RELIABLE")),
    )
