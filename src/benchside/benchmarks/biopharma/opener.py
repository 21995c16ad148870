"""Runs inside the grading sandbox: reads the deliverable there, and writes what it found to `result.json`."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from benchside.core.errors import InputError
from benchside.formats.documents.model import Document
from benchside.formats.documents.reading import read_document, same_content

CALCULATION_SECONDS = 90
NO_VALUE = "⟦no stored value⟧"


def _calculated(path: Path, document: Document) -> Document:
    """With the rows of formulas that have no stored value as LibreOffice computes them, where it is installed."""
    with suppress(OSError, subprocess.SubprocessError, InputError):
        command = [shutil.which("soffice") or "soffice", "--headless", "--convert-to", "xlsx", "--outdir", "calculated"]
        subprocess.run([*command, path], capture_output=True, timeout=CALCULATION_SECONDS, check=True)
        rows = {block.place: block for block in read_document(Path("calculated", path.name)).blocks if block.table}
        blocks = [rows.get(block.place, block) if NO_VALUE in block.text else block for block in document.blocks]
        return replace(document, blocks=blocks, uncomputed=sum(block.text.count(NO_VALUE) for block in blocks))
    return document


def _read(path: Path, original: Path | None) -> dict[str, object]:
    try:
        document = read_document(path)
    except (InputError, MemoryError) as error:
        return {"problem": str(error) or "It takes too much memory to read."}
    with suppress(InputError):
        if original and same_content(document, read_document(original)):
            return {"unchanged": True}
    if not any(block.plain.strip() for block in document.blocks) and not document.uncomputed:
        return {"problem": "It holds no text."}
    if document.uncomputed and path.suffix.lower() == ".xlsx":
        document = _calculated(path, document)
    omitted = [*document.omitted, *[f"the values of {document.uncomputed} formulas"] * bool(document.uncomputed)]
    return {"text": document.text, "omitted": omitted}


if __name__ == "__main__":
    found = _read(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
    Path("result.json").write_text(json.dumps(found), encoding="ascii")
