import pandas
import pytest

from benchside import BenchsideError, regrade, run, score
from tests.support.runs import only_suite, read_json, starter, tagged, write_json

# Three right answers, then a wrong one.
ANSWERS = [{"id": record["id"], "response": tagged(f"{record['answer']} & 90")} for record in starter("PQA")[:4]]
ANSWERS[3]["response"] = tagged("none of these & 90")


def accuracy(path, **options):
    return only_suite(score("bioprobench/pqa", path, **options))["strict"]["accuracy"]["value"]


def test_a_file_without_ground_truth_is_told_exactly_that(tmp_path):
    with pytest.raises(BenchsideError, match=r'has responses but no ground truth .*"answer".*--data'):
        accuracy(write_json(tmp_path / "answers.json", ANSWERS))


@pytest.mark.parametrize("task", ["PQA", "ORD"])
def test_joining_by_id_gives_the_figures_of_the_merged_file(real, tmp_path, task):
    records = read_json(real / "responses" / f"{task}.json")[::-1]
    bare = [{"id": record["id"].lower(), "response": record.get("generated_response")} for record in records]
    suite = only_suite(score(f"bioprobench/{task}", write_json(tmp_path / "bare.json", bare), data=real))
    expected = read_json(real / "responses" / f"{task}.expected.json")["metrics"]
    assert suite["published"] == pytest.approx(expected, abs=1e-9)
    assert any("cover 300 of the" in note for note in suite["notes"])
    assert suite["usage"] == {"input_tokens": None, "output_tokens": None, "cost_usd": None}


@pytest.mark.parametrize("save", ["to_csv", "to_parquet"])
def test_a_merged_file_that_went_through_pandas_scores_the_same(real, tmp_path, save):
    path = real / "responses" / "ORD.json"
    getattr(pandas.DataFrame(read_json(path)), save)(tmp_path / "ORD")
    assert score("bioprobench/ord", tmp_path / "ORD") == score("bioprobench/ord", path)


def test_columns_can_be_named(tmp_path):
    path = tmp_path / "answers.csv"
    pandas.DataFrame(ANSWERS).set_axis(["Item", "Answer Text"], axis=1).to_csv(path, sep=";")
    with pytest.raises(BenchsideError, match=r"found: item, answer_text.*--field response="):
        accuracy(path, data="starter", fields={"id": "item"})
    assert accuracy(path, data="starter", fields={"id": "item", "response": "Answer Text"}) == 0.75


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": "7", "response": ""}, 'record 5: .* no item "7" .* look like STARTER-PQA-000000'),
        ({"response": ""}, "record 5: the id is empty"),
        (ANSWERS[0] | {"response": "another"}, 'record 5: .* occurs twice.*"repeat"'),
        (ANSWERS[0] | {"repeat": "first"}, "whole number"),
        ({"id": "STARTER-PQA-000009", "response": ["a"]}, "must be the model's text"),
        ({"id": "STARTER-PQA-000009", "generated_response": "a"}, "has both"),
    ],
)
def test_a_row_that_cannot_be_placed_is_named(tmp_path, row, message):
    with pytest.raises(BenchsideError, match=message):
        accuracy(write_json(tmp_path / "answers.json", [*ANSWERS, row]), data="starter")


def test_the_column_of_responses_is_never_taken_for_the_ground_truth(tmp_path):
    path = write_json(tmp_path / "answers.json", [{"id": row["id"], "answer": row["response"]} for row in ANSWERS])
    with pytest.raises(BenchsideError, match="no ground truth"):
        accuracy(path, fields={"response": "answer"})


def test_a_runs_own_attempts_can_be_scored(out):
    suites = ["bioprobench/pqa", "bioprobench/ord"]
    first = run(suites, model="baseline/random", data="starter", repeats=3, out=out)["suites"][suites[0]]
    again = only_suite(score("bioprobench/pqa", out / "attempts.jsonl", data="starter"))
    assert all(again[part] == first[part] for part in ("counts", "strict", "published", "breakdown"))


def test_a_scored_file_makes_a_run_folder_that_takes_no_other_file(tmp_path, out):
    path = write_json(tmp_path / "answers.json", ANSWERS)
    summary = score("bioprobench/pqa", path, data="starter", out=out)
    assert summary == score("bioprobench/pqa", path, data="starter", out=out) == regrade(out)
    with pytest.raises(BenchsideError, match="the answers file was"):
        accuracy(write_json(path, ANSWERS[:2]), data="starter", out=out)
