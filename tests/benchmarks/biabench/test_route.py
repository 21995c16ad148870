"""The route to the authors' code. The package here has their documented entry points and nothing else of theirs."""

import shutil

import pytest

from benchside import BenchsideError, regrade, run
from tests.support.runs import MODEL, only_suite, read_json, rows
from tests.support.servers import Call

TASK_SPEC = """
def load_task_spec(folder):
    return (folder / "task_spec.yaml").read_text()

def render_instruction(spec, *, agent_id, level, input_dir, output_dir, include_environment):
    return f"{spec} Read {input_dir}; write {output_dir}." + " Step by step." * (level == "expert")
"""
EVALUATORS = """
import json, os

def evaluate_task(task_id, artifacts, truth, *, context, eval_out_dir):
    print("noise")
    assert task_id == "wound-1" and truth.parent == context["task_dir"] and "LOCAL_API_KEY" not in os.environ
    score = sum(float(path.read_text()) for path in artifacts.iterdir()) / float((truth / "speed.txt").read_text())
    (eval_out_dir / "result.json").write_text(json.dumps({"result_score": score}))
"""


@pytest.fixture
def copy(tmp_path, bubblewrap, server):
    files = {
        "bioimage_agent_bench/__init__.py": "",
        "bioimage_agent_bench/task_spec.py": TASK_SPEC,
        "bioimage_agent_bench/evaluators.py": EVALUATORS,
        "tasks/wound/task_spec.yaml": "Measure the speed.",
        "tasks/wound/wound-1.yaml": "",
        "tasks/wound/evaluation_rubric.yaml": "",
        "tasks/wound/input/stack.txt": "3",
        "tasks/wound/evaluation/speed.txt": "4",
        "tasks/wound/evaluation/CANARY.txt": "do not re-host",
    }
    for name, content in files.items():
        (tmp_path / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copy" / name).write_text(content)
    work = "mkdir -p artifacts; cp data/stack.txt artifacts/speed.txt; find / -name CANARY.txt"
    server.script = lambda r: Call("submit_answer", answer="done") if r.results else Call("bash", command=work)
    return tmp_path / "copy"


def test_their_code_writes_the_instruction_and_scores_the_submission(copy, server, out, monkeypatch):
    summary = run("biabench/wound-1", model=MODEL, data=copy, repeats=1, out=out)
    suite = only_suite(summary)
    assert (suite["published"], suite["strict"]["outcome"]["value"]) == ({"result_score": 0.75}, 0.75)
    assert "not yet been run on the real BIABench release" in suite["notes"][0]
    assert "CANARY" not in server.requests[-1].results[0] and not list(out.rglob("CANARY.txt"))
    (submission,) = out.glob("products/biabench/*/*/0/submission")
    assert sorted(path.name for path in submission.iterdir()) == ["artifacts", "logs", "submission.json"]
    record = read_json(submission / "submission.json")
    assert (record["task_id"], record["agent_name"]) == ("wound-1", f"{MODEL} with builtin")
    assert record["task_instruction"].startswith("Measure the speed. Read /workspace/data; write /workspace/artifacts.")

    with pytest.raises(BenchsideError, match="Set BIABENCH_CODE"):
        regrade(out)
    monkeypatch.setenv("BIABENCH_CODE", str(copy))
    assert regrade(out) == summary
    shutil.rmtree(copy / "tasks")
    with pytest.raises(BenchsideError, match="needs its ground truth"):
        regrade(out)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("result_score", "points", "wrote result.json"), ('print("noise")', "1 / 0", "ZeroDivisionError")],
)
def test_a_scorer_that_fails_or_answers_in_another_form_is_an_error(copy, out, old, new, cause):
    (copy / "bioimage_agent_bench/evaluators.py").write_text(EVALUATORS.replace(old, new))
    assert only_suite(run("biabench", model=MODEL, data=copy, repeats=1, out=out))["counts"]["error"] == 1
    assert cause in rows(out / "grades.jsonl")[-1]["reason"]


def test_files_that_crash_a_sound_scorer_score_0(copy, out):
    (copy / "tasks/wound/input/stack.txt").write_text("fast")
    suite = only_suite(run("biabench", model=MODEL, data=copy, repeats=1, out=out))
    assert (suite["counts"]["unparsed"], suite["published"]["result_score"]) == (1, 0)


def test_a_level_that_their_code_ignores_is_not_run_as_if_it_were_detailed(copy, out):
    with pytest.raises(BenchsideError, match="gives its brief instruction"):
        run("biabench", model="baseline/constant", data=copy, instruction="detailed", out=out)
    summary = run("biabench", model="baseline/constant", data=copy, instruction="expert", out=out)
    assert only_suite(summary)["counts"]["unparsed"] == 3
    assert "Step by step" in rows(out / "items.jsonl")[0]["prompt"]


def test_it_says_what_is_missing(copy, out):
    with pytest.raises(BenchsideError, match="only from your own copy"):
        run("biabench", model=MODEL, out=out)
    with pytest.raises(BenchsideError, match="It has biabench/wound-1"):
        run("biabench/other", model=MODEL, data=copy, out=out)
