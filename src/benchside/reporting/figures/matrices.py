"""One confusion matrix for each system, side by side."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.collections import QuadMesh
from matplotlib.colors import Normalize

from benchside.reporting.figures.lettering import fitted, width
from benchside.reporting.figures.looks import Shown
from benchside.reporting.figures.sheet import FAINT, INK, LINE, MARGIN, WIDTH, Sheet, key_width
from benchside.reporting.model import Board

SMALL, GAP = 7, 0.18


def confusion(board: Board, systems: Sequence[Shown], name: str) -> Sheet | None:
    """Cells too small for their counts have only their shade, and then not every class is named."""
    shown = [s for s in systems if any(any(row.values()) for row in s.entry.confusion.get(name, {}).values())]
    if not shown:
        return None
    matrices = [system.entry.confusion[name] for system in shown]
    truths = list(dict.fromkeys(truth for matrix in matrices for truth in matrix))
    answers = list(dict.fromkeys(answer for matrix in matrices for row in matrix.values() for answer in row))
    down, along = ([fitted(label, 1.3, SMALL) for label in labels] for labels in (truths, answers))
    left = MARGIN + 0.25 + max(width(label, SMALL) for label in down)
    room = WIDTH - MARGIN - left + GAP
    most = max(1, int(room / (max(key_width(shown), min(0.24 * len(answers), 2.4), 1) + GAP)))
    lines = math.ceil(len(shown) / most)
    columns = math.ceil(len(shown) / lines)
    cell_width = min(0.7, (room / columns - GAP) / len(answers))
    cell_height = min(0.3, cell_width)
    step = max(cell_width * len(answers), key_width(shown)) + GAP
    longest = max(width(label, SMALL) for label in along)
    upright = longest > cell_width - 0.04
    panel, foot = 0.22 + cell_height * len(truths) + 0.08, (longest if upright else 0.1) + 0.05
    title = f"confusion matrix ({name.replace('_', ' ')})"
    caption = f"{title}. Rows are the truth and columns the answers. Shade is the share of the row."
    sheet = Sheet(board, shown, title, caption, lines * panel + foot + LINE - 0.05)
    for number, (system, matrix) in enumerate(zip(shown, matrices, strict=True)):
        line, column = divmod(number, columns)
        x, y = left + column * step, sheet.top + line * panel + 0.22
        sheet.key(x, y - 0.11, system)
        counts = [[matrix.get(truth, {}).get(answer, 0) for answer in answers] for truth in truths]
        _cells(sheet, counts, (x, y), (cell_width, cell_height))
        if column == 0:
            for place, label in _spaced(down, cell_height):
                sheet.text(x - 0.05, y + place, label, ha="right", size=SMALL)
        if number + columns >= len(shown):
            for place, label in _spaced(along, cell_width):
                below = y + cell_height * len(truths) + 0.05
                sheet.text(x + place, below, label, ha="center", va="top", size=SMALL, rotation=90 * upright)
    sheet.text(MARGIN + 0.06, sheet.top + lines * panel / 2 + 0.07, "truth", rotation=90, ha="center", va="center")
    sheet.text(left, sheet.height - MARGIN - 0.04, "answer (darker is a larger share of the row)", color=INK)
    return sheet


def _spaced(labels: Sequence[str], cell: float) -> list[tuple[float, str]]:
    """As many as fit, each with the middle of its cell. The last is always there, as it may be "no answer"."""
    every = math.ceil(0.1 / cell)
    return [((number + 0.5) * cell, labels[number]) for number in range(len(labels) - 1, -1, -every)]


def _cells(
    sheet: Sheet, counts: Sequence[Sequence[int]], corner: tuple[float, float], cell: tuple[float, float]
) -> None:
    table = np.array(counts)
    shares = table / np.maximum(1, table.sum(axis=1, keepdims=True))
    xs, ys = (start + size * np.arange(n + 1) for start, size, n in zip(corner, cell, table.shape[::-1], strict=True))
    mesh = QuadMesh(np.dstack(np.meshgrid(xs, ys)), array=shares, cmap="Blues", norm=Normalize(0, 1))
    mesh.set(transform=sheet.inches, edgecolor=FAINT, linewidth=0.3)
    sheet.figure.add_artist(mesh)
    if width(str(table.max()), SMALL) + 0.03 > cell[0] or cell[1] < 0.15:
        return
    for (row, column), count in np.ndenumerate(table):
        if count or table.size <= 12:
            x, y = corner[0] + cell[0] * (column + 0.5), corner[1] + cell[1] * (row + 0.5)
            sheet.text(
                x, y, str(count), ha="center", size=SMALL, color="white" if shares[row, column] > 0.6 else "black"
            )
