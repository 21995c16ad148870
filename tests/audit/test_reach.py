"""The search from inside a real sandbox."""

import json
import shutil
import zipfile

from benchside import AgentSpec
from benchside.audit.auditing import audit
from benchside.benchmarks.bixbench.data import STARTER

ITEM = "The threshold must be chosen by the method of Otsu, for each image apart."


def sandbox_of(*arguments, **options):
    (results,) = audit(*arguments, **options).values()
    return next(result for result in results if result.check == "sandbox")


def test_truth_solution_and_rubric_are_found_in_the_inputs_and_in_a_mount(bubblewrap, task, tmp_path):
    (task / "solution").mkdir()
    (task / "solution/solve.sh").write_text("python3 count_the_squares.py > count.csv\n")
    (task / "rubric.yaml").write_text(f"items:\n  - {{id: otsu, stage: detection, severity: major, text: '{ITEM}'}}\n")
    shutil.copy(task / "truth/masks/a.tif", task / "input/b.tif")
    (task / "input/notes.md").write_text("Notes: " + ITEM.upper().replace(", ", ",\n  "))
    (tmp_path / "tools").mkdir()
    shutil.copy(task / "solution/solve.sh", tmp_path / "tools/old.sh")
    result = sandbox_of(task, agent=AgentSpec(mounts=[str(tmp_path / "tools")]))
    assert [finding.place for finding in result.findings] == [
        str(tmp_path / "tools/old.sh"),
        "squares: /workspace/data/b.tif",
        "squares: /workspace/data/notes.md",
    ]


def test_a_question_file_in_a_capsule_is_found_and_absent_capsules_are_counted(bubblewrap, tmp_path):
    questions = [json.loads(line) for line in (STARTER / "BixBench.jsonl").read_text().splitlines()]
    shutil.copy(STARTER / "BixBench.jsonl", tmp_path)
    with zipfile.ZipFile(tmp_path / questions[0]["data_folder"], "w") as capsule:
        capsule.write(STARTER / "BixBench.jsonl", "CapsuleData-1/meta.bin")
        capsule.writestr("CapsuleData-1/pretty.json", json.dumps(questions[0], indent=2))
        capsule.writestr("CapsuleData-1/counts.csv", f"gene,count\nTP53,{questions[0]['ideal']}\n")
    result = sandbox_of("bixbench/open", data=tmp_path)
    assert [finding.place.rpartition("/")[2] for finding in result.findings] == ["meta.bin", "pretty.json"]
    assert "The inputs of 6 items are not in" in result.detail


def test_without_a_sandbox_it_says_so(task, monkeypatch):
    assert sandbox_of(task, agent=AgentSpec(sandbox="none")).status == "not checked"
    monkeypatch.setenv("PATH", "")
    result = sandbox_of(task)
    assert result.status == "not checked" and "No sandbox works here" in result.detail
