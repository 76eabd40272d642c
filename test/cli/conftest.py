import pytest

from pose_ros.cli.__main__ import run


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs `pose-ros` in the test's folder; gives its status, output and error lines."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        status = run([str(word) for word in words])
        out, errors = capfd.readouterr()
        return status, out, errors.splitlines()

    return call
