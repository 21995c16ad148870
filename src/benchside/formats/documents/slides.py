"""PowerPoint presentations."""

from benchside.formats.documents.draft import Draft
from benchside.formats.documents.package import Package


def read(data: bytes, draft: Draft) -> None:
    package = Package(data, draft, "presentation")
    for number, slide in enumerate(package.each(package.main, "slide"), 1):
        for paragraph in slide.iter("p"):
            draft.add(f"slide {number}", "".join(t.text or "" for t in paragraph.iter("t")))
    package.list_unread()
