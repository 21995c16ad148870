"""The table in docs/limits.md is true, and a small file that claims to be huge is refused on its claim."""

import re
import struct
import zlib
from importlib import import_module
from pathlib import Path

import pytest

from benchside.benchmarks.bioimage.previews import preview
from benchside.core.errors import InputError
from benchside.formats.images import read_image, read_labels

PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
UNITS = {"": 1, " KiB": 2**10, " MiB": 2**20, " GiB": 2**30}


def test_every_documented_limit_is_the_one_in_the_code():
    rows = re.findall(r"^\|[^|]+\|([^|]+)\| `([\w.]+)\.(\w+)` \|$", PAGE, re.MULTILINE)
    assert len(rows) == len(re.findall(r"^\| [^*]", PAGE, re.MULTILINE)) - 1
    for stated, module, name in rows:
        numbers = [int(n.replace(",", "")) * UNITS[unit] for n, unit in re.findall(r"(\d[\d,]*)( [KMG]iB)?", stated)]
        limit = getattr(import_module(f"benchside.{module}"), name)
        assert numbers == (list(limit) if isinstance(limit, tuple) else [getattr(limit, "most", limit)]), name


@pytest.mark.parametrize("read", [read_image, read_labels, lambda path: preview(path, labels=False)])
def test_a_png_of_a_million_pixels_a_side_is_refused_undecoded(tmp_path, read):
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", 10**6, 10**6, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(b"\0"), b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    with pytest.raises(InputError, match=r"a\.png declares 1000000 × 1000000 .* 1 GiB"):
        read(tmp_path / "a.png")
