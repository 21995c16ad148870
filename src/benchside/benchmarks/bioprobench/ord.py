"""ORD: put shuffled steps back in order."""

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
from benchside.metrics.ranking import kendall_tau, positions


@dataclass(frozen=True)
class OrdKey(ProtocolKey):
    steps: Sequence[str] = ()


class Ord(ProtocolSuite[OrdKey]):
    name = "bioprobench/ord"
    task = "ORD"
    title = "Order shuffled steps"
    size = 1161
    headline = "exact_match"
    key_type = OrdKey
    files = (data.ORD_FILE,)
    truth_columns = ("wrong_steps", "correct_steps")
    published_metrics = staticmethod(published.order_metrics)

    def read(self, record: data.Record) -> tuple[OrdKey, Sequence[str]]:
        shuffled, correct = data.texts(record, "wrong_steps"), data.texts(record, "correct_steps")
        if sorted(shuffled) != sorted(correct):
            raise data.BadRecord('"correct_steps" is not a rearrangement of "wrong_steps"')
        return OrdKey(correct), shuffled

    def grade_reply(self, case: Case[OrdKey], attempt: Attempt, judge: Judge | None) -> Grade:
        shuffled, correct = case.item.options, list(case.key.steps)
        details = {"published": published.mark_order(attempt.response, shuffled, correct)}
        order = parsing.order(attempt.response or "", len(shuffled))
        if order is None:
            wanted = f"a list of the positions 0 to {len(shuffled) - 1}, each once, between the answer tags"
            return no_answer(attempt.response, wanted, details)
        steps = [shuffled[index] for index in order]
        right = steps == correct
        reason = f"Gave {order}; " + ("that is right." if right else f"the key is {positions(correct, shuffled)}.")
        return Grade(Outcome.SCORED, float(right), reason, {**details, "tau": kendall_tau(correct, steps)})

    def strict(self, trials: Sequence[Trial[OrdKey]]) -> dict[str, Estimate]:
        return {"exact_match": mean_score(trials), "kendall_tau": mean_detail(trials, "tau", lowest=-1)}

    def audit(self, data: Path, inputs: Callable[[], Mapping[str, Path]], judge: Judge | None) -> list[Finding]:
        cases = self.load(data).cases
        return [f for c in cases for f in audit.in_order(c.item.id, c.item.options, c.key.steps)]

    def random_reply(self, item: Item, rng: Random) -> str:
        return tagged(rng.sample(range(len(item.options)), len(item.options)))

    def constant_reply(self, item: Item) -> str:
        return tagged(list(range(len(item.options))))

    def reference_reply(self, case: Case[OrdKey]) -> str:
        return tagged(positions(case.key.steps, case.item.options))
