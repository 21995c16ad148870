"""Office packages written part by part, for features that the Python libraries cannot write."""

import posixpath
import zipfile

_MAIN = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{_MAIN}/officeDocument/2006/relationships"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{name}"'
    for prefix, name in {
        "w": f"{_MAIN}/wordprocessingml/2006/main",
        "a": f"{_MAIN}/drawingml/2006/main",
        "d": f"{_MAIN}/drawingml/2006/diagram",
        "p": f"{_MAIN}/presentationml/2006/main",
        "m": f"{_MAIN}/officeDocument/2006/math",
        "mc": f"{_MAIN}/markup-compatibility/2006",
        "r": RELATIONSHIPS,
    }.items()
)


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_parts(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def replace_in(path, part, old, new):
    parts = parts_of(path)
    assert old.encode() in parts[part]
    return write_parts(path, parts | {part: parts[part].replace(old.encode(), new.encode())})


def link(parts, source, kind, target, content=None):
    """Relates a new part, or an address if there is no content, to `source`. The link's id is its kind."""
    folder, name = posixpath.split(source)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    before = parts.get(listing, f'<Relationships xmlns="{_MAIN}/package/2006/relationships"></Relationships>'.encode())
    where = f'Target="{target}" TargetMode="External"' if content is None else f'Target="/{target}"'
    entry = f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" {where}/></Relationships>'
    parts[listing] = before.replace(b"</Relationships>", entry.encode())
    if content is not None:
        parts[target] = content


def xml(root, content):
    return f"<{root} {NAMESPACES}>{content}</{root}>"


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def write_docx(path, body, **related):
    """Each keyword is a kind of relationship, with a part's name and content."""
    parts = {}
    link(parts, "", "officeDocument", "word/document.xml", xml("w:document", f"<w:body>{body}</w:body>"))
    for kind, part in related.items():
        link(parts, "word/document.xml", kind, *part)
    return write_parts(path, parts)
