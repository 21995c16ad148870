"""Whether the prompt gives the key away."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from benchside.audit.keys import DISTINCTIVE, answer_of, plain, prompt_of, rubric_texts, whole
from benchside.audit.results import Result, counted, excerpt
from benchside.audit.subject import Subject
from benchside.core.findings import Finding
from benchside.core.suite import Suite
from benchside.core.trials import Case

_ANNOUNCING = r"\b(?:answer|key|label|truth|ideal)\"?(?: is\b:?| ?[:=]) ?[\"'(*]*"
# A question may name the possible answers itself.
_ALTERNATIVE = r"\bor {0}|{0},? or\b|[(,] ?{0},"
# A number with so many significant digits is not in a question by chance.
DIGITS = 4
# A shorter answer is not looked for, unless it is announced.
SHORTEST = 8


def prompt_hides_key(subject: Subject) -> Result:
    suite, cases = subject.suite, subject.dataset.cases
    shown = [(plain(prompt_of(case)), plain(answer_of(suite, case) or "")) for case in cases]
    common: dict[str, bool] = {}

    def is_common(pattern: str, answer: str) -> bool:
        """What most prompts with other keys have too is their common wording, such as an example of the format."""
        if pattern not in common:
            others = [prompt for prompt, theirs in shown if theirs != answer][:100]
            common[pattern] = 2 * sum(bool(re.search(pattern, prompt)) for prompt in others) > len(others)
        return common[pattern]

    findings = []
    for case, (prompt, answer) in zip(cases, shown, strict=True):
        for pattern, message, warning in _leaks(suite, case, prompt, answer):
            if pattern is None or not is_common(pattern, answer):
                findings.append(Finding("key-in-prompt", case.item.id, message, warning))
                break
    return Result("prompt", f"{counted(len(cases), 'prompt')} searched for the key and for rubric text.", findings)


def _leaks(suite: Suite[Any], case: Case[Any], prompt: str, answer: str) -> Iterator[tuple[str | None, str, bool]]:
    """Each sign of the key: its pattern if chance could explain it, a message, and whether it is only a warning."""
    for text in rubric_texts(case):
        if text in prompt:
            yield None, f"The prompt holds rubric text: {excerpt(text)!r}", False
    if not answer:
        return
    options, choices = [plain(option) for option in case.item.options], [plain(c) for c in suite.choices(case.item)]
    letters = [choices[options.index(answer)]] if answer in options and len(options) == len(choices) else []
    for name in dict.fromkeys([answer, *letters]):
        # "The answer is a number" does not announce the letter A.
        pattern = _ANNOUNCING + whole(name) + r"(?! \w)" * (name == "a")
        if name in prompt and re.search(_ANNOUNCING, prompt) and re.search(pattern, prompt):
            yield pattern, f"The prompt announces the key, {excerpt(name)!r}.", False
    lines = [line for line in map(plain, (answer_of(suite, case) or "").splitlines()) if len(line) >= DISTINCTIVE]
    if not options and len(lines) > 1 and 2 * (given := sum(line in prompt for line in lines)) > len(lines):
        yield None, f"The prompt holds {given} of the key's {len(lines)} long lines.", False
    digits = len(re.sub(r"\D", "", answer.partition("e")[0]).strip("0")) if re.fullmatch(r"[\d.,e%+-]+", answer) else 0
    if answer in prompt and (digits >= DIGITS or len(answer) >= SHORTEST) and _stands_out(answer, options, prompt):
        certain = not options and (digits >= DIGITS or len(answer) >= DISTINCTIVE)
        if not certain and re.search(_ALTERNATIVE.format(whole(answer)), prompt):
            return
        where = "and no other option, outside the list" if options else "word for word"
        as_often = f"(?>.*?{whole(answer)}){{{len(re.findall(whole(answer), prompt))}}}"
        yield rf"\A{as_often}", f"The prompt holds the key, {excerpt(answer)!r}, {where}.", not certain


def _stands_out(answer: str, options: Sequence[str], prompt: str) -> bool:
    """Whether the prompt has it more often than the options account for, and has no other option so."""

    def is_extra(text: str, listings: int) -> bool:
        listed = listings * sum(option.count(text) for option in options)
        return prompt.count(text) > listed and len(re.findall(whole(text), prompt)) > listed

    # An agent's prompt and the one for a model alone each have the list.
    listings = max(1, min((prompt.count(option) for option in options if option), default=1))
    return is_extra(answer, listings) and not any(is_extra(each, listings) for each in options if each not in answer)
