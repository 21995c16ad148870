import math
import re
from dataclasses import dataclass
from pathlib import Path

from benchside.core.prompts import digest
from benchside.core.suite import Benchmark, Dataset, Suite
from benchside.core.trials import Case, Grade, Item, Outcome
from benchside.formats.tables import read_table
from benchside.metrics.intervals import mean_score

FORM = "\n\nEnd with a line that reads ANSWER: and then the number alone, without a unit or commas."


@dataclass(frozen=True)
class Key:
    value: float


class Sums(Suite[Key]):
    name, title = "labsums/bench", "Work out a bench quantity"
    size, headline, key_type = 8, "accuracy", Key

    def load(self, data, *, prompts=None, seed=0):
        rows = [row.cells for row in read_table(data / "questions.csv").rows]
        cases = [
            Case(Item(r["id"], r["question"] + FORM), Key(float(r["answer"])), {"topic": r["topic"]}) for r in rows
        ]
        return Dataset(cases, data_version=digest(repr(rows)), prompt_version=digest(FORM))

    def grade(self, case, attempt, judge):
        found = re.search(r"(?i)ANSWER:[\s*]*(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)[\s*.]*\Z", attempt.response or "")
        if not found:
            return Grade(Outcome.UNPARSED, 0.0, "The reply does not end with ANSWER: and a number.")
        right = math.isclose(float(found[1]), case.key.value, rel_tol=0.01)
        return Grade(Outcome.SCORED, float(right), f"Gave {found[1]}; the key is {case.key.value:g}, within 1%.")

    def strict(self, trials):
        return {"accuracy": mean_score(trials)}

    def reply_with(self, answer):
        return f"ANSWER: {answer or 1}"

    def reference_reply(self, case):
        return self.reply_with(case.key.value)


BENCHMARK = Benchmark("labsums", "Apache-2.0", [Sums()], starter=Path(__file__).with_name("data"))
