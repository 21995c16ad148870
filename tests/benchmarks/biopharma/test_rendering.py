import datetime
import email
import email.policy
import re
import time

import docx
import openpyxl
import pypdf
import pytest

from benchside.benchmarks.biopharma.folder import read_desk
from benchside.benchmarks.biopharma.rendering import build_desk
from benchside.core.errors import InputError
from benchside.core.folders import folder_digest

DATED = "---\ndate: 2026-01-05\n---\n"
TABLE = "| Lot | ppm |\n|---|---|\n| A&B | <0.5 |\n| 007 | -1.20 |\n"
PAGES = f"---\ndate: 2026-01-06\nheader: Acme\n---\n# Report\n\nIt **failed**\ntwice.\n\n3. Retest\n\n{TABLE}"
MAIL = "---\ndate: {}\ntime: '14:05'\nfrom: a@x.example\nto: b@x.example\nsubject: Lots\nattach: [{}]\n---\n5 µg\n"
SOURCES = {
    "desk.yaml": "name: acme\ncompany: Acme\ndate: 2026-02-01\n",
    "assignments/A.yaml": "title: T\nhandoff: H\ndeliverable: a.docx\nrequirements: [{id: R1, text: X}]\n",
    "records/lims.lots.csv": "lot,ppm\nA,1\n",
    "files/QA/Report.docx.md": PAGES,
    "files/QA/Report.pdf.md": PAGES,
    "files/Lots.csv.md": DATED + TABLE,
    "files/Lots.xlsx.md": f"{DATED}## Lots\n\nTitle\n\n{TABLE}| Cube | =B4*B4*B4 -> -1.728 |\n",
    "files/Note.eml.md": MAIL.format("2026-02-02", "QA/Report.pdf"),
    "reference/A.docx.md": PAGES,
}


def build(folder, extra=None):
    for name, text in (SOURCES | (extra or {})).items():
        (folder / "sources" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "sources" / name).write_text(text, encoding="utf-8")
    (folder / "desk").mkdir()
    build_desk(folder / "sources", folder / "desk")
    return folder / "desk"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("rendering"))


def test_the_result_is_a_desk_dated_by_the_front_matter(built):
    desk = read_desk(built)
    assert desk.dates["QA/Report.docx"] == datetime.date(2026, 1, 6)
    assert desk.later == ["Note.eml"]
    assert [view.name for view in desk.views] == ["lims.lots"]
    assert desk.example("A") == built / "reference/A.docx"


def test_a_word_document_keeps_its_text_emphasis_and_table(built):
    document = docx.Document(built / "files/QA/Report.docx")
    assert [line.text for line in document.paragraphs if line.text] == ["Report", "It failed twice.", "3.\tRetest"]
    assert [run.text for run in document.paragraphs[1].runs if run.bold] == ["failed"]
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["A&B", "<0.5"]
    assert document.sections[0].header.paragraphs[0].text == "Acme"


def test_a_pdf_keeps_its_text_in_order(built):
    text = " ".join(pypdf.PdfReader(built / "files/QA/Report.pdf").pages[0].extract_text().split())
    assert text == "Acme Page 1 Report It failed twice. 3. Retest Lot ppm A&B <0.5 007 -1.20"


def test_a_workbook_holds_numbers_and_formulas_with_their_values(built):
    values = list(openpyxl.load_workbook(built / "files/Lots.xlsx", data_only=True)["Lots"].values)
    assert values == [("Title", None), ("Lot", "ppm"), ("A&B", "<0.5"), ("007", -1.2), ("Cube", -1.728)]
    assert openpyxl.load_workbook(built / "files/Lots.xlsx")["Lots"]["B5"].value == "=B4*B4*B4"


def test_a_csv_file_holds_the_cells_as_typed(built):
    assert (built / "files/Lots.csv").read_bytes() == b"Lot,ppm\r\nA&B,<0.5\r\n007,-1.20\r\n"


def test_an_attachment_is_the_file_on_the_desk(built):
    message = email.message_from_bytes((built / "files/Note.eml").read_bytes(), policy=email.policy.default)
    assert message["Date"] == "Mon, 02 Feb 2026 14:05:00 +0000"
    assert message.get_body().get_content().strip() == "5 µg"
    (attached,) = message.iter_attachments()
    assert attached.get_content() == (built / "files/QA/Report.pdf").read_bytes()


def test_a_build_on_another_day_gives_the_same_bytes(built, tmp_path, monkeypatch):
    later = time.time() + 200_000
    monkeypatch.setattr(time, "time", lambda: later)
    assert folder_digest(build(tmp_path)) == folder_digest(built)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.docx.md", "# Title\n", "no front matter"),
        ("a.docx.md", "---\ndate: soon\n---\n", "front matter date"),
        ("a.docx.md", "---\nheader: a: b\n---\n", "not valid YAML"),
        ("a.docx.md", f"{DATED}{TABLE}| 1 | 2 | 3 |\n", "more cells"),
        ("a.docx", DATED, "not a text source"),
        ("a.rtf.md", DATED, "must end in"),
        ("a.pdf.md", f"{DATED}≤ 5", 'no "≤"'),
        ("a.csv.md", f"{DATED}Prose", "one pipe table"),
        ("a.xlsx.md", DATED + TABLE, "before the first sheet"),
        ("a.xlsx.md", f"{DATED}## A/B\n", "Invalid Excel character"),
        ("a.xlsx.md", f"{DATED}## S\n\n{TABLE}| Sum | =B3 |\n", "has no value"),
        ("a.eml.md", DATED, 'needs "from"'),
        ("a.eml.md", MAIL.format("2026-02-02", "Absent.pdf"), "Absent.pdf"),
        ("a.eml.md", MAIL.format("2026-01-01", "Lots.csv"), "dated after"),
    ],
)
def test_a_faulty_source_is_named_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{re.escape(name)}.*{cause}"):
        build(tmp_path, {f"files/0/{name}": text})
