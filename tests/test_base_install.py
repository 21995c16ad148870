"""The package with no extra, on the oldest and the newest Python that the docs claim."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.runs import JUDGE, MODEL

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("python", ["python3.11", "python3.15"])
def test_it_asks_a_hosted_model_scores_text_and_names_the_extra_for_the_rest(python, installed, server, tmp_path):
    installed(python)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.check_call([*uv, "venv", "--no-python-downloads", "--python", shutil.which(python), tmp_path / "env"])
    subprocess.check_call([*uv, "pip", "install", "--python", tmp_path / "env/bin/python", ROOT])

    def benchside(*arguments, expect=0):
        done = subprocess.run(
            [tmp_path / "env/bin/benchside", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == expect and "Traceback" not in done.stderr, done.stderr
        return done

    suites = ["bioprobench/err", "bioprobench/rea-err", "bixbench/mcq"]
    options = ["--model", MODEL, "--judge", JUDGE, "--agent=none", "--data=starter", "--out=run", "--json"]
    summary = json.loads(benchside("run", *suites, *options).stdout)
    assert summary["complete"] and summary["suites"][suites[0]]["strict"]["balanced_accuracy"]["value"] == 0.5
    assert "0.500" in benchside("score", suites[0], "run/attempts.jsonl", "--data=starter").stdout
    assert "lsv/pmd" in benchside("list").stdout and "extra report" in benchside("doctor").stdout
    for suite, extra in {"bioimage": "imaging", "biopharma": "documents", "lsv": "video"}.items():
        assert f"[{extra}]" in benchside("run", suite, *options[:2], "--data=starter", "--out=x", expect=2).stderr
    assert "[report]" in benchside("report", "run", "--out=report", expect=2).stderr
