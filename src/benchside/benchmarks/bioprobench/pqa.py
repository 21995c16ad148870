"""PQA: fill the gap in a protocol sentence from five choices, with a confidence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchside.benchmarks.bioprobench import audit, data, parsing, published
from benchside.benchmarks.bioprobench.suite import ProtocolKey, ProtocolSuite, mean_detail, no_answer, tagged
from benchside.core.findings import Finding
from benchside.core.suite import Judge
from benchside.core.trials import Attempt, Case, Estimate, Grade, Item, Outcome, Trial
from benchside.metrics.intervals import mean_score

WORST_BRIER = 1.0


@dataclass(frozen=True)
class PqaKey(ProtocolKey):
    answer: str = ""


class Pqa(ProtocolSuite[PqaKey]):
    name = "bioprobench/pqa"
    task = "PQA"
    title = "Fill a gap in a protocol"
    size = 1200
    headline = "accuracy"
    key_type = PqaKey
    files = (data.PQA_FILE,)
    truth_columns = ("answer",)
    published_metrics = staticmethod(published.choice_metrics)

    def read(self, record: data.Record) -> tuple[PqaKey, Sequence[str]]:
        answer = data.text(record, "answer")
        choices = data.texts(record, "choices") if record.get("choices") is not None else []
        if choices and answer not in choices:
            raise data.BadRecord(f"the answer {answer!r} is not among the choices")
        return PqaKey(answer), choices

    def grade_reply(self, case: Case[PqaKey], attempt: Attempt, judge: Judge | None) -> Grade:
        answer = case.key.answer
        details = {"published": published.mark_choice(attempt.response, answer)}
        choice = parsing.choice(attempt.response or "", case.item.options or (answer,))
        if choice is None:
            return no_answer(attempt.response, "a choice between the answer tags", details)
        right = choice.text == answer
        brier = WORST_BRIER if choice.confidence is None else (choice.confidence - right) ** 2
        reason = f"Chose {choice.text[:200]!r}; " + ("that is the key." if right else f"the key is {answer!r}.")
        return Grade(Outcome.SCORED, float(right), reason, {**details, "confidence": choice.confidence, "brier": brier})

    def strict(self, trials: Sequence[Trial[PqaKey]]) -> dict[str, Estimate]:
        return {"accuracy": mean_score(trials), "brier": mean_detail(trials, "brier", failed=WORST_BRIER)}

    def notes(self, trials: Sequence[Trial[PqaKey]]) -> list[str]:
        unrated = sum(t.grade.outcome is Outcome.SCORED and t.grade.details["confidence"] is None for t in trials)
        note = f"Answers with no readable confidence: {unrated}. They count for accuracy, and take the worst brier, 1."
        return [note] if unrated else []

    def confidence(self, trial: Trial[PqaKey]) -> float | None:
        return trial.grade.details.get("confidence") if trial.grade.outcome is Outcome.SCORED else None

    def choices(self, item: Item) -> Sequence[str]:
        return item.options

    def reply_with(self, answer: str) -> str:
        return tagged(f"{answer} & 50")

    def audit(self, data: Path, inputs: Callable[[], Mapping[str, Path]], judge: Judge | None) -> list[Finding]:
        cases = self.load(data).cases
        return [f for c in cases for f in audit.in_gap(c.item.id, c.item.prompt, c.key.answer, c.item.options)]

    def random_reply(self, item: Item, rng: Random) -> str:
        return tagged(f"{rng.choice(item.options)} & {100 // len(item.options)}")

    def constant_reply(self, item: Item) -> str:
        return tagged(f"{item.options[0]} & {100 // len(item.options)}")

    def reference_reply(self, case: Case[PqaKey]) -> str:
        return tagged(f"{case.key.answer} & 100")
