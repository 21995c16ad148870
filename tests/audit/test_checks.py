"""Each check catches a fault planted in a small suite, and passes the same suite without it."""

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import pytest

from benchside.audit.auditing import check_all
from benchside.audit.subject import Subject
from benchside.core.errors import MissingExtraError
from benchside.core.suite import Dataset, Suite
from benchside.core.trials import Case, Clip, Grade, Item, Outcome
from benchside.metrics.intervals import mean_score
from tests.support.videos import numbered_video

OPTIONS = ("ethanol", "glycerol", "acetone", "methanol")


@dataclass(frozen=True)
class Key:
    answer: str
    rubric: tuple = ()


def case(number, answer=None, *, note="", options=OPTIONS, id=None, clips=()):
    prompt = f"What is in tube {number}? {note} {'; '.join(options)}"
    return Case(Item(id or f"q{number}", prompt, options, clips=clips), Key(answer or OPTIONS[number % 4]))


CASES = [case(number) for number in range(40)]


class Tubes(Suite):
    name, title, size, headline, key_type = "toy/tubes", "Name the solvent", 40, "accuracy", Key

    def load(self, data, *, prompts=None, seed=0):
        raise NotImplementedError

    def score(self, case, reply):
        return float(reply == case.key.answer)

    def grade(self, case, attempt, judge):
        return Grade(Outcome.SCORED, self.score(case, attempt.response), "By rule.")

    def strict(self, trials):
        return {"accuracy": mean_score(trials)}

    def choices(self, item):
        return item.options

    def random_reply(self, item, rng):
        return rng.choice(item.options or OPTIONS)

    def constant_reply(self, item):
        return "water"

    def reference_reply(self, case):
        return case.key.answer


def audited(cases=CASES, score=None, folder=Path()):
    suite = Tubes()
    suite.score = score or suite.score
    (results,) = check_all([Subject(suite, Dataset(cases, "1", "1", folder=folder), folder, cases)]).values()
    return {result.check: result for result in results}


def found(*arguments, **options):
    results = audited(*arguments, **options).values()
    return [(f.check + "?" * f.warning, f.place) for result in results for f in result.findings]


def test_a_clean_suite_passes_and_says_what_was_not_checked():
    results = audited()
    assert {check: result.status for check, result in results.items()} == {
        **dict.fromkeys(("key", "floors", "repeatable", "prompt", "items"), "passed"),
        **dict.fromkeys(("all-fail", "transcripts"), "not checked"),
    }
    figures = dict(results["floors"].figures)
    assert 0 < figures.pop("random") < 0.5
    assert figures == {"empty": 0, "constant": 0.25, "every option": 0, "chance": 0.25}


def test_a_key_that_its_own_grader_rejects_is_found():
    assert found(score=lambda c, reply: float(reply == c.key.answer and c.item.id != "q7")) == [("key-fails", "q7")]


def test_a_metric_that_stops_short_of_one_is_one_warning():
    assert found(score=lambda c, reply: 0.98 * (reply == c.key.answer)) == [("key-ceiling?", "toy/tubes")]


def test_a_grader_that_takes_a_part_of_the_key_pays_for_an_empty_answer():
    assert found(score=lambda c, reply: float(reply in c.key.answer))[:40] == [
        ("empty-scores", f"q{n}") for n in range(40)
    ]


def test_a_grader_that_looks_for_the_key_in_the_reply_pays_for_a_list():
    results = audited(score=lambda c, reply: float(c.key.answer in reply.replace(",", "").split()))
    assert [finding.check for finding in results["floors"].findings] == ["list-scores"] * 40
    assert results["floors"].figures["every option"] == 1


def test_keys_that_favour_one_position_pay_for_a_constant():
    assert found([case(n, "acetone" if n % 5 else None) for n in range(40)]) == [("constant-scores", "toy/tubes")]


def test_a_grader_with_a_memory_is_found():
    calls = count()

    def tiring(case, reply):
        return float(reply == case.key.answer and not (case.item.id == "q3" and next(calls)))

    assert found(score=tiring) == [("grades-differ", "q3")]


def test_a_check_that_cannot_run_says_why_and_the_rest_go_on():
    def lacking(case, reply):
        raise MissingExtraError("Grading needs torch.")

    results = audited(score=lacking)
    assert (results["key"].status, results["key"].detail) == ("not checked", "Grading needs torch.")
    assert results["items"].status == "passed"


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        (case(41, note="The answer is glycerol."), "key-in-prompt"),
        (case(41, note='{"label": "glycerol"}'), "key-in-prompt"),
        (case(41, note="It held glycerol."), "key-in-prompt?"),
        (case(41, note="Is it thicker than glycerol and acetone are?"), None),
        (case(41, "0.7317", note="Show that it is 0.7317.", options=()), "key-in-prompt"),
        (case(41, "0.7317", note="It is under 10.73175.", options=()), None),
        (case(41, "2", note="Use log 2 and p < 0.05.", options=()), None),
        (case(41, "downregulation", note="Is it upregulation or downregulation?", options=()), None),
    ],
)
def test_a_key_in_the_prompt_is_told_from_options_and_from_chance(planted, expected):
    assert found([*CASES, planted]) == ([(expected, "q41")] if expected else [])


def test_an_example_of_the_format_gives_nothing_away():
    assert found([case(n, note="Write as in this example. Answer: acetone.") for n in range(40)]) == []


def test_rubric_text_in_the_prompt_is_found():
    text = "The reply must say that the tube was mislabelled."
    planted = replace(case(41, note=text), key=Key("glycerol", ({"text": text},)))
    assert found([*CASES, planted]) == [("key-in-prompt", "q41")]


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        (case(5, id="new"), "duplicate"),
        (case(5, id="new", options=OPTIONS[::-1]), "duplicate"),
        (case(5, "acetone", id="new", options=OPTIONS[::-1]), "contradiction"),
        (case(41, "toluene", id="new"), "malformed-key"),
        (case(41, id="new", options=(*OPTIONS, "acetone")), "malformed-key"),
        (case(41, id="new", options=("glycerol",)), "malformed-key"),
    ],
)
def test_duplicates_contradictions_and_malformed_keys_are_listed(planted, expected):
    assert found([*CASES, planted]) == [(expected, "new")]


def test_a_label_sent_with_a_video_is_found_and_its_file_name_is_not_sent(tmp_path):
    numbered_video(tmp_path / "tube_of_glycerol.mp4", 30)
    clip = Clip("tube_of_glycerol.mp4")
    cases = [
        case(1, clips=(clip,)),
        case(5, clips=(replace(clip, view="glycerol_side"),)),
        case(9, note="This is Tube_of_glycerol.mp4.", clips=(clip,)),
    ]
    video = audited(cases, folder=tmp_path)["video"]
    assert [finding.place for finding in video.findings] == ["q5", "q9"] and "requests of 3" in video.detail
    assert audited(cases[:1], folder=tmp_path / "elsewhere")["video"].status == "partly passed"


def test_a_video_that_is_sent_with_its_title_is_found(tmp_path, monkeypatch):
    numbered_video(tmp_path / "a.mp4", 30, prepare=lambda stream: stream.container.metadata.update(title="Glycerol"))
    cases = [case(1, clips=(Clip("a.mp4"),))]
    assert audited(cases, folder=tmp_path)["video"].status == "passed"
    monkeypatch.setattr("benchside.formats.video.cutting.cut_clip", lambda path, *_, **__: path.read_bytes())
    assert found(cases, folder=tmp_path) == [("label-in-video", "q1")]
