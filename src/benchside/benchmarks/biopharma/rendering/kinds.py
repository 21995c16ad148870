"""A source's bytes, by the kind of file that its name asks for."""

import csv
import hashlib
import io
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import parseaddr
from pathlib import Path, PurePosixPath

from benchside.benchmarks.biopharma.rendering.blocks import Table, read_blocks
from benchside.benchmarks.biopharma.rendering.pdf import render_pdf
from benchside.benchmarks.biopharma.rendering.source import Source, read_source
from benchside.benchmarks.biopharma.rendering.word import render_word
from benchside.benchmarks.biopharma.rendering.workbook import render_workbook
from benchside.core.errors import InputError

# The mimetypes module answers differently from one machine to the next.
_ATTACHABLE = {
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".pdf": "application/pdf",
    ".csv": "text/csv",
}


def render(source: Source, files: Path) -> bytes:
    """`files` is the folder of sources in which an e-mail's attachments are found."""
    match Path(source.path.stem).suffix:
        case ".docx":
            return render_word(source)
        case ".xlsx":
            return render_workbook(source)
        case ".pdf":
            return render_pdf(source)
        case ".csv":
            return _csv(source)
        case ".eml":
            return _mail(source, files)
    raise InputError(f"{source.path}: the name must end in .docx.md, .xlsx.md, .pdf.md, .csv.md or .eml.md.")


def _csv(source: Source) -> bytes:
    blocks = read_blocks(source)
    if len(blocks) != 1 or not isinstance(blocks[0], Table):
        raise InputError(f"{source.path} must hold one pipe table and nothing else.")
    stream = io.StringIO()
    csv.writer(stream).writerows([cell.text for cell in row] for row in blocks[0].rows)
    return stream.getvalue().encode()


def _mail(source: Source, files: Path) -> bytes:
    front = source.front
    if not (front.sender and front.to and front.subject):
        raise InputError(f'{source.path}: an e-mail needs "from", "to" and "subject" in its front matter.')
    token = hashlib.sha256(f"{source.moment}{front.subject}{source.body}".encode()).hexdigest()
    message = EmailMessage(SMTP)
    for name, value in (("From", front.sender), ("To", ", ".join(front.to)), ("Cc", ", ".join(front.cc))):
        if value:
            message[name] = " ".join(value.split())
    message["Subject"] = " ".join(front.subject.split())
    message["Date"] = source.moment
    message["Message-ID"] = f"<{token[:24]}@{parseaddr(front.sender)[1].rpartition('@')[2]}>"
    message.set_content(source.body.strip(), cte="8bit")
    for path in map(PurePosixPath, front.attach):
        if path.suffix not in _ATTACHABLE or not (files / f"{path}.md").is_file():
            raise InputError(f'{source.path}: the attachment "{path}" is no {" or ".join(_ATTACHABLE)} under files/.')
        attached = read_source(files / f"{path}.md")
        # It would otherwise carry a later document past the freeze.
        if attached.front.date > front.date:
            raise InputError(f'{source.path}: the attachment "{path}" is dated after the e-mail. Mend one date.')
        maintype, subtype = _ATTACHABLE[path.suffix].split("/")
        message.add_attachment(render(attached, files), maintype=maintype, subtype=subtype, filename=path.name)
    if front.attach:
        message.set_boundary(f"_{token[24:56]}_")
    return message.as_bytes()
