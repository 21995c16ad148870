"""Checks of the items as a whole: duplicates, contradictory labels and malformed keys."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from benchside.audit.keys import answer_of
from benchside.audit.results import Result, counted, excerpt
from benchside.audit.subject import Subject
from benchside.core.findings import Finding
from benchside.core.suite import Suite
from benchside.core.trials import Attempt, Case


def sound_items(subject: Subject) -> Result:
    suite, cases = subject.suite, subject.dataset.cases
    alike = defaultdict(list)
    for case in cases:
        alike[_question(case)].append(case)
    findings = [finding for group in alike.values() for finding in _repeats(suite, group)]
    findings += [Finding("malformed-key", c.item.id, problem) for c in cases for problem in _problems(suite, c)]
    ids = Counter(case.item.id for case in cases)
    findings += [Finding("duplicate-id", id, f"{count} items have this id.") for id, count in ids.items() if count > 1]
    detail = f"{counted(len(cases), 'item')} searched for duplicates, contradictory labels and malformed keys."
    return Result("items", detail, findings)


def _question(case: Case[Any]) -> Hashable:
    """What the model is shown, whatever the spacing and the order of the options. Letter case can matter: mM, MM."""
    item = case.item
    prompt = item.workspace.prompt if item.workspace else item.prompt
    for option in sorted(filter(None, item.options), key=lambda option: (-len(option), option)):
        prompt = "\0".join(prompt.rsplit(option, 1))
    inputs = item.workspace and item.workspace.inputs
    return " ".join(prompt.split()), tuple(sorted(item.options)), inputs, tuple(item.clips)


def _repeats(suite: Suite[Any], group: Sequence[Case[Any]]) -> Iterator[Finding]:
    for number, case in enumerate(group[1:], 1):
        if other := next((earlier for earlier in group[:number] if not _agree(suite, earlier, case)), None):
            keys = [excerpt(answer_of(suite, each) or "", 50) for each in (other, case)]
            both = f": {keys[0]!r} there, {keys[1]!r} here" if keys[0] != keys[1] else ""
            yield Finding("contradiction", case.item.id, f"It asks what {other.item.id} asks, with another key{both}.")
        else:
            yield Finding("duplicate", case.item.id, f"It repeats {group[0].item.id}.")


def _agree(suite: Suite[Any], one: Case[Any], two: Case[Any]) -> bool:
    # An answer that refers to positions means something else once the options are shuffled.
    if suite.grades_files or (one.item.options != two.item.options and not suite.choices(one.item)):
        return bool(one.key == two.key)
    return answer_of(suite, one) == answer_of(suite, two)


def _has_right_choice(suite: Suite[Any], case: Case[Any]) -> bool:
    """A key may be a class that several of the choices stand for."""
    grades = suite.grade_many([(case, Attempt(suite.reply_with(choice))) for choice in suite.choices(case.item)])
    return any(grade.score or not grade.outcome.counts for grade in grades)


def _problems(suite: Suite[Any], case: Case[Any]) -> Iterator[str]:
    answer, choices, options = answer_of(suite, case), suite.choices(case.item), case.item.options
    if answer is not None and not answer.strip():
        yield "The key is blank."
    if not choices:
        return
    options = options if len(options) == len(choices) else tuple(choices)
    if answer and answer not in options and not _has_right_choice(suite, case):
        yield f"The key {excerpt(answer)!r} is not among the options."
    spelt = Counter(" ".join(option.split()) for option in options)
    if len(spelt) < 2:
        yield "There is only one option."
    for option, count in spelt.items():
        if not option or count > 1:
            yield f"The option {excerpt(option)!r} is offered {count} times." if option else "An option is blank."
