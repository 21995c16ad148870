"""A source as a Word document."""

import io
import zipfile

import docx
from docx.document import Document
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from benchside.benchmarks.biopharma.rendering.blocks import BULLET, Line, Table, read_blocks
from benchside.benchmarks.biopharma.rendering.source import Source

_TEXT_WIDTH_MM = 170


def render_word(source: Source) -> bytes:
    document = docx.Document()
    _set_up(document, source)
    for block in read_blocks(source):
        if isinstance(block, Table):
            _add_table(document, block)
        else:
            _add_line(document, block)
    saved, timeless = io.BytesIO(), io.BytesIO()
    document.save(saved)
    # python-docx gives each part the time of saving.
    with zipfile.ZipFile(saved) as parts, zipfile.ZipFile(timeless, "w") as copy:
        for name in parts.namelist():
            copy.writestr(zipfile.ZipInfo(name), parts.read(name), zipfile.ZIP_DEFLATED)
    return timeless.getvalue()


def _set_up(document: Document, source: Source) -> None:
    properties = document.core_properties
    properties.created = properties.modified = source.moment
    properties.author = properties.comments = ""
    section = document.sections[0]
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin = section.right_margin = Mm(20)
    styles = document.styles
    styles["Normal"].font.name, styles["Normal"].font.size = "Calibri", Pt(10.5)
    styles["Normal"].paragraph_format.space_after = Pt(6)
    styles["Normal"].paragraph_format.line_spacing = 1.05
    for level, size in enumerate((16, 12.5, 11), 1):
        heading = styles[f"Heading {level}"]
        heading.font.size, heading.font.color.rgb = Pt(size), RGBColor(0x1F, 0x38, 0x64)
        heading.paragraph_format.space_before, heading.paragraph_format.space_after = Pt(10), Pt(4)
    for name in ("Header", "Footer"):
        styles[name].font.size, styles[name].font.color.rgb = Pt(8), RGBColor(0x59, 0x59, 0x59)
        styles[name].paragraph_format.tab_stops.clear_all()
        styles[name].paragraph_format.tab_stops.add_tab_stop(Mm(_TEXT_WIDTH_MM), WD_TAB_ALIGNMENT.RIGHT)
    section.header.paragraphs[0].text = source.front.header
    footer = section.footer.paragraphs[0]
    footer.text = f"{source.front.footer}\tPage "
    footer.add_run()._r.addnext(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))


def _add_line(document: Document, line: Line) -> None:
    if line.level:
        paragraph = document.add_heading(level=line.level)
    elif line.marker == BULLET:
        paragraph = document.add_paragraph(style="List Bullet")
    elif line.marker:
        # Typed numbers: Word's own would run on from one list to the next, and text readers would not see them.
        paragraph = document.add_paragraph(f"{line.marker}\t")
        paragraph.paragraph_format.left_indent, paragraph.paragraph_format.first_line_indent = Mm(7), Mm(-7)
    else:
        paragraph = document.add_paragraph()
    _write(paragraph, line)


def _add_table(document: Document, table: Table) -> None:
    grid = document.add_table(0, len(table.rows[0]), style="Table Grid")
    grid.autofit = False
    for column, width in zip(grid.columns, table.widths(_TEXT_WIDTH_MM), strict=True):
        column.width = Mm(width)
    for number, lines in enumerate(table.rows):
        if number == 0 and not any(line.text for line in lines):
            continue
        row = grid.add_row()
        row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit" if number else "w:tblHeader"))
        for cell, line in zip(row.cells, lines, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.paragraph_format.space_before = paragraph.paragraph_format.space_after = Pt(2)
            _write(paragraph, line, bold=number == 0, size=Pt(9))
            if number == 0:
                paragraph.paragraph_format.keep_with_next = True
                shade = OxmlElement("w:shd", {qn("w:val"): "clear", qn("w:fill"): "DCE3EE"})
                cell._tc.get_or_add_tcPr().append(shade)
    document.add_paragraph().paragraph_format.space_after = Pt(0)


def _write(paragraph: Paragraph, line: Line, *, bold: bool = False, size: Pt | None = None) -> None:
    for run in line.runs:
        added = paragraph.add_run(run.text)
        added.bold, added.italic, added.font.size = bold or run.bold or None, run.italic or None, size
