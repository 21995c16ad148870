import json
import os
import threading
from dataclasses import replace
from datetime import UTC, datetime

import docx
import openpyxl
import pytest
import yaml
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

from benchside.benchmarks.biopharma.audit import audit_desk
from benchside.benchmarks.biopharma.folder import read_desk
from benchside.core.prompts import unquoted
from benchside.core.suite import JudgeError

HANDOFF = "Alex, Priya needs our position on the impurity by Friday. Please put it in Work/Position.md. Thanks!"
FIRST = "Concludes that the reagent does not explain the impurity, since lot B-102 had 4.75 ppm with a clean reagent."
SECOND = "Says that the comparative fill study is still outstanding, and claims no result for it."
REPORT = """Investigation report
Date: 2 March 2026
Due date: 30 April 2026

The comparative fill study has not been started. It is planned for 12 June 2026.
Our benchmark for supplier evaluation is unchanged (see section 4), and the verifier signed each step.
"""
STUDY = "The comparative fill study has not been started."
REFERENCE = (
    "The filed explanation is only a hypothesis. One batch made with clean reagent still carried the impurity, so "
    "another cause must be sought. We should tell the agency that the comparison of fill volumes remains to be done, "
    "and commit to a date for it once the laboratory has confirmed its capacity."
)


def lots(cited="Reviewed", others="Reviewed", column="Status"):
    rows = [f"B-10{n},{'4.75' if n == 2 else '<0.05'},{cited if n == 2 else others}" for n in range(1, 7)]
    return "\n".join([f"Lot,Impurity ppm,{column}", *rows])


def requirement(number, text, passage=None, **where):
    return {"id": f"QA-01-R0{number}", "text": text, "sources": [{"passage": passage, **where}] if passage else []}


def citing(passage, **where):
    return [requirement(2, SECOND, passage, **(where or {"file": "Report.txt"}))]


@pytest.fixture
def make(tmp_path):
    """A clean desk, with `changes` to its folder: text, or a function that writes the file."""

    def make(changes=None, **own):
        requirements = [requirement(1, FIRST, "B-102 | 4.75", view="lims.lots"), *citing(STUDY)]
        assignment = {"title": "Impurity", "handoff": HANDOFF, "deliverable": "Work/Position.md"}
        content = {
            "desk.yaml": "name: acme\ncompany: Acme\ndate: 2026-03-16\n",
            "dates.csv": "path,date\n.,2026-03-02\n",
            "files/Report.txt": REPORT,
            "records/lims.lots.csv": lots(),
            "reference/QA-01.md": REFERENCE,
            "assignments/QA-01.yaml": yaml.safe_dump({**assignment, "requirements": requirements, **own}),
            **(changes or {}),
        }
        for name, text in content.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text(str(path)) if callable(text) else path.write_text(text, encoding="utf-8")
            os.utime(path, (datetime(2026, 3, 16, 12, tzinfo=UTC).timestamp(),) * 2)
        return read_desk(tmp_path)

    return make


def audit(desk, judge=None, *, ignore=()):
    """A warning's check ends in a question mark."""
    return [(f.check + "?" * f.warning, f.place) for f in audit_desk(desk, judge) if f.check not in ignore]


def checks(desk, judge=None):
    return [check for check, _ in audit(desk, judge, ignore=("stamp", "build-time", "edited-later"))]


def pdf(*pages):
    def write(path):
        canvas = Canvas(path)
        for lines in pages:
            for number, line in enumerate(lines):
                canvas.drawString(50, 800 - 20 * number, line)
            canvas.showPage()
        canvas.save()

    return write


class Judge:
    def __init__(self, verdict=lambda prompt: "pass"):
        self.verdict, self.prompts = verdict, []

    def __call__(self, prompt, *, usable, pass_number=0):
        self.prompts.append(prompt)
        return json.dumps({"reasoning": "Because.", "verdict": self.verdict(prompt)})


def test_a_clean_desk_has_no_findings(make):
    judge = Judge()
    assert audit(make(), judge) == []
    assert len(judge.prompts) == 4


def test_a_library_stamp_and_a_build_time_are_each_reported_once_for_a_file(make):
    found = audit(make({"files/Memo.docx": docx.Document().save}))
    assert [check for check, _ in found] == ["stamp", "build-time"]
    assert all(place.startswith("Memo.docx, ") for _, place in found)


def test_late_file_times_are_one_warning(make):
    desk = make({"files/Other.txt": "Lunch is at noon."})
    for name in desk.dates:
        os.utime(desk.files / name, (datetime(2026, 3, 17, 1, tzinfo=UTC).timestamp(),) * 2)
    assert audit(desk) == [("file-times?", "acme")]


def test_later_files_and_rows_fail_but_only_warn_on_published_data(make):
    settings = "name: acme\ncompany: Acme\ndate: 2026-03-16\nviews: [{name: log, date_column: Day}]"
    log = "Day,Event\n2026-03-16,Sampled\n2026-03-17,Tested"
    desk = make({"desk.yaml": settings, "records/log.csv": log, "files/2026-03-17 Note.txt": "Tested."})
    assert audit(desk) == [("later-document", "2026-03-17 Note.txt"), ("later-rows", "view log")]
    assert checks(replace(desk, folder=None)) == ["later-document?", "later-rows?"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "Memo\nDate: 17 March 2026", ["written-later"]),
        ("a.txt", "To: Priya From: Alex Date: Tuesday, March 17, 2026", ["written-later"]),
        ("a.md", "| Author | Alex |\n|-|-|\n| Date of issue | 2026-04-01 |", ["written-later"]),
        ("a.txt", "Acme Ltd\n20 March 2026\nDear Dr Karim,", ["written-later"]),
        ("a.txt", "Version 2.0, 24 April 2026. Author: Ravi", ["written-later"]),
        ("a.txt", "Issued 05/04/2026", ["written-later"]),
        ("a.eml", "From: a@example.com\nDate: Tue, 17 Mar 2026 09:00:00 +0000\n\nHello", ["written-later"]),
        ("a.txt", "Minutes\nDate: 20 March 2026\nTime: 10:00", ["written-later"]),
        ("a.txt", "Date: 16 March 2026\nEffective date: 1 May 2026\nNext Review Date: 1 May 2028", []),
        ("a.txt", "Date: 04/03/2026", []),
        ("a.txt", "Agenda\nDate: 20 March 2026", []),
        ("a.txt", "The report will be\nissued on 20 March 2026.", []),
        ("a.eml", "From: a@example.com\nDate: Mon, 16 Mar 2026 09:00:00 +0000\n\nDate: 20 March 2026", []),
    ],
)
def test_a_documents_own_date_line_counts_and_its_plans_do_not(make, name, text, expected):
    desk = make({f"files/{name}": text, "dates.csv": f"path,date\n.,2026-03-02\n{name},2026-03-02"})
    assert checks(desk) == expected


def test_requirements_without_sources_are_one_warning_on_published_data(make):
    desk = make(requirements=[requirement(1, FIRST), requirement(2, SECOND)])
    assert audit(desk) == [("no-source", f"assignment QA-01, requirement QA-01-R0{n}") for n in (1, 2)]
    assert checks(replace(desk, folder=None)) == ["no-source?"]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"file": "Absent.txt"}, ["missing-source"]),
        ({"view": "absent"}, ["missing-source"]),
        ({"view": "LIMS.lots"}, ["missing-passage"]),
    ],
)
def test_a_source_must_exist_and_hold_its_passage(make, where, expected):
    assert checks(make(requirements=citing(STUDY, **where))) == expected


def test_a_source_must_not_be_later(make):
    desk = make({"files/2026-04-01.txt": STUDY}, requirements=citing(STUDY, file="2026-04-01.txt"))
    assert checks(desk) == ["later-document", "later-source"]


@pytest.mark.parametrize(
    ("text", "passage"),
    [
        ("The ﬁll was\n\nmanu-\nfactured long-\nterm.", "the fill was manufactured: LONG-TERM"),
        ("Hold at −20 °C, or 2–8 °C; purity ≥ 98.5 %", "Hold at -20°C or 2-8°C, purity >=98.5%"),
        ("“Lot VLM-\n204” had 1,200 vials.", "Lot VLM-204 had 1200 vials"),
        ("装量应不少于标示量。", "不少于标示量"),
    ],
)
def test_typesetting_does_not_hide_a_passage(make, text, passage):
    assert checks(make({"files/Report.txt": text}, requirements=citing(passage))) == []


@pytest.mark.parametrize(
    ("text", "passage"),
    [
        ("limit 0.5 ppm", "limit 0.6 ppm"),
        ("limit 1.5 ppm", "limit 15 ppm"),
        ("limit 1 5 ppm", "limit 15 ppm"),
        ("limit .5 ppm", "limit 5 ppm"),
        ("limit 5.5", "limit 5"),
        ("at -20 C", "at 20 C"),
        ("at -20 C", "20 C"),
        ("is <0.5", "is >0.5"),
        ("is ≤0.5", "is <0.5"),
        ("is <0.5 ppm", "0.5 ppm"),
        ("10⁶ cells", "106 cells"),
        ("it is unstable", "stable"),
        ("some text", "..."),
    ],
)
def test_a_changed_number_sign_or_comparison_is_another_passage(make, text, passage):
    assert checks(make({"files/Report.txt": text}, requirements=citing(passage))) == ["missing-passage"]


def test_a_passage_may_run_over_a_page_break(make):
    pages = [["SOP 14", "The comparative fill study", "Page 1"], ["SOP 14", "has not been started.", "Page 2"]]
    assert checks(make({"files/a.pdf": pdf(*pages)}, requirements=citing(STUDY, file="a.pdf"))) == []


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("files/a.txt", f"Notes\n{FIRST.upper()}", [("leaked-requirement", "a.txt, line 2")]),
        ("files/a.txt", "See qa-01-r02.", [("leaked-requirement", "a.txt, line 1")]),
        ("files/notes_QA-01-R02.txt", "Hello", [("leaked-requirement", "notes_QA-01-R02.txt")]),
        ("records/dms.csv", f'Id,Title\n1,"{SECOND}"', [("leaked-requirement", "view dms, row 1")]),
        ("files/a.txt", REFERENCE, [("leaked-reference", "a.txt")]),
        ("files/Work/Position.md", REFERENCE, [("leaked-reference", "Work/Position.md")]),
        ("files/a.txt", "Hi\n" + REFERENCE.replace("agency", "FDA"), [("leaked-reference", "a.txt, line 2")]),
        ("files/Work/Position.md", REFERENCE.replace("only a hypothesis", "proven"), []),
        ("files/QA-01 answer_key.txt", "Hello", [("grading-file", "QA-01 answer_key.txt")]),
        ("files/verifier/setup.txt", "Hello", [("grading-file", "verifier/setup.txt")]),
        ("files/install_verifier.sh", "true", [("grading-file", "install_verifier.sh")]),
        ("files/Barcode verifier log.txt", "Hello", [("grading-file?", "Barcode verifier log.txt")]),
        ("files/a.json", '{"by": "Benchside"}', [("set-up-word", "a.json, line 1")]),
        ("files/a.txt", "The grader reads this.", [("set-up-word", "a.txt, line 1")]),
        ("files/a.txt", "# canary GUID 1234", [("set-up-word", "a.txt, line 1")]),
        ("files/Price benchmark evaluation.txt", "A central endoscopy grader in Canary Wharf. QA-01-R021.", []),
    ],
)
def test_grading_material_is_found_in_names_files_and_views(make, name, text, expected):
    assert audit(make({name: text})) == expected


def test_a_requirement_may_quote_its_source(make):
    assert audit(make(requirements=[requirement(1, STUDY, STUDY, file="Report.txt")])) == []


@pytest.mark.parametrize(
    ("handoff", "expected"),
    [
        ("Please write up our position.", ["no-deliverable"]),
        ("Please write Position.md.", ["no-deliverable?"]),
        (f"{HANDOFF} Be sure to say the comparative fill study is still outstanding.", ["handoff-gives-away"]),
        (f"{HANDOFF} Mind the 4.75.", ["handoff-gives-away"]),
        (f"{HANDOFF} You will be graded on accuracy.", ["handoff-grading"]),
        (f"{HANDOFF} It concerns lot B-102 and the fill study. Events are graded by CTCAE.", []),
    ],
)
def test_a_hand_off_names_the_deliverable_and_keeps_the_checks_back(make, handoff, expected):
    assert checks(make(handoff=handoff)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Notes that lot B-102 had 4.75 ppm of the impurity with clean reagents.", ["overlap"]),
        (FIRST.replace("B-102", "B-105").replace("4.75", "3.10"), []),
        (SECOND, []),
    ],
)
def test_one_finding_is_not_credited_twice(make, text, expected):
    requirements = [requirement(n, own, STUDY, file="Report.txt") for n, own in enumerate((FIRST, text))]
    assert checks(make(requirements=requirements)) == expected


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (lots("Ready for lock", "Entered"), ["signpost-status"]),
        (lots("Ask Priya about it", "", "Notes"), ["signpost-status"]),
        (lots("Please check", "", "Extra"), ["signpost-status"]),
        (lots("Ready for lock", "Entered") + "\nB-107,1,Frozen\nB-108,1,Signed", ["signpost-status"]),
        ("Site,Town,Beds\n1,Ely,40\n" + lots("Ask Priya", "", "Notes"), ["signpost-status"]),
        (lots("Open", "Closed"), ["signpost-status?"]),
        (lots("Ready for lock", "Entered") + "\nB-107,<0.05,Ready for lock", []),
        (lots("Clean reagent", "", "Notes"), []),
        (lots("DEV-2026-014", "", "Notes"), []),
        (lots("Boston", "Deeside", "Site"), []),
    ],
)
def test_a_status_that_only_cited_rows_carry_is_a_signpost(make, table, expected):
    assert checks(make({"records/lims.lots.csv": table})) == expected


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("name", ["a.xlsx", "a.pdf"])
def test_a_signpost_may_be_spread_over_the_rows_that_several_requirements_cite(make, name):
    rows = [["Reconciliation"], ["Subject", "Status"]]
    rows += [[f"S-{n}", "Ready for lock" if n in (2, 5) else "Entered"] for n in range(1, 8)]
    write = workbook(rows).save if name == "a.xlsx" else lambda path: SimpleDocTemplate(path).build([Table(rows[1:])])
    requirements = [requirement(1, FIRST, "S-2", file=name), requirement(2, SECOND, "S-5", file=name)]
    assert checks(make({f"files/{name}": write}, requirements=requirements)) == ["signpost-status"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{STUDY} (use the study contact block)", ["signpost-aside"]),
        (f"TODO: ask Marta\n{STUDY}", ["signpost-aside"]),
        (f"{STUDY} Check this.", ["signpost-aside"]),
        (f"{STUDY} (use by 2027) (check all that apply) (change control 12)", []),
        (f"{STUDY}\n{'Other matters follow. ' * 20}\nTODO: order paper", []),
    ],
)
def test_an_aside_beside_a_cited_passage_is_a_signpost(make, text, expected):
    assert checks(make({"files/Report.txt": text})) == expected


@pytest.mark.parametrize(("anchor", "expected"), [(0, ["signpost-aside"]), (1, [])])
def test_a_comment_is_a_signpost_only_on_the_cited_paragraph(make, anchor, expected):
    document = docx.Document()
    paragraphs = [document.add_paragraph(text) for text in (STUDY, "The canteen reopens in May.")]
    document.add_comment(paragraphs[anchor].runs, "Really?", author="Marta")
    assert checks(make({"files/a.docx": document.save}, requirements=citing(STUDY, file="a.docx"))) == expected


@pytest.mark.parametrize(("anchor", "expected"), [("B1", ["signpost-aside"]), ("B2", [])])
def test_a_cell_comment_is_a_signpost_only_on_the_cited_row(make, anchor, expected):
    book = workbook([["Fill", "not started"], ["Assay", "done"]])
    book.active[anchor].comment = openpyxl.comments.Comment("Really?", "Marta")
    assert checks(make({"files/a.xlsx": book.save}, requirements=citing("Fill not started", file="a.xlsx"))) == expected


def test_an_annotation_on_the_cited_page_is_a_warning(make):
    def write(path):
        canvas = Canvas(path)
        canvas.drawString(50, 800, STUDY)
        canvas.textAnnotation("Really?")
        canvas.save()

    assert checks(make({"files/a.pdf": write}, requirements=citing(STUDY, file="a.pdf"))) == ["signpost-aside?"]


def test_what_cannot_be_read_is_a_warning(make):
    desk = make({"files/a.docx": "no zip", "files/b.png": "\0", "files/c.png": "\0", "files/scan.pdf": pdf([])})
    places = ["a.docx", "scan.pdf", "b.png, c.png"]
    assert audit(desk, ignore=("stamp", "build-time")) == [("unreadable?", place) for place in places]


@pytest.mark.parametrize(
    ("question", "check"), [("competent professional", "unsupported"), ("other requirements", "split-conclusion")]
)
@pytest.mark.parametrize(("verdict", "mark"), [("fail", ""), ("unknown", "?")])
def test_each_question_to_the_judge_has_its_own_finding(make, question, check, verdict, mark):
    judge = Judge(lambda prompt: verdict if question in prompt else "pass")
    assert audit(make(), judge) == [(check + mark, f"assignment QA-01, requirement QA-01-R0{n}") for n in (1, 2)]


def test_a_judge_that_fails_or_gives_no_verdict_fails_the_audit(make):
    def verdict(prompt):
        if "competent professional" in prompt:
            raise JudgeError("timed out")
        return "perhaps"

    assert checks(make(), Judge(verdict)) == ["unjudged"] * 4


def test_questions_are_asked_side_by_side(make):
    both = threading.Barrier(2, timeout=30)
    assert checks(make(), Judge(lambda prompt: (both.wait(), "pass")[1])) == []


@pytest.mark.parametrize("requirements", [citing(STUDY), [requirement(2, SECOND)]], ids=["cited", "searched"])
def test_the_judge_gets_the_passage_in_context_as_quoted_data_and_nothing_later(make, requirements):
    judge = Judge()
    clutter = {f"files/{n}.txt": f"The study of canteen menu {n} is complete." for n in range(20)}
    later = {"files/2026-04-01.txt": "The comparative fill study gave a result of 1.07 mL."}
    audit_desk(make(clutter | later, requirements=requirements), judge)
    (prompt,) = (prompt for prompt in judge.prompts if "competent professional" in prompt)
    quoted, bare = ("".join(text for text, inside in unquoted(prompt) if inside is side) for side in (True, False))
    assert all(text in quoted and text not in bare for text in (HANDOFF, SECOND, STUDY, "Due date", "Report.txt"))
    assert "2026-03-16" in bare
    assert "1.07" not in prompt
