import functools
import hashlib
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pose_ros import PoseError
from pose_ros.models.catalogue import CATALOGUE, Download, resolve

WEIGHTS = b"weights" * 1000


@pytest.fixture
def download(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("POSE_ROS_MODELS", str(tmp_path / "own"))
    (tmp_path / "own").mkdir()
    (tmp_path / "served").write_bytes(WEIGHTS)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Download(
            f"http://127.0.0.1:{server.server_port}/served",
            hashlib.sha256(WEIGHTS).hexdigest(),
            "w.bin",
        )
        server.shutdown()


def test_a_download_is_cached_and_a_damaged_cache_is_fetched_again(download, tmp_path):
    path = download.fetch("POSE_ROS_MODELS")
    path.write_bytes(WEIGHTS[:10])
    assert download.fetch("POSE_ROS_MODELS").read_bytes() == WEIGHTS
    (tmp_path / "served").unlink()
    assert download.fetch("POSE_ROS_MODELS") == path


@pytest.mark.parametrize(
    "fault", [lambda path: path.unlink(), lambda path: path.write_bytes(WEIGHTS[:99])]
)
def test_a_failed_download_keeps_nothing_and_says_where_the_file_goes(download, tmp_path, fault):
    fault(tmp_path / "served")
    with pytest.raises(PoseError, match=r"/served.*cache/pose_ros/w.bin.*POSE_ROS_MODELS"):
        download.fetch("POSE_ROS_MODELS")
    assert not list((tmp_path / "cache" / "pose_ros").iterdir())


def test_the_users_folder_comes_first_and_is_checked(download, tmp_path):
    own = tmp_path / "own" / "w.bin"
    own.write_bytes(WEIGHTS)
    assert download.fetch("POSE_ROS_MODELS") == own
    own.write_bytes(b"other")
    with pytest.raises(PoseError, match=r"w.bin is damaged"):
        download.fetch("POSE_ROS_MODELS")


def test_choosing_the_paper_model_names_its_licence(download, monkeypatch, caplog):
    monkeypatch.setitem(CATALOGUE, "paper", replace(CATALOGUE["paper"], files=(download,)))
    resolve("paper")
    assert "non-commercial" in caplog.text


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(PoseError, match="lightweight, paper, mobilenet"):
        resolve("lightwieght")


def test_a_warm_cpu_start_loads_neither_torch_nor_telemetry(estimator, model):
    code = f"import sys, pose_ros; pose_ros.PoseEstimator({model!r}, device='cpu').warm_up();"
    code += "print([name for name in ('torch', 'openvino_telemetry') if sys.modules.get(name)])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
