"""Putting made-up answers through a suite's real grading."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from benchside.core.folders import copy_files
from benchside.core.prompts import JudgePrompt
from benchside.core.suite import Judge, Suite
from benchside.core.trials import Attempt, Case, Grade, Kept, TrialId
from benchside.pipeline.grading import BATCH

if TYPE_CHECKING:
    from benchside.engine.judging import ModelJudge

# Past any pass that a suite makes itself, so that the first grading's replies are not reused.
_FRESH_PASS = 100


class Answer(NamedTuple):
    """`files` are handed in with the reply, where the suite grades files."""

    case: Case[Any]
    reply: str
    files: Path | None = None


@dataclass(frozen=True)
class Marker:
    suite: Suite[Any]
    judge: "ModelJudge | None" = None
    sandbox: str = "auto"
    _known: dict[tuple[int, str, Path | None], Grade] = field(default_factory=dict)

    def grades(self, answers: Sequence[Answer]) -> list[Grade]:
        """No answer is graded twice. Cases are told apart by identity, since faulty data may repeat an id."""
        named = [((id(answer.case), answer.reply, answer.files), answer) for answer in answers]
        new = {name: answer for name, answer in named if name not in self._known}
        self._known.update(zip(new, self._grade(list(new.values()), afresh=False), strict=True))
        return [self._known[name] for name, _ in named]

    def second_grades(self, answers: Sequence[Answer]) -> list[Grade]:
        """Graded anew and last first, to show what one grade leaves behind for the next. A judge is asked again."""
        return self._grade(answers[::-1], afresh=True)[::-1]

    def _grade(self, answers: Sequence[Answer], *, afresh: bool) -> list[Grade]:
        # A parser that tries a reply as a Python literal would warn of each odd one.
        with ExitStack() as stack:
            work = [(answer.case, self._attempt(answer, stack)) for answer in answers]
            if self.judge is None:
                size = 1 if self.suite.grades_files else BATCH
                return [grade for n in range(0, len(work), size) for grade in self.suite.grade_many(work[n : n + size])]
            trials = [TrialId(self.suite.name, case.item.id, number) for number, (case, _) in enumerate(work)]
            if afresh:
                judges = (partial(_ask_again, self.judge.for_trial(trial)) for trial in trials)
                return [self.suite.grade(*pair, judge) for pair, judge in zip(work, judges, strict=True)]
            grades: dict[TrialId, Grade] = {}
            listed = [(trial, *pair) for trial, pair in zip(trials, work, strict=True)]
            self.judge.grade_all(self.suite, listed, lambda trial, _, grade: grades.update({trial: grade}))
            return [grades[trial] for trial in trials]

    def _attempt(self, answer: Answer, stack: ExitStack) -> Attempt:
        if not self.suite.grades_files:
            return Attempt(answer.reply)
        folder = Path(stack.enter_context(TemporaryDirectory()))
        kept = Kept(folder / "files", folder / "transcript.json", folder / "products", "audit", self.sandbox)
        if answer.files:
            copy_files(answer.files, kept.files)
        return Attempt(answer.reply, kept=kept)


def _ask_again(judge: Judge, prompt: JudgePrompt, *, usable: Callable[[str], bool], pass_number: int = 0) -> str:
    return judge(prompt, usable=usable, pass_number=pass_number + _FRESH_PASS)
