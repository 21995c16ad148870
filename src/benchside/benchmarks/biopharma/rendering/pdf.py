"""A source as a PDF."""

import io
from html import escape

from reportlab import platypus
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from benchside.benchmarks.biopharma.rendering.blocks import BULLET, Line, Table, read_blocks
from benchside.benchmarks.biopharma.rendering.source import Source
from benchside.core.errors import InputError

_LEFT, _RIGHT = 20 * mm, 190 * mm
_FRAME_PADDING = 6
_GREY = HexColor("#595959")
_BODY = ParagraphStyle("body", fontName="Helvetica", fontSize=10, leading=13.5, spaceAfter=6)
_ITEM = ParagraphStyle("item", _BODY, leftIndent=7 * mm, spaceAfter=3)
_CELL = ParagraphStyle("cell", _BODY, fontSize=8.5, leading=11, spaceAfter=0)
_HEADER_CELL = ParagraphStyle("header", _CELL, fontName="Helvetica-Bold")
_HEADING = ParagraphStyle(
    "heading", _BODY, fontName="Helvetica-Bold", textColor=HexColor("#1F3864"), spaceBefore=9, keepWithNext=True
)
_LEVELS = [_BODY, *(ParagraphStyle(f"h{size}", _HEADING, fontSize=size, leading=size + 4) for size in (15, 12, 10))]


def render_pdf(source: Source) -> bytes:
    front = source.front
    try:
        (front.header + front.footer + source.body).encode("cp1252")
    except UnicodeEncodeError as error:
        raise InputError(f'{source.path}: the PDF font has no "{error.object[error.start]}". Spell it out.') from None

    def decorate(canvas: Canvas, _: object) -> None:
        canvas.saveState()
        canvas.setFont("Helvetica", 8)
        canvas.setFillColor(_GREY)
        canvas.setStrokeColor(_GREY)
        canvas.setLineWidth(0.4)
        canvas.drawString(_LEFT, 283 * mm, front.header)
        canvas.line(_LEFT, 281 * mm, _RIGHT, 281 * mm)
        canvas.drawString(_LEFT, 12 * mm, front.footer)
        canvas.drawRightString(_RIGHT, 12 * mm, f"Page {canvas.getPageNumber()}")
        canvas.restoreState()

    stream = io.BytesIO()
    margin = _LEFT - _FRAME_PADDING
    document = platypus.SimpleDocTemplate(
        stream,
        pagesize=A4,
        leftMargin=margin,
        rightMargin=margin,
        topMargin=20 * mm,
        bottomMargin=20 * mm,
        title=source.path.name.removesuffix(".pdf.md"),
        author="",
        subject="",
        invariant=True,
    )
    story = [_table(block) if isinstance(block, Table) else _line(block) for block in read_blocks(source)]
    document.build(story, onFirstPage=decorate, onLaterPages=decorate)
    return stream.getvalue()


def _line(line: Line) -> platypus.Flowable:
    # Text readers extract the standard fonts' bullet as a control character.
    marker = "–" if line.marker == BULLET else line.marker
    return platypus.Paragraph(_markup(line), _ITEM if marker else _LEVELS[line.level], bulletText=marker or None)


def _table(table: Table) -> platypus.Flowable:
    header, *body = table.rows
    rows = [[platypus.Paragraph(_markup(cell), _CELL) for cell in row] for row in body]
    style = platypus.TableStyle([("GRID", (0, 0), (-1, -1), 0.4, _GREY), ("VALIGN", (0, 0), (-1, -1), "TOP")])
    if headed := not body or any(cell.text for cell in header):
        rows.insert(0, [platypus.Paragraph(_markup(cell), _HEADER_CELL) for cell in header])
        style.add("BACKGROUND", (0, 0), (-1, 0), HexColor("#DCE3EE"))
    widths = table.widths(_RIGHT - _LEFT)
    return platypus.Table(rows, widths, style=style, repeatRows=int(headed), spaceBefore=3, spaceAfter=9)


def _markup(line: Line) -> str:
    parts = []
    for run in line.runs:
        text = escape(run.text, quote=False).replace("\n", "<br/>")
        text = f"<b>{text}</b>" if run.bold else text
        parts.append(f"<i>{text}</i>" if run.italic else text)
    return "".join(parts)
