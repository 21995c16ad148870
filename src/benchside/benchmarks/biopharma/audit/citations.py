"""Finding each requirement's passages on the desk."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from benchside.benchmarks.biopharma.audit.contents import Contents, Readable
from benchside.benchmarks.biopharma.audit.words import COMPARISONS, fold, shorten, word_spans, words
from benchside.benchmarks.biopharma.desk import Desk, Requirement, Source
from benchside.core.findings import Finding

NEARBY_CHARACTERS = 160
MOST_MATCHES = 50
MARGIN_LINES = 4
_PAGE_NUMBER = re.compile(r"(?i)\bpage \d+|^[- ]*\d+(?: ?(?:/|of) ?\d+)?[- ]*$")
_REPLY_MARKS = re.compile(r"(?m)^(?:>+(?: |$))+")


@dataclass(frozen=True)
class Match:
    """The blocks that a passage runs through, and the folded text of the passage with a little on each side."""

    blocks: range
    nearby: str


@dataclass(frozen=True)
class Citation:
    """`origin` is `None` if the source is missing or cannot be read."""

    assignment: str
    requirement: Requirement
    source: Source
    origin: Readable | None
    matches: Sequence[Match]


def requirement_place(assignment: str, requirement: Requirement) -> str:
    return f"assignment {assignment}, requirement {requirement.id}"


def cite(desk: Desk, contents: Contents) -> list[Citation]:
    """One for each source of each requirement."""
    index = cache(_Index)
    citations = []
    for id, assignment in desk.assignments.items():
        for requirement in assignment.requirements:
            for source in requirement.sources:
                view = (source.view or "").casefold()
                origin = contents.files.get(source.file) if source.file else contents.views.get(view)
                matches = index(origin).find(source.passage) if origin else []
                if origin and not matches and origin.name.lower().endswith(".pdf"):
                    matches = index(origin, skip_margins=True).find(source.passage)
                citations.append(Citation(id, requirement, source, origin, matches))
    return citations


def source_findings(desk: Desk, citations: Sequence[Citation]) -> Iterator[Finding]:
    bare = [
        requirement_place(id, requirement)
        for id, assignment in desk.assignments.items()
        for requirement in assignment.requirements
        if not requirement.sources
    ]
    if desk.folder:
        message = "It has no source. Under `sources`, quote the passage of a file or view that supports it."
        yield from (Finding("no-source", place, message) for place in bare)
    elif bare:
        message = f"No source is given for {len(bare)} of its requirements. Read them against the desk yourself."
        yield Finding("no-source", desk.settings.name, message, warning=True)
    later = set(desk.later)
    for citation in citations:
        place, file = requirement_place(citation.assignment, citation.requirement), citation.source.file
        if file in later:
            message = f"Its source {file} is from after the desk's date. Cite an earlier one, or ask for less."
            yield Finding("later-source", place, message, warning=not desk.folder)
        elif citation.origin and not citation.matches:
            yield Finding("missing-passage", place, _not_found(desk, citation.source, citation.origin))
        elif not citation.origin and file in desk.dates:
            message = f"Its source {file} cannot be read. Check the passage yourself, or cite a readable copy."
            yield Finding("unreadable", place, message, warning=True)
        elif not citation.origin:
            what = f'file "{file}"' if file else f'view "{citation.source.view}"'
            yield Finding("missing-source", place, f"The desk has no {what}. Mend the name, or add it to the desk.")


def _not_found(desk: Desk, source: Source, origin: Readable) -> str:
    cut = " Rows from after the desk's date do not count." if desk.later_rows.get(source.view or "") else ""
    return (
        f'The passage "{shorten(source.passage)}" is not in {origin.name}. Quote it word for word, and give parts that '
        f"are not consecutive as separate sources.{cut}"
    )


def _key(word: str) -> str:
    """Words are run together, which makes a word that is broken over two lines equal to the whole one."""
    return word if word.isalpha() else f" {word} "


def _running_lines(pdf: Readable) -> set[int]:
    """Headers, footers and repeated table heads, which interrupt a passage that goes over the page."""
    pages, seen_on = defaultdict(list), defaultdict(set)
    for at, block in enumerate(pdf.blocks):
        if block.plain:
            page, line = block.place.partition(",")[0], _PAGE_NUMBER.sub("", block.plain)
            pages[page].append((at, line))
            seen_on[line].add(page)
    edges = (entry for lines in pages.values() for entry in (*lines[:MARGIN_LINES], *lines[-MARGIN_LINES:]))
    return {at for at, line in edges if len(seen_on[line]) > 1}


class _Index:
    def __init__(self, origin: Readable, *, skip_margins: bool = False) -> None:
        skipped = _running_lines(origin) if skip_margins else set()
        texts = ["" if at in skipped else block.plain for at, block in enumerate(origin.blocks)]
        if origin.name.lower().endswith(".eml"):
            texts = [_REPLY_MARKS.sub("", text) for text in texts]
        texts = [f"{fold(text)}\n" for text in texts]
        self._text = "".join(texts)
        self._block_ends = list(accumulate(map(len, texts)))
        self._words = list(word_spans(self._text))
        keys = [_key(word) for word, _, _ in self._words]
        self._run = "".join(keys)
        self._word_at = {offset: number for number, offset in enumerate(accumulate(map(len, keys), initial=0))}

    def find(self, passage: str) -> list[Match]:
        wanted = "".join(map(_key, words(passage)))
        matches: list[Match] = []
        at = -1
        while wanted and len(matches) < MOST_MATCHES and (at := self._run.find(wanted, at + 1)) >= 0:
            first, after = self._word_at.get(at), self._word_at.get(at + len(wanted))
            if first is None or after is None or self._drops_comparison(first):
                continue
            start, end = self._words[first][1], self._words[after - 1][2]
            blocks = range(bisect_right(self._block_ends, start), bisect_right(self._block_ends, end) + 1)
            matches.append(Match(blocks, self._text[max(0, start - NEARBY_CHARACTERS) : end + NEARBY_CHARACTERS]))
        return matches

    def _drops_comparison(self, first: int) -> bool:
        """`0.5 ppm` is no quotation of `<0.5 ppm`."""
        return first > 0 and self._words[first - 1][0] in COMPARISONS and self._words[first][0][-1].isdigit()
