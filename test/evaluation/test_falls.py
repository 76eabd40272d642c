import pytest

from pose_ros import PoseError
from pose_ros.evaluation.falls import Clip, Outcome, read_clips


@pytest.mark.parametrize(
    ("is_fall", "alerts", "verdict"),
    [
        (True, (3,), "caught"),
        (True, (1,), "MISSED"),
        (True, (3, 4), "FALSE ALERT"),
        (False, (3,), "FALSE ALERT"),
        (False, (), "quiet"),
    ],
)
def test_verdicts(tmp_path, is_fall, alerts, verdict):
    assert Outcome(Clip(tmp_path, is_fall, onset=2), alerts).verdict == verdict


def test_a_spreadsheet_export_reads_like_the_clean_file(tmp_path):
    (tmp_path / "é.mp4").touch()
    (tmp_path / "c.csv").write_text(
        "File, IS_FALL,onset_s,end_s\r\né.mp4,TRUE,2,3\r\n,,,\r\n", "utf-8-sig"
    )
    assert read_clips(tmp_path / "c.csv") == [Clip(tmp_path / "é.mp4", True, 2, 3)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "first line"),
        ("file,is_fall\n.,maybe", "line 2: is_fall"),
        ("file,is_fall,onset_s\n.,1,2,5", "more cells"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, text, words):
    (tmp_path / "c.csv").write_text(text)
    with pytest.raises(PoseError, match=words):
        read_clips(tmp_path / "c.csv")
