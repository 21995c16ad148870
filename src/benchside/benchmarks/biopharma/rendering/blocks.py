"""A source's Markdown as headings, paragraphs, list items and tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from benchside.benchmarks.biopharma.rendering.source import Source
from benchside.core.errors import InputError

BULLET = "•"
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink"])
_BAR = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class Run:
    text: str
    bold: bool = False
    italic: bool = False


@dataclass(frozen=True)
class Line:
    """A heading has a `level` from 1 to 3, and a list item a `marker`. `typed` is the Markdown itself."""

    runs: Sequence[Run]
    typed: str
    level: int = 0
    marker: str = ""

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass(frozen=True)
class Table:
    """The first row is the header."""

    rows: Sequence[Sequence[Line]]

    def widths(self, total: float) -> list[float]:
        """Each column gets room for its longest word, and the rest goes to the columns with the most text."""
        columns = list(zip(*self.rows, strict=True))
        least = [max((len(word) for cell in cells for word in cell.text.split()), default=0) + 3 for cells in columns]
        more = [min(max(len(cell.text) for cell in cells), 70) + 4 - n for cells, n in zip(columns, least, strict=True)]
        more = [max(n, 1) for n in more]
        spare = max(88 - sum(least), 0)  # about 88 characters of table text fit across a page
        shares = [n + spare * extra / sum(more) for n, extra in zip(least, more, strict=True)]
        return [total * share / sum(shares) for share in shares]


def read_blocks(source: Source) -> list[Line | Table]:
    return list(_blocks(SyntaxTreeNode(_MARKDOWN.parse(source.body)), source))


def _blocks(parent: SyntaxTreeNode, source: Source) -> Iterator[Line | Table]:
    for node in parent.children:
        if node.type == "heading":
            yield _line(node, level=min(int(node.tag[1]), 3))
        elif node.type == "paragraph":
            item = parent.type == "list_item" and node is parent.children[0]
            yield _line(node, marker=(f"{parent.info}." if parent.info else BULLET) if item else "")
        elif node.type == "table":
            yield Table([_row(row, source) for part in node.children for row in part.children])
        elif node.type in ("code_block", "fence"):
            raise InputError(
                f'{source.path}: "{node.content[:40].strip()}" is set as code. Remove its indent or fence.'
            )
        else:
            yield from _blocks(node, source)


def _row(row: SyntaxTreeNode, source: Source) -> list[Line]:
    # Markdown drops the cells that a row has beyond its header's, without a word.
    typed = source.body.split("\n")[row.map[0]].strip() if row.map else ""
    if len(_BAR.split(typed.strip("| "))) > len(row.children):
        raise InputError(f'{source.path}: the row "{typed[:60]}" has more cells than its header. Add a column.')
    return [_line(cell) for cell in row.children]


def _line(node: SyntaxTreeNode, *, level: int = 0, marker: str = "") -> Line:
    return Line(list(_runs(node)), node.children[0].content, level, marker)


def _runs(parent: SyntaxTreeNode, bold: bool = False, italic: bool = False) -> Iterator[Run]:
    for node in parent.children:
        if node.children:
            yield from _runs(node, bold or node.type == "strong", italic or node.type == "em")
        elif text := {"softbreak": " ", "hardbreak": "\n"}.get(node.type, node.content):
            yield Run(text, bold, italic)
