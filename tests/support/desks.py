"""A small desk, and a dataset in Havenor's documented layout. Both are invented here."""

import io
import json
import zipfile

import docx
import openpyxl

from tests.support.imaging import verdict

MEMO, LOG = "_Working/Sam Lee/Lot memo.docx", "_Working/Sam Lee/Log.xlsx"
TEXTS = {
    "desk.yaml": "name: acme\ncompany: Acme\ndate: 2025-03-10\nviews:\n  - {name: qms.lots, date_column: Opened}\n",
    "dates.csv": "path,date\n.,2025-01-05\nQuality/Outcome.txt,2025-04-01\n",
    "files/Quality/Outcome.txt": "Written later: the dryer was the cause.",
    "records/qms.lots.csv": "Lot,Opened,State\nL7,2025-02-01,Quarantined\nL8,2025-02-02,Released\nL9,2025-05-01,New\n",
    "assignments/A-1.yaml": f"""\
title: Lot memo
area: Quality
handoff: Please write up where the lots stand, in {MEMO}.
deliverable: {MEMO}
requirements:
  - id: R1
    text: Says that the impurity is above its limit.
    sources: [{{file: Quality/Report.docx, passage: The impurity was 0.31 percent}}]
  - id: R2
    text: Recommends keeping the seventh batch off the market.
    sources: [{{view: qms.lots, passage: L7 | 2025-02-01 | Quarantined}}]
""",
    "assignments/A-2.yaml": f"""\
title: Log
handoff: Please total the log, {LOG}.
deliverable: {LOG}
requirements:
  - id: R1
    text: Gives the sum of the counts.
    sources: [{{file: {LOG}, passage: Count}}]
""",
}


def word(*paragraphs):
    document, stream = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(stream)
    return stream.getvalue()


def workbook(*rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (["Count"], [40], [2], *rows):
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_desk(folder):
    documents = {
        "files/Quality/Report.docx": word("The impurity was 0.31 percent."),
        f"files/{LOG}": workbook(),
        "reference/A-1.docx": word("SOUND: the impurity is too high, so L7 stays in quarantine."),
        "reference/A-2.xlsx": workbook(["SOUND", "=SUM(A2:A3)"]),
    }
    return write_files(folder, TEXTS | documents)


def sound(request):
    """A judge that passes what the reference deliverables say."""
    return verdict("pass" if "SOUND" in request.prompt else "fail")


def havenor_task(number, deliverable, desk, surfaces):
    return {
        "task_id": f"HVN-0{number}",
        "task_name": "A task",
        "domain": "CMC / MSAT",
        "world_id": "havenor",
        "seat": {"employee_id": "EMP-1", "name": "Sam Lee", "role": "QA lead"},
        "desk": f"desks/{desk}.zip",
        "prompt": f"Please see to {deliverable}.",
        "virtual_now": "2026-09-27T08:00:00Z",
        "expected_output": "file",
        "deliverable": deliverable,
        "surfaces": surfaces,
        "gold_response": None,
        "rubric": [{"verifier_id": f"HVN-0{number}-R0{n}", "criteria": f"Point {n}."} for n in (1, 2)],
    }


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def havenor_files():
    """One employee with two desks, the first of which two tasks share."""
    tasks = [
        havenor_task(1, MEMO, "EMP-1", ["filesystem", "records", "lims", "im"]),
        havenor_task(4, "_Working/Sam Lee/Other memo.docx", "EMP-1", ["filesystem", "im"]),
        havenor_task(9, LOG, "EMP-1-b", ["filesystem", "records", "im"]),
    ]
    about = {"system": "QMS", "title": "Records", "description": "Quality records"}
    views = {
        "qms.records": about | {"columns": ["id", "state"], "rows": [{"id": "DEV-1", "state": None}]},
        "dir.people": about | {"columns": [{"name": "who"}], "rows": [["Sam"]]},
    }
    return {
        "tasks_and_rubrics.json": json.dumps(tasks).encode(),
        "records/views.json": json.dumps({"views": views}).encode(),
        "desks/EMP-1.zip": zipped({"QA/Note.eml": "Date: Fri, 1 Jan 2027 09:00:00 +0000\nSubject: Plan\n\nSoon."}),
        "desks/EMP-1-b.zip": zipped({"QA/SOP.txt": "Count twice.", LOG: workbook()}),
    }
