"""Running the command line, and reading what it leaves."""

import json
import subprocess
import sys
import time

from benchside.benchmarks.bioprobench.data import STARTER

BENCHSIDE = [sys.executable, "-m", "benchside"]
MODEL, JUDGE = "openai-api/local/model", "openai-api/local/judge"


def cli(*arguments, expect=0, **options):
    done = subprocess.run([*BENCHSIDE, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == expect, done.stderr
    assert "Traceback" not in done.stderr
    return done


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_json(path):
    return json.loads(path.read_bytes())


def write_json(path, value):
    path.write_text(json.dumps(value))
    return path


def starter(task):
    return read_json(STARTER / f"{task}_test.json")


def tagged(answer):
    return f"[ANSWER_START]{answer}[ANSWER_END]"


def only_suite(summary):
    (suite,) = summary["suites"].values()
    return suite


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
