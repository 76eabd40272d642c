"""Malformed messages, lifecycle cycles, signals, and growth up to and past the limits."""

import array
import itertools
import math
import resource
import signal
import subprocess
import sys
import zlib
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import psutil
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from sensor_msgs.msg import Image

from benchmarks.common import ASTRONAUT, OUT, Report, median_ms, timed
from benchmarks.rig import Rig, resident_mb
from benchmarks.scenes import LIE, STAND, as_people
from pose_ros import PoseEstimator
from pose_ros.media.messages import make_header, people_message
from pose_ros.monitors.falls import FallDetector
from pose_ros.nodes import interfaces
from pose_ros.nodes.pictures import image_message
from pose_ros.parsing.fields import crowd
from pose_ros.skeleton import COCO18
from pose_ros.tracking.tracker import Tracker

MESSAGES = 100_000
WILD = (math.nan, math.inf, -math.inf, 0.0, -1.0, 9e5, 1e30)


def malformed_people() -> Iterator[Any]:
    chance = np.random.default_rng(0)
    for index in itertools.count():
        people = as_people([STAND * 200 + 300, LIE * 100 + 200])
        message = people_message(interfaces, people, make_header(interfaces, 1000 + index / 30))
        person, wild = message.people[0], WILD[chance.integers(len(WILD))]
        match index % 7:
            case 0:
                message.part_names = message.part_names[: chance.integers(18)]
            case 1:
                person.keypoints = person.keypoints[: chance.integers(18)]
            case 2:
                person.id = int(chance.choice([0, 2]))
            case 3:
                message.sight = int(chance.integers(3, 256))
            case 4:
                message.offset[0], message.width = wild, int(chance.integers(2**32))
            case 5:
                person.keypoints_3d = [interfaces.Point32(x=wild, y=wild, z=wild)] * 18
            case 6:
                for keypoint in person.keypoints[chance.integers(18) :]:
                    setattr(keypoint, chance.choice(["x", "y", "score"]), wild)
        yield message


def malformed_images() -> Iterator[Image]:
    chance = np.random.default_rng(0)
    sizes = (0, 1, 3, 16, 48, 65_535, 2**32 - 1)
    encodings = ("bgr8", "mono16", "nv12", "yuv422", "bayer_rggb8", "32FC1", "", "é")
    while True:
        width, height, step = map(int, chance.choice(sizes, 3))
        data = array.array("B", bytes(int(chance.choice([0, 7, 770]))))
        encoding = str(chance.choice(encodings))
        yield Image(width=width, height=height, step=step, encoding=encoding, data=data)


def _flood(report: Report) -> None:
    rows = []
    for name, topic, messages in (
        ("pose_node", "image", malformed_images()),
        ("fall_detector", "people", malformed_people()),
        ("driver_monitor", "people", malformed_people()),
    ):
        with Rig(OUT) as rig:
            process = rig.start(name)
            publisher = rig.node.create_publisher(type(next(messages)), topic, 100)
            rig.wait(publisher.get_subscription_count)
            memory = []
            while rig.count(name, "received") < MESSAGES and process.poll() is None:
                publisher.publish(next(messages))
                rig.spin(0.0002)
                if not memory and rig.count(name, "received") > MESSAGES / 10:
                    memory.append(resident_mb(process))
            counts = (rig.count(name, key) for key in ("received", "bad"))
            rows.append((name, *counts, process.poll() is None, resident_mb(process) - memory[0]))
    report.table(("Malformed messages to", "Received", "Refused", "Alive", "Growth, MB"), rows)


def _cycles(report: Report) -> None:
    image = image_message(cv2.imread(str(ASTRONAUT)), interfaces.Header())
    with Rig(OUT) as rig:
        node = rig.start("pose_node", autostart=False)
        camera, heard = (
            rig.node.create_publisher(Image, "image", 1),
            rig.listen(interfaces.PersonArray, "people"),
        )
        rows, process = [], psutil.Process(node.pid)
        for cycle in range(1, 101):
            for name in ("CONFIGURE", "ACTIVATE", "DEACTIVATE", "CLEANUP"):
                change = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
                assert rig.call(ChangeState, "pose_node/change_state", transition=change).success
                if name == "ACTIVATE":
                    heard.clear()
                    rig.wait(lambda: heard, lambda: camera.publish(image))
                    active = resident_mb(node)
            if cycle in (10, 50, 100):
                rows.append(
                    (cycle, active, resident_mb(node), process.num_threads(), process.num_fds())
                )
    report.table(("Lifecycle cycle", "Active, MB", "Cleaned up, MB", "Threads", "Files"), rows)


def _signals(report: Report) -> None:
    slowest = 0.0
    for number in (signal.SIGINT, signal.SIGTERM):
        with Rig(OUT) as rig:
            rig.start("player", source=str(ASTRONAUT), loop=True)
            names = ("driver_monitor", "fall_detector", "pose_node")
            nodes = [rig.start(name) for name in names]
            rig.wait(lambda: all(rig.count(name, "processed") for name in names))  # noqa: B023
            for node in (*nodes, rig.processes[0]):
                node.send_signal(number)
                slowest = max(slowest, timed(node.wait)[0])
    report.say(f"The slowest node ended {slowest:.0f} ms after a signal.")


def _growth(report: Report) -> None:
    estimator, picture, rows = PoseEstimator(), cv2.imread(str(ASTRONAUT)), []
    usual, large = (cv2.resize(picture, size) for size in ((1920, 1080), (6072, 3416)))
    rows.append(
        ("A still of 2 and 21 megapixels", median_ms(estimator, usual), median_ms(estimator, large))
    )

    def crowd_ms(count: int) -> float:
        people, stamps = as_people(crowd(COCO18, count, 1920, 1080)), itertools.count(0, 1 / 30)
        tracker, detector = Tracker(COCO18), FallDetector()
        return median_ms(
            lambda: detector.update(tracker.update(people, at := next(stamps)), at), repeats=99
        )

    rows.append(("Tracking and falls, 10 and 100 people", crowd_ms(10), crowd_ms(100)))
    report.table(("Job", "Usual, ms", "Ten times, ms"), rows)

    bomb = bytearray(cv2.imencode(".png", picture)[1])
    bomb[16:24] = (60_000).to_bytes(4, "big") * 2
    bomb[29:33] = zlib.crc32(bomb[12:29]).to_bytes(4, "big")
    (OUT / "bomb.png").write_bytes(bomb)
    elapsed, done = timed(
        lambda: subprocess.run(
            [sys.executable, "-m", "pose_ros.cli", "detect", OUT / "bomb.png"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2),
            capture_output=True,
            text=True,
        )
    )
    report.say(f"A PNG that claims 11 GB, under a 1 GB cap, in {elapsed:.0f} ms: {done.stderr}")


def run(report: Report) -> None:
    for part in (_growth, _signals, _cycles, _flood):
        part(report)
