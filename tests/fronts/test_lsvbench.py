from pathlib import Path

import pytest

from benchside import BenchsideError
from lsvbench.tasks import get_task
from tests.support.lsv import clip_row, manifest_row, pmd_rows, write


def test_the_cards_example_works_from_the_datasets_root(tmp_path, monkeypatch):
    write(tmp_path / "data/monitoring_step_eval.json", [manifest_row(f"e{n}") for n in range(7)])
    monkeypatch.chdir(tmp_path)
    rows = get_task("monitoring_step").load_examples(benchmark_root=Path(), video_root=Path(), limit=5)
    expected = [(f"e{n}", "videos640/A_1.mp4", "3") for n in range(5)]
    assert [(row["eval_id"], row["video_path"], row["target_step_id"]) for row in rows] == expected


def test_pmd_gives_its_label_and_a_path_under_a_separate_video_root(tmp_path):
    write(tmp_path / "pmd/pmd.csv", pmd_rows())
    rows = get_task("pmd").load_examples(benchmark_root=str(tmp_path), video_root="/media")
    assert [row["target_step_id"] for row in rows] == ["correct"] * 15 + ["incorrect"] * 231
    assert rows[0]["video_path"] == "/media/pmd/correct/pmd_correct_00.mp4"


def test_next_step_examples_come_from_a_clip_table_when_there_is_no_manifest(tmp_path):
    write(tmp_path / "data/clips.json", [clip_row("A", [(0, 10), (10, 20)])])
    rows = get_task("monitor_next_step").load_examples(benchmark_root=tmp_path)
    assert [(row["target_step_id"], row["target"]) for row in rows] == [("1", "SAME"), ("2", "ADVANCED"), ("2", "SAME")]


def test_an_unknown_task_lists_the_known_ones():
    with pytest.raises(BenchsideError, match="monitoring_step, monitor_next_step, pmd"):
        get_task("step")
