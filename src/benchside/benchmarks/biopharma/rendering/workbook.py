"""A source as an Excel workbook."""

import io
import re
from collections.abc import Sequence

from xlsxwriter import Workbook
from xlsxwriter.exceptions import XlsxWriterException
from xlsxwriter.worksheet import Worksheet

from benchside.benchmarks.biopharma.rendering.blocks import Line, Table, read_blocks
from benchside.benchmarks.biopharma.rendering.source import Source
from benchside.core.errors import InputError

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.(\d+))?")
_HEADER = {"bold": True, "bg_color": "#DCE3EE"}
_RULED = {"border": 1, "border_color": "#A6A6A6", "text_wrap": True, "valign": "top"}


def render_workbook(source: Source) -> bytes:
    sheets: list[tuple[str, list[Line | Table]]] = []
    for block in read_blocks(source):
        if isinstance(block, Line) and block.level == 2:
            sheets.append((block.text, []))
        elif sheets:
            sheets[-1][1].append(block)
        else:
            raise InputError(f'{source.path}: text comes before the first sheet. Start with "## Sheet name".')
    stream = io.BytesIO()
    try:
        with Workbook(stream, {"in_memory": True}) as book:
            book.set_properties({"created": source.moment})
            for name, blocks in sheets:
                _fill(book, book.add_worksheet(name), blocks)
    except (XlsxWriterException, InputError) as error:
        raise InputError(f"{source.path}: {error}") from None
    return stream.getvalue()


def _fill(book: Workbook, sheet: Worksheet, blocks: Sequence[Line | Table]) -> None:
    sheet.set_paper(9)  # A4
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.set_footer("&L&A&RPage &P")
    widths: dict[int, int] = {}
    row = 0
    for block in blocks:
        if isinstance(block, Line):
            sheet.write_string(row, 0, block.text, book.add_format({"bold": _is_bold(block)}))
            row += 1
            continue
        for number, cells in enumerate(block.rows):
            for column, cell in enumerate(cells):
                look = _RULED | ({"bold": _is_bold(cell)} if number else _HEADER)
                shown = _write(book, sheet, (row, column), cell, look)
                widths[column] = max(widths.get(column, 8), min(len(shown), 55 if number else 22))
            row += 1
    for column, width in widths.items():
        sheet.set_column(column, column, width + 3)


def _write(book: Workbook, sheet: Worksheet, at: tuple[int, int], cell: Line, look: dict[str, object]) -> str:
    """Returns what the cell shows."""
    # As typed, because Markdown reads the stars of =A1*B1*C1 as emphasis.
    formula, arrow, stored = cell.typed.removeprefix("**").removesuffix("**").rpartition("->")
    is_formula = cell.text.startswith("=")
    if is_formula and not arrow:
        raise InputError(f'the formula "{cell.typed}" has no value. Write it like "=SUM(B2:B9) -> 412".')
    shown = stored.strip() if is_formula else cell.text
    number = _NUMBER.fullmatch(shown)
    if number and number[1]:
        look = look | {"num_format": "0." + "0" * len(number[1])}
    value = (float(shown) if number[1] else int(shown)) if number else shown
    if is_formula:
        sheet.write_formula(*at, formula.strip().replace("\\*", "*"), book.add_format(look), value)
    elif number or not shown:
        sheet.write(*at, value, book.add_format(look))
    else:
        sheet.write_string(*at, shown, book.add_format(look))
    return shown


def _is_bold(line: Line) -> bool:
    return bool(line.level or (line.runs and all(run.bold for run in line.runs)))
