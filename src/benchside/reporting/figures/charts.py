"""Scores with their intervals: alone, against cost, by tag and against confidence. `None` is nothing to draw."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from benchside.core.trials import Estimate
from benchside.reporting.figures.lettering import fitted, width
from benchside.reporting.figures.looks import Look, Shown
from benchside.reporting.figures.sheet import FAINT, INK, LINE, MARGIN, WIDTH, Sheet, key_width
from benchside.reporting.model import Board
from benchside.reporting.text import interval

MOST_GROUPS = 24
# The room for an axis's numbers and label, in inches.
BELOW, BESIDE = 0.4, 0.62
RIGHT = WIDTH - MARGIN


def scores(board: Board, systems: Sequence[Shown]) -> Sheet | None:
    if all(system.entry.score.value is None for system in systems):
        return None
    floors, metric, row = _floors(board), _words(board.headline), 0.27
    caption = f"{metric} of each system, with 95% intervals."
    sheet = Sheet(board, systems, board.title, caption, row * len(systems) + BELOW + LINE * bool(floors))
    left = MARGIN + max(width(system.label) for system in systems) + 0.12
    figures = [interval(system.entry.score) for system in systems]
    right, bottom = RIGHT - max(map(width, figures)) - 0.15, sheet.top + row * len(systems)
    axes = sheet.axes(left, sheet.top, right, bottom)
    _rows(axes, len(systems), metric, [system.entry.score for system in systems])
    for number, (system, figure) in enumerate(zip(systems, figures, strict=True)):
        _points(axes, system.look, [(number, system.entry.score)], across=True)
        sheet.text(left - 0.1, sheet.top + row * (number + 0.5), system.label, ha="right")
        sheet.text(right + 0.15, sheet.top + row * (number + 0.5), figure)
    _draw_floors(sheet, axes, board, left, across=True)
    return sheet


def cost(board: Board, systems: Sequence[Shown]) -> Sheet | None:
    placed = [
        (score, paid, system)
        for system in systems
        if (score := system.entry.score.value) is not None and (paid := system.entry.cost_usd or 0) > 0
    ]
    if len(placed) < 2:
        return None
    placed.sort(key=lambda point: -point[0])
    shown, metric, height = [system for *_, system in placed], _words(board.headline), max(2.5, LINE * len(placed))
    caption = f"{metric}, with 95% intervals, against the model's cost for the whole run."
    caption += " Systems with no score or no known cost above zero are left out." * (len(shown) < len(systems))
    sheet = Sheet(board, shown, "score against cost", caption, height + BELOW + LINE * bool(_floors(board)))
    right = RIGHT - key_width(shown) - 0.2
    axes = sheet.axes(BESIDE, sheet.top, right, sheet.top + height)
    # The logarithms go on a linear axis, since the minor ticks of a logarithmic one take longer than all the rest.
    costs = [math.log10(paid) for _, paid, _ in placed]
    axes.set_xlim(min(costs) - 0.35, max(costs) + 0.35)
    axes.set_xticks(*_dollar_ticks(*axes.get_xlim()))
    axes.set_ylim(_span([system.entry.score for system in shown]))
    axes.set(xlabel="cost of the run (US$, log scale)", ylabel=f"{metric} (95% interval)")
    for number, (system, place) in enumerate(zip(shown, costs, strict=True)):
        _points(axes, system.look, [(place, system.entry.score)], across=False)
        sheet.key(right + 0.2, sheet.top + LINE * (number + 0.5), system)
    _draw_floors(sheet, axes, board, BESIDE, across=False)
    return sheet


def breakdown(board: Board, systems: Sequence[Shown], tag: str) -> Sheet | None:
    tables = [system.entry.breakdown.get(tag, {}) for system in systems]
    groups = list(dict.fromkeys(group for table in tables for group in table))
    metric = next((name for table in tables for cell in table.values() for name in cell if name != "trials"), "")
    series = [
        (system, [(groups.index(group), Estimate(**cell.get(metric, {}))) for group, cell in table.items()])
        for system, table in zip(systems, tables, strict=True)
    ]
    series = [(system, points) for system, points in series if any(e.value is not None for _, e in points)]
    if not series or not 2 <= len(groups) <= MOST_GROUPS:
        return None
    shown, title = [system for system, _ in series], f"{_words(metric)} by {_words(tag)}"
    row = max(0.22, min(0.075 * len(shown) + 0.08, max(0.055 * len(shown), 7.5 / len(groups))))
    columns = max(1, int((RIGHT - MARGIN + 0.2) / (key_width(shown) + 0.2)))
    keys = LINE * math.ceil(len(shown) / columns) + 0.05
    caption = f"{title}, with 95% intervals. n counts one system's trials."
    sheet = Sheet(board, shown, title, caption, keys + row * len(groups) + BELOW)
    counts = [{table[group]["trials"] for table in tables if group in table} for group in groups]
    labels = [
        f"{fitted(group, 2.6)}  (n = {min(n)}{f'–{max(n)}' * (len(n) > 1)})"
        for group, n in zip(groups, counts, strict=True)
    ]
    left, top = MARGIN + max(map(width, labels)) + 0.12, sheet.top + keys
    axes = sheet.axes(left, top, RIGHT - 0.1, top + row * len(groups))
    _rows(axes, len(groups), _words(metric), [e for _, points in series for _, e in points])
    axes.hlines([n + 0.5 for n in range(len(groups) - 1)], *axes.get_xlim(), color="#BBBBBB", linewidth=0.5, zorder=1)
    for number, label in enumerate(labels):
        sheet.text(left - 0.1, top + row * (number + 0.5), label, ha="right")
    for number, (system, points) in enumerate(series):
        shift = 0.8 * ((number + 0.5) / len(series) - 0.5)
        _points(axes, system.look, [(place + shift, e) for place, e in points], across=True, size=4)
        line, column = divmod(number, columns)
        sheet.key(MARGIN + column * (key_width(shown) + 0.2), sheet.top + LINE * line + 0.06, system)
    return sheet


def calibration(board: Board, systems: Sequence[Shown]) -> Sheet | None:
    shown = [system for system in systems if system.entry.calibration]
    if not shown:
        return None
    caption = (
        "accuracy, with 95% intervals, against stated confidence. "
        "A system below the diagonal is more sure than it should be."
    )
    side = min(3.1, RIGHT - BESIDE - key_width(shown) - 0.2)
    sheet = Sheet(board, shown, "calibration", caption, max(side + BELOW, LINE * (len(shown) + 1)))
    axes = sheet.axes(BESIDE, sheet.top, BESIDE + side, sheet.top + side)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel="stated confidence", ylabel="accuracy (95% interval)")
    axes.plot((0, 1), (0, 1), color=INK, linestyle="--", linewidth=0.7)
    for number, system in enumerate(shown):
        points = [(part.confidence, part.accuracy) for part in system.entry.calibration]
        _points(axes, system.look, points, across=False, size=4.5, joined=True)
        sheet.key(BESIDE + side + 0.2, sheet.top + LINE * (number + 0.5), system)
    x, y = BESIDE + side + 0.2, sheet.top + LINE * (len(shown) + 0.5)
    sheet.line((x - 0.04, x + 0.13), (y, y), color=INK, linestyle="--", linewidth=0.7)
    sheet.text(x + 0.17, y, "perfect calibration", color=INK)
    return sheet


def _words(name: str) -> str:
    return fitted(name.replace("_", " "), 2)


def _span(estimates: Sequence[Estimate]) -> tuple[float, float]:
    """From 0 to 1, or further if a figure lies outside."""
    values = [0, 1, *(value for e in estimates for value in (e.value, e.low, e.high) if value is not None)]
    room = 0.02 * (max(values) - min(values))
    return min(values) - room, max(values) + room


def _rows(axes: Axes, count: int, metric: str, estimates: Sequence[Estimate]) -> None:
    axes.set(xlim=_span(estimates), ylim=(count - 0.5, -0.5), xlabel=f"{metric} (95% interval)")
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=(1, 2, 5, 10)))
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    axes.set_axisbelow(True)
    axes.xaxis.grid(color=FAINT, linewidth=0.5)


def _points(
    axes: Axes,
    look: Look,
    points: Sequence[tuple[float, Estimate]],
    *,
    across: bool,
    size: float = 5.5,
    joined: bool = False,
) -> None:
    """Each estimate at its place. With `across`, estimates run along the horizontal axis."""

    def ordered(places: Sequence[float], values: Sequence[float | None]) -> list[Sequence[float]]:
        known = [math.nan if value is None else value for value in values]
        return [known, places] if across else [places, known]

    places = [place for place, _ in points]
    limits = [limit for _, e in points for limit in (e.low, e.high, None)]
    axes.plot(*ordered([place for place in places for _ in range(3)], limits), color=look.colour, linewidth=size / 5)
    style = look.style(size)
    style.update(linestyle="-" if joined else "none", linewidth=0.7)
    axes.plot(*ordered(places, [e.value for _, e in points]), **style)


def _floors(board: Board) -> list[tuple[str, float, str]]:
    floors = (("chance", board.floors.chance, "--"), ("best constant", board.floors.constant, ":"))
    return [(name, value, dashes) for name, value, dashes in floors if value is not None]


def _draw_floors(sheet: Sheet, axes: Axes, board: Board, left: float, *, across: bool) -> None:
    y = sheet.height - MARGIN - 0.04
    for name, value, dashes in _floors(board):
        (axes.axvline if across else axes.axhline)(value, color=INK, linestyle=dashes, linewidth=0.8)
        sheet.line((left, left + 0.25), (y, y), color=INK, linestyle=dashes, linewidth=0.8)
        sheet.text(left + 0.3, y, label := f"{name} {value:.3f}", color=INK)
        left += width(label) + 0.5


def _dollar_ticks(low: float, high: float) -> tuple[list[float], list[str]]:
    """Round costs whose logarithms lie between the limits: at least two, and few enough to stay apart."""
    steps = (1, 2, 5) if high - low < 2 else (1,)
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / 5))
    ticks = [
        (place, f"${step * 10.0**power:,.{max(0, -power)}f}")
        for power in powers
        for step in steps
        if low <= (place := power + math.log10(step)) <= high
    ]
    return [place for place, _ in ticks], [label for _, label in ticks]
