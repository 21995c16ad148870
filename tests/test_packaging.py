"""The package as others get it: built, and installed away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.runs import cli

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    site = tmp_path / "site"
    subprocess.check_call([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT])
    source = {p.relative_to(ROOT / "src") for p in (ROOT / "src").rglob("*") if p.is_file() and p.suffix != ".pyc"}
    assert {path for path in source if not (site / path).is_file()} == set()

    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = subprocess.check_output([sys.executable, "-c", "import benchside; print(benchside.__file__)"], **options)
    assert where.decode().startswith(str(site))
    arguments = ["bioprobench/ord", "--model", "baseline/reference", "--data", "starter", "--out", "run", "--json"]
    summary = json.loads(cli("run", *arguments, **options).stdout)
    assert summary["suites"]["bioprobench/ord"]["published"]["Exact_Match"] == 1


def test_an_outside_package_adds_a_benchmark_through_its_entry_point(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from benchside.benchmarks.bioprobench import BENCHMARK as theirs, Pqa\n"
        "from benchside.core.suite import Benchmark\n"
        "class Quiz(Pqa): name = 'mine/quiz'\n"
        "BENCHMARK = Benchmark('mine', 'CC0', [Quiz()], starter=theirs.starter)\n"
    )
    metadata = tmp_path / "mine-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[benchside.suites]\nmine = mine:BENCHMARK\n")
    arguments = ["mine", "--model", "baseline/reference", "--data", "starter", "--out", tmp_path / "run", "--json"]
    done = cli("run", *arguments, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert json.loads(done.stdout)["suites"]["mine/quiz"]["strict"]["accuracy"]["value"] == 1
