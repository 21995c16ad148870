import csv
import json

import pytest

from benchside import regrade, run, score
from tests.support.imaging import analyst, question_of, verdict, with_judge
from tests.support.runs import JUDGE, MODEL, cli, starter, write_json


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def fill(path, answer, **options):
    rows = read_sheet(path)
    with path.open("w", encoding=options.pop("encoding", "utf-8"), newline="") as stream:
        csv.writer(stream, **options).writerows([["Row", "Verdict"], *([r["row"], answer(r)] for r in rows[::-1])])


def report(*arguments):
    return json.loads(cli("review", "import", *arguments, "--json").stdout)


def values(figures):
    return {name: figure["value"] if isinstance(figure, dict) else figure for name, figure in figures.items()}


@pytest.fixture
def answers(server, tmp_path, out):
    """Six BixBench answers in words, of which the judge passes the first three."""
    table = [{"id": f"bix-{n}-q1", "question": f"Q{n}?", "target": "up", "response": f"=rises {n}"} for n in range(6)]
    server.script = lambda r: verdict("pass" if any(f"Q{n}?" in r.prompt for n in range(3)) else "fail", "BECAUSE")
    score("bixbench/open", write_json(tmp_path / "a.json", table), judge=JUDGE, out=out)
    cli("review", "export", out)
    return out / "review"


def question_number(folder, row):
    return int((folder / row["evidence"]).read_text().partition("Question: Q")[2][0])


def test_a_filled_sheet_gives_agreement_kappa_and_both_error_rates(answers, out):
    person = ["Pass", "pass ", "FAIL", "no", "f", "skip"]
    fill(answers / "sheet.csv", lambda row: person[question_number(answers, row)], delimiter=";", encoding="utf-16")
    overall = values(report(out)["overall"])
    # The table is [[2, 1], [0, 2]]: agreement 4/5, and 12/25 by chance.
    assert overall["kappa"] == pytest.approx((4 / 5 - 12 / 25) / (1 - 12 / 25))
    expected = {"rows": 6, "both_decided": 5, "agreement": 4 / 5, "false_pass_rate": 1 / 3, "false_fail_rate": 0}
    assert overall.items() >= (expected | {"judge_skip_rate": 0, "person_skip_rate": 1 / 6}).items()
    assert "0.615" in cli("review", "import", out, answers / "sheet.csv").stdout


def test_the_same_sheet_measures_another_judge(answers, server, out):
    fill(answers / "sheet.csv", lambda row: "pass")
    server.script = lambda request: verdict("pass")
    regrade(out, judge="openai-api/local/other")
    found = report(out)
    assert (found["judge"], found["overall"]["agreement"]["value"]) == ("openai-api/local/other", 1)
    assert found["overall"]["kappa"]["value"] is None


def test_a_sheet_is_never_overwritten_or_misread(answers, out):
    assert "not empty" in cli("review", "export", out, expect=2).stderr
    assert "no verdict has been filled in" in cli("review", "import", out, expect=2).stderr
    fill(answers / "sheet.csv", lambda row: "mostly")
    assert 'line 2: the verdict is "mostly"' in cli("review", "import", out, expect=2).stderr
    (answers / "sheet.csv").write_text("row,verdict\nr000,pass\n")
    assert "none of its rows belongs" in cli("review", "import", out, expect=2).stderr


def test_a_process_review_is_blind_shows_text_as_text_and_reports_by_stage(task, imaging_tools, server, out, tmp_path):
    def judge(request):
        return verdict("fail" if '"report"' in question_of(request) else "pass", "BECAUSE")

    (task / "rubric.yaml").write_text("items: [{id: sum, stage: method, severity: minor, text: =SUM(A1)}]")
    server.script = with_judge(judge, lambda request: analyst(request, f"I am {MODEL}. <script>alert(1)</script>"))
    run(task, model=MODEL, judge=JUDGE, repeats=2, out=out)
    cli("review", "export", out, "--out", tmp_path / "blind")
    everything = "".join(path.read_text() for path in (tmp_path / "blind").rglob("*.*"))
    assert "image &gt; 150" in everything and "data:image/png" in everything and "'=SUM(A1)" in everything
    assert not any(word in everything for word in (MODEL, "BECAUSE", "<script>", "0.667", "<<<quote"))
    fill(tmp_path / "blind/sheet.csv", lambda row: "" if row["stage"] == "validation" else "pass")
    found = report(out, tmp_path / "blind")
    agreement = {stage: figures["agreement"]["value"] for stage, figures in found["stages"].items()}
    assert agreement == {"loading": 1, "preprocessing": 1, "method": 1, "quantification": 1, "report": 0}
    assert "left out: 2" in found["notes"][0] and "whole trials" in found["overall"]["kappa_interval"]


def test_bioprobenchs_judge_is_reviewed_too(server, out):
    server.script = lambda request: "[ANSWER_START]True[ANSWER_END]"
    run("bioprobench/rea-err", model="baseline/reference", judge=JUDGE, data="starter", out=out)
    cli("review", "export", out, "--limit", "2")
    first, _ = read_sheet(out / "review/sheet.csv")
    page = (out / "review" / first["evidence"]).read_text()
    assert any(record["corrupted_text"][:20] in page for record in starter("ERR") if record.get("corrupted_text"))
