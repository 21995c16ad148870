"""ERR: say whether a step is sound."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from benchside.benchmarks.bioprobench import audit, data, parsing, published
from benchside.benchmarks.bioprobench.suite import ProtocolKey, ProtocolSuite, no_answer, tagged
from benchside.core.findings import Finding
from benchside.core.suite import Judge
from benchside.core.trials import Attempt, Case, Estimate, Grade, Item, Outcome, Trial
from benchside.metrics import classification
from benchside.metrics.classification import Call


@dataclass(frozen=True)
class ErrKey(ProtocolKey):
    """`is_correct` is `None` only in a file of bare judgments."""

    is_correct: bool | None = None
    corrupted_text: str | None = None
    corrected_text: str | None = None
    error_description: str | None = None

    @property
    def error_is_no_error(self) -> bool:
        """Labelled wrong, though the corrupted step is the corrected one."""
        return not self.is_correct and bool(self.corrupted_text) and self.corrupted_text == self.corrected_text


def step_texts(record: data.Record) -> dict[str, Any]:
    names = ("corrupted_text", "corrected_text", "error_description")
    return {name: data.text(record, name) for name in names if record.get(name) is not None}


def grade_verdict(key: ErrKey, response: str | None, details: Mapping[str, Any]) -> Grade:
    said = parsing.verdict(response or "")
    if said is None:
        return no_answer(response, "one clear verdict, True or False", details)
    reason = f"Said {said}; the step is labelled {key.is_correct}."
    return Grade(Outcome.SCORED, float(said == key.is_correct), reason, details)


class Err(ProtocolSuite[ErrKey]):
    name = "bioprobench/err"
    task = "ERR"
    title = "Spot a faulty step"
    size = 1200
    headline = "balanced_accuracy"
    breakdown_metrics: Sequence[str] = ("accuracy",)  # each type holds one class only
    key_type = ErrKey
    files = (data.ERR_FILE,)
    truth_columns = ("is_correct",)
    published_metrics = staticmethod(published.verdict_metrics)

    def read(self, record: data.Record) -> tuple[ErrKey, Sequence[str]]:
        return ErrKey(data.label(record), **step_texts(record)), ()

    def grade_reply(self, case: Case[ErrKey], attempt: Attempt, judge: Judge | None) -> Grade:
        mark = published.mark_verdict(attempt.response, bool(case.key.is_correct))
        return grade_verdict(case.key, attempt.response, {"published": mark})

    def strict(self, trials: Sequence[Trial[ErrKey]]) -> dict[str, Estimate]:
        calls = [Call(trial.cluster, not trial.case.key.is_correct, trial.grade.score == 1) for trial in trials]
        real = [call for call, trial in zip(calls, trials, strict=True) if not trial.case.key.error_is_no_error]
        # Without the two texts, the records whose error is no error cannot be told from the rest.
        known = all(trial.case.key.is_correct or trial.case.key.corrupted_text for trial in trials)
        return {
            "balanced_accuracy": classification.balanced_accuracy(calls),
            "balanced_accuracy_real_errors": classification.balanced_accuracy(real if known else []),
            "accuracy": classification.accuracy(calls),
            "precision": classification.precision(calls),
            "recall": classification.recall(calls),
            "f1": classification.f1(calls),
        }

    def notes(self, trials: Sequence[Trial[ErrKey]]) -> list[str]:
        count = len({trial.case.item.id for trial in trials if trial.case.key.error_is_no_error})
        note = (
            f"Records labelled wrong whose step is unchanged: {count}. "
            f"They are in {self.headline} and not in {self.headline}_real_errors."
        )
        return [note] if count else []

    def stratum(self, case: Case[ErrKey]) -> str | None:
        return str(bool(case.key.is_correct))

    def confusion(self, trials: Sequence[Trial[ErrKey]]) -> dict[str, dict[str, dict[str, int]]]:
        matrix = {truth: dict.fromkeys(("sound", "faulty", "no answer"), 0) for truth in ("sound", "faulty")}
        for trial in trials:
            truth, other = ("sound", "faulty") if trial.case.key.is_correct else ("faulty", "sound")
            said = "no answer" if trial.grade.outcome is not Outcome.SCORED else truth if trial.grade.score else other
            matrix[truth][said] += 1
        return {"verdict": matrix}

    def choices(self, item: Item) -> Sequence[str]:
        return ("True", "False")

    def audit(self, data: Path, inputs: Callable[[], Mapping[str, Path]], judge: Judge | None) -> list[Finding]:
        keys = {case.item.id: case.key for case in self.load(data).cases}
        steps = ((id, bool(key.is_correct), key.corrupted_text, key.corrected_text) for id, key in keys.items())
        return [finding for step in steps for finding in audit.in_step(*step)]

    def random_reply(self, item: Item, rng: Random) -> str:
        return tagged(rng.random() < 0.5)

    def constant_reply(self, item: Item) -> str:
        return tagged(False)

    def reference_reply(self, case: Case[ErrKey]) -> str:
        return tagged(case.key.is_correct)
