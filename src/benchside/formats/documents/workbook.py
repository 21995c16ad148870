"""Excel workbooks."""

import io

import openpyxl

from benchside.formats.documents.draft import Draft


def read(data: bytes, draft: Draft) -> None:
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True):
        for number, row in enumerate(sheet.values, 1):
            cells = ["" if value is None else str(value) for value in row]
            table = f"sheet {sheet.title}"
            draft.add(f"{table}, row {number}", " | ".join(cells), "\t".join(cells), table, cells)
