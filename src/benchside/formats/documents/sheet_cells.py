"""The rows of a worksheet."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.utils import column_index_from_string, get_column_letter

from benchside.formats.documents.cell_styles import CellStyle, CellStyles, is_struck
from benchside.formats.documents.charts import stored_value
from benchside.formats.documents.draft import Draft
from benchside.formats.documents.limits import CHARACTERS
from benchside.formats.documents.number_formats import display
from benchside.formats.documents.package import attribute, is_on
from benchside.formats.documents.spans import in_font


@dataclass(frozen=True)
class Book:
    """What sheets share. With `zeros_are_placeholders`, a formula's stored 0 was never computed."""

    styles: CellStyles
    strings: list[tuple[str, str]]
    from_1904: bool
    zeros_are_placeholders: bool


@dataclass(frozen=True, slots=True)
class _Cell:
    column: int
    text: str
    plain: str
    style: CellStyle


def rich_text(holder: Element | None) -> tuple[str, str]:
    """The marked text and the plain text of a cell's string."""
    text, plain = [], []
    for run in () if holder is None else holder:
        words = (run.text or "") if run.tag == "t" else run.findtext("t", "") if run.tag == "r" else ""
        words = re.sub("_x([0-9A-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), words).replace("\r", "")
        font = run.find("rPr")
        words = in_font(words, attribute(font, "rFont"))
        plain.append(words)
        words = words.replace("⟦", "[").replace("⟧", "]")
        if attribute(font, "vertAlign") == "superscript":
            words = f"⟦^⟧{words}⟦end⟧"
        text.append(f"⟦struck through⟧{words}⟦end⟧" if is_struck(font) else words)
    return "".join(text), "".join(plain)


class Rows:
    def __init__(self, book: Book, draft: Draft, name: str) -> None:
        self.book, self.draft, self.name = book, draft, name
        self._shared: dict[str, Translator] = {}
        self._length = 0

    def add(self, sheet: Element) -> None:
        rows, number = [], 0
        for row in sheet.iterfind("sheetData/row"):
            number = int(row.get("r", number + 1))
            cells = self._cells(row, number)
            if any(cell.text for cell in cells):
                rows.append((number, row, cells))
        used = {cell.column for _, _, cells in rows for cell in cells if cell.text}
        # Empty columns are left out of `cells`, or one far-away value would widen every row.
        positions = {column: index for index, column in enumerate(sorted(used))}
        varies = len({cell.style.colours for _, _, cells in rows for cell in cells}) > 1
        merged = {area.partition(":")[0]: area for area in (m.get("ref", "") for m in sheet.iter("mergeCell"))}
        for number, row, cells in rows:
            marks = [cell.style.colours * varies + cell.style.warnings for cell in cells]
            whole = marks[0] if len(set(marks)) == 1 and sum(bool(cell.text) for cell in cells) > 1 else ()
            pieces, values = [], [""] * (1 + max(positions[cell.column] for cell in cells if cell.text))
            previous: tuple[str, ...] = ()
            for cell, own in zip(cells, marks, strict=True):
                address = f"{get_column_letter(cell.column)}{number}"
                mark = f" [{', '.join(own)}]" if own and not whole else ""
                if cell.text:
                    values[positions[cell.column]] = cell.plain
                # An empty cell can be a coloured flag. One that only continues its neighbour's colour is not.
                if cell.text or (mark and own[0] not in previous):
                    pieces.append(f"{merged.pop(address, address)}: {cell.text or '(empty)'}{mark}")
                previous = own
            hidden = is_on(row.get("hidden")) or float(row.get("ht", 1)) == 0
            start = "[hidden row] " * hidden + f"[row: {', '.join(whole)}] " * bool(whole)
            plain = "\t".join(filter(None, values))
            self.draft.add(f"{self.name}, row {number}", start + " | ".join(pieces), plain, self.name, values)

    def _cells(self, row: Element, number: int) -> list[_Cell]:
        cells, column = [], 0
        for cell in row.findall("c"):
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) if letters else column + 1
            style = self.book.styles.of(cell)
            text, plain = self._value(cell, style)
            if (formula := cell.find("f")) is not None:
                code = self._formula(formula, f"{get_column_letter(column)}{number}")
                is_empty_string = cell.get("t") == "str" and cell.find("v") is not None
                if (text or is_empty_string) and not self.book.zeros_are_placeholders:
                    text = code + stored_value(text or '""')
                else:
                    self.draft.uncomputed += 1
                    text, plain = f"{code} ⟦no stored value⟧", ""
            elif cell.get("vm") and cell.get("t") == "e":
                text, plain = self.draft.omit(f"{self.name}, row {number}", "picture or linked data in a cell"), ""
            self._length += len(text)
            CHARACTERS.check(self._length)
            if text or any(" fill " in colour for colour in style.colours):
                cells.append(_Cell(column, text.replace("\n", " ¶ "), plain, style))
        return cells

    def _value(self, cell: Element, style: CellStyle) -> tuple[str, str]:
        kind, stored = cell.get("t", "n"), cell.findtext("v", "")
        if kind == "inlineStr":
            return rich_text(cell.find("is"))
        if not stored:
            return "", ""
        if kind == "s":
            return self.book.strings[int(stored)]
        if kind == "n":
            shown, full = display(stored, style.number_format, self.book.from_1904)
            return f"{shown} [exactly {full}]" if full else shown, shown
        shown = ("TRUE" if is_on(stored) else "FALSE") if kind == "b" else stored
        return shown, shown

    def _formula(self, formula: Element, address: str) -> str:
        code, kind, group = f"={formula.text or ''}", formula.get("t"), formula.get("si", "")
        if kind == "array":
            area = ":".join(dict.fromkeys(formula.get("ref", address).split(":")))
            return f"{{{code}}} [array over {area}]"
        if kind == "dataTable":
            return f"=TABLE({formula.get('r1', '')},{formula.get('r2', '')}) [over {formula.get('ref', address)}]"
        if kind != "shared":
            return code
        try:
            if formula.text:
                self._shared[group] = Translator(code, address)
                return code
            return str(self._shared[group].translate_formula(address))
        except (KeyError, TokenizerError, TranslatorError):
            return f"{code} [shared formula {group}]"
