"""Word documents."""

from benchside.formats.documents.draft import Draft
from benchside.formats.documents.package import Package


def read(data: bytes, draft: Draft) -> None:
    package = Package(data, draft, "document")
    tables = 0
    for number, item in enumerate(package.root.iterfind("body/*"), 1):
        if item.tag != "tbl":
            draft.add(f"paragraph {number}", "".join(t.text or "" for t in item.iter("t")))
            continue
        tables += 1
        for index, row in enumerate(item.iterfind("tr"), 1):
            cells = ["".join(t.text or "" for t in cell.iter("t")) for cell in row.iterfind("tc")]
            draft.add(f"table {tables}, row {index}", " | ".join(cells), "\t".join(cells), f"table {tables}", cells)
    package.list_unread()
