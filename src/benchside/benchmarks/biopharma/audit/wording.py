"""Faults in an assignment's own text: its hand-off and its requirements."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import PurePosixPath

from benchside.benchmarks.biopharma.audit.citations import requirement_place
from benchside.benchmarks.biopharma.audit.leaks import RequirementIds, give_away
from benchside.benchmarks.biopharma.audit.words import fold, phrases, says, some, terms, words
from benchside.benchmarks.biopharma.desk import Assignment, Desk, Requirement
from benchside.core.findings import Finding

REPEATED_SHARE, FEWEST_PAIRS = 0.5, 4
FIGURE_SHARE = 2 / 3
OVERLAP_SHARE, OVERLAP_SHARE_ON_ONE_PASSAGE, FEWEST_TERMS = 0.8, 0.65, 4

_GRADING = re.compile(
    r"\b(?:rubrics?|answer key|full marks|partial credit|marking (?:criteria|scheme)"
    r"|the judge (?:checks|will check|will score)|(?:you|(?:your|the) (?:work|answer|deliverable|output|memo))"
    r" (?:will be|are|is) (?:graded|scored)|(?:you|your \w+) will be (?:graded|scored|(?:marked|evaluated) on))\b"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Dates, references and a product's strength say which work is meant, not what it will find.
_NO_FIGURE = re.compile(
    rf"\b\d\d?(?:st|nd|rd|th)? {_MONTH}\b|\b{_MONTH} \d\d?\b|\b(?:19|20)\d\d\b(?:-\d\d-\d\d)?|\d+ cfr|[\d.]+ ?mg\b"
    r"|(?:\b(?:section|table|figure|annex|module|version|revision|rev|phase|part|question|item|step|site|lot|batch"
    r"|subject|cfr|iso|form|week|day|month)s?|§) ?\d[\w.]*"
)
_FIGURE = re.compile(r"(?<![\w./:-])(?:\d+(?:[.,]\d+)+|\d\d+|\d(?= ?%))(?![\w/:]|[-.,]\w)")
_NAME = re.compile(r"[\w.-]*\d\w*|(?<=[\w,] )[A-Z]\w*")


def handoff_findings(desk: Desk) -> Iterator[Finding]:
    ids = RequirementIds(desk)
    for id, assignment in desk.assignments.items():
        place, path = f"assignment {id}, hand-off", PurePosixPath(assignment.deliverable)
        if not says(assignment.handoff, path.name):
            yield Finding("no-deliverable", place, f"It does not name the deliverable. Ask for {path}.")
        elif path.parent.name and str(path) not in desk.dates and not says(assignment.handoff, path.parent.name):
            message = f"It names the deliverable but not its folder. Ask for {path}."
            yield Finding("no-deliverable", place, message, warning=True)
        sequence = words(assignment.handoff)
        grading = _GRADING.search(" ".join(sequence))
        if found := grading[0] if grading else give_away(sequence) or ids.first_in(sequence):
            message = f'It speaks of grading ("{found}"). Write only what a colleague would.'
            yield Finding("handoff-grading", place, message)
        for requirement, what in _repeated(assignment):
            message = f"It repeats {what} of requirement {requirement.id}. Give the purpose and leave the finding out."
            yield Finding("handoff-gives-away", place, message)


def _repeated(assignment: Assignment) -> Iterator[tuple[Requirement, str]]:
    """What the title, the deliverable's name or three requirements say is the subject, which a hand-off must name."""
    requirements, subject = assignment.requirements, f"{assignment.title}\n{assignment.deliverable}"
    marks = [_marks(requirement.text) for requirement in requirements]
    counts = Counter(mark for own in marks for mark in own)
    shared = {mark for mark, count in counts.items() if count >= 3} | _marks(subject)
    given = _marks(assignment.handoff)
    for requirement, own in zip(requirements, marks, strict=True):
        pairs, figures = ({mark for mark in own - shared if len(mark) == length} for length in (2, 1))
        told = sorted(figure for (figure,) in figures & given)
        telling = len(told) > 1 or any(re.fullmatch(r"\d+\.\d\d+|\d\d+\.\d", figure) for figure in told)
        if len(pairs & given) >= max(FEWEST_PAIRS, REPEATED_SHARE * len(pairs)):
            yield requirement, f"{len(pairs & given) / len(pairs):.0%} of the distinctive wording"
        elif telling and len(told) >= FIGURE_SHARE * len(figures):
            yield requirement, f"the key figures ({some(told)})"


def _marks(text: str) -> set[tuple[str, ...]]:
    """Each figure, and each two words that follow one another."""
    figures = _FIGURE.findall(_NO_FIGURE.sub(" ", fold(text)))
    pairs = phrases(terms(re.sub(r"\S*\d\S*", " ", text)), 2)
    return pairs | {tuple(words(figure)) for figure in figures}


def overlap_findings(desk: Desk) -> Iterator[Finding]:
    for id, assignment in desk.assignments.items():
        own = [(requirement, set(terms(requirement.text))) for requirement in assignment.requirements]
        for (first, one), (second, other) in combinations(own, 2):
            fewer = min(len(one), len(other))
            if (fewer < FEWEST_TERMS and one != other) or not fewer:
                continue
            same_passage = bool(_passages(first) & _passages(second))
            share, limit = len(one & other) / fewer, OVERLAP_SHARE_ON_ONE_PASSAGE if same_passage else OVERLAP_SHARE
            if share >= limit and not _parallel(first, second):
                message = (
                    f"It overlaps requirement {first.id}: {share:.0%} of the shorter one's words are in the other. "
                    "Merge them, or make each credit a finding of its own."
                )
                # One changed word can make another finding: "assay" for "dissolution".
                doubtful = share < OVERLAP_SHARE or (share < 1 and not same_passage)
                yield Finding("overlap", requirement_place(id, second), message, warning=doubtful)


def _passages(requirement: Requirement) -> set[tuple[str, ...]]:
    return {tuple(words(source.passage)) for source in requirement.sources}


def _parallel(first: Requirement, second: Requirement) -> bool:
    """The same is asked about two lots, sites or the like: each has a number or a name that the other lacks."""
    return all(
        any(not says(other.text, name) for name in _NAME.findall(one.text))
        for one, other in ((first, second), (second, first))
    )
