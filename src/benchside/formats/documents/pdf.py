"""PDF pages, annotations, form values and attached files."""

import io
import logging
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError

from benchside.core.errors import InputError
from benchside.formats.documents.draft import Draft
from benchside.formats.documents.limits import CHARACTERS, MEMBERS, OPERATIONS, PAGE_SIZE, PAGES, UNPACKED, join

# pypdf logs each repair that it makes, and with no handler that goes to the terminal.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_ENCRYPTED = "it is encrypted. Save it without a password."
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": "\ufffd", "\x7f": "•"})


def read(data: bytes, draft: Draft) -> None:
    try:
        reader = PdfReader(io.BytesIO(data))
    except DependencyError:  # AES, which pypdf tries at once with an empty password
        raise InputError(_ENCRYPTED) from None
    if reader.is_encrypted:
        raise InputError(_ENCRYPTED)
    draft.budget.spend(PAGES, len(reader.pages))
    for number, page in enumerate(reader.pages, 1):
        place = f"page {number}"
        draft.add(place, f"[{place}]", "")
        _Page(page, place, draft).read()
        for annotation in _entry(page, "/Annots") or ():
            _annotation(annotation.get_object(), place, draft)
    for name, field in (reader.get_fields() or {}).items():
        value = _entry(field, "/V")
        if field.get("/FT") == "/Sig":
            draft.placeholder("form", "signature field", name)
        elif value is not None:
            shown = join(", ", map(_string, value if isinstance(value, list) else [value]))
            draft.note("form", f"form field {name}", shown.removeprefix("/") if field.get("/FT") == "/Btn" else shown)
    if _entry(reader.root_object, "/AcroForm", "/XFA"):
        draft.placeholder("form", "XFA form")
    for attachment in reader.attachment_list:
        content = attachment.content
        draft.budget.spend(MEMBERS, 1)
        draft.budget.spend(UNPACKED, len(content))
        name = attachment.name
        draft.include("attachments", f"attachment {name}", content, PurePosixPath(name).suffix.lower())


def _entry(holder: Any, *keys: str) -> Any:
    for key in keys:
        if not isinstance(holder, dict) or key not in holder:
            return None
        holder = holder[key]  # unlike `get`, this follows indirect references
    return holder if isinstance(holder, dict | list | str | bytes | int | float) else None


def _string(value: Any) -> str:
    value = value.get_data() if hasattr(value, "get_data") else value
    return value.decode("cp1252", "replace") if isinstance(value, bytes) else "" if value is None else str(value)


def _annotation(annotation: Any, place: str, draft: Draft) -> None:
    kind = _string(_entry(annotation, "/Subtype")).removeprefix("/")
    text = _string(_entry(annotation, "/Contents") or _entry(annotation, "/RC"))
    if target := _entry(annotation, "/A", "/URI"):
        draft.add(place, f"[link to {_string(target)}]", "")
    if kind in ("", "Widget", "Popup", "Link"):
        return
    author = _string(_entry(annotation, "/T"))
    label = f"{kind} annotation" + (f" by {author}" if author else "")
    draft.note(place, label, text)
    if not text.strip() or kind == "FileAttachment":
        draft.placeholder(place, label)


class _Page:
    def __init__(self, page: PageObject, place: str, draft: Draft) -> None:
        self.page, self.place, self.draft = page, place, draft
        self.pieces: list[tuple[str, float, float]] = []
        self.length = self.pictures = 0
        self.picture_names = set(self._picture_names(page, set()))

    def read(self) -> None:
        if (contents := self.page.get_contents()) is not None:
            self._count_stream(contents)
        text = self.page.extract_text(visitor_operand_before=self._on_operation, visitor_text=self._on_text)
        # pypdf swallows errors that are raised within a form, those for limits included.
        self.draft.budget.spend(OPERATIONS, 0)
        CHARACTERS.check(self.length)
        if "".join(piece for piece, _, _ in self.pieces) == text:
            text = self._with_rows_joined()
        lines = [line.strip() for line in text.translate(_LIGATURES).splitlines() if line.strip()]
        for number, line in enumerate(lines, 1):
            self.draft.add(f"{self.place}, line {number}", line)
        if not lines:
            self.draft.placeholder(self.place, "page with no text (scanned, drawn or blank)")
        elif self.pictures:
            self.draft.placeholder(self.place, "picture" if self.pictures == 1 else f"{self.pictures} pictures")

    def _count_stream(self, stream: Any) -> None:
        size = len(stream.get_data())
        PAGE_SIZE.check(size)
        self.draft.budget.spend(UNPACKED, size)

    def _picture_names(self, holder: Any, seen: set[int]) -> Iterator[str]:
        objects = _entry(holder, "/Resources", "/XObject") or {}
        for name in objects:
            inner = _entry(objects, name)
            if _entry(inner, "/Subtype") == "/Image":
                yield name
            elif _entry(inner, "/Subtype") == "/Form" and id(inner) not in seen:
                seen.add(id(inner))
                self._count_stream(inner)
                yield from self._picture_names(inner, seen)

    def _on_operation(self, operator: bytes, operands: Sequence[Any], *_: object) -> None:
        self.draft.budget.spend(OPERATIONS, 1)
        self.pictures += operator == b"INLINE IMAGE" or (operator == b"Do" and operands[0] in self.picture_names)

    def _on_text(self, text: str, outer: Sequence[float], inner: Sequence[float], *_: object) -> None:
        self.length += len(text)
        CHARACTERS.check(self.length)
        x = inner[4] * outer[0] + inner[5] * outer[2] + outer[4]
        y = inner[4] * outer[1] + inner[5] * outer[3] + outer[5]
        self.pieces.append((text, x, y))

    def _with_rows_joined(self) -> str:
        """pypdf often ends a line after each cell of a table."""
        joined: list[str] = []
        last, gap = None, ""
        for text, x, y in self.pieces:
            if not text.strip():
                gap += text
                continue
            gap += text[: len(text) - len(text.lstrip())]
            beside = last is not None and abs(y - last[1]) < 1 and x > last[0]
            joined += ["\t" if beside and "\n" in gap else gap, text.strip()]
            last, gap = (x, y), text[len(text.rstrip()) :]
        return "".join(joined)
