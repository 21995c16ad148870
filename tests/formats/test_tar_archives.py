import gzip
import io
import random
import tarfile

import pytest

from benchside.core.errors import InputError
from benchside.formats import archives
from benchside.formats.archives import read_tar

CONTENT = random.Random(0).randbytes(3 * 2**20)


def header(name, size=0, **fields):
    member = tarfile.TarInfo(name)
    member.size = size
    for field, value in fields.items():
        setattr(member, field, value)
    return member


@pytest.fixture(scope="module")
def sound():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=0, pax_headers={"comment": "commit"}) as archive:
        archive.addfile(header("top/skipped", len(CONTENT)), io.BytesIO(CONTENT))
        archive.addfile(header("top/link", type=tarfile.SYMTYPE, linkname="skipped"))
        archive.addfile(header("./top/large", len(CONTENT)), io.BytesIO(CONTENT))
    return stream.getvalue()


def read(tmp_path, content):
    (tmp_path / "a.tar.gz").write_bytes(content)
    return read_tar(tmp_path / "a.tar.gz", {"top/large": "large", "top/link": "link"}.get)


def test_only_the_chosen_regular_files_are_read(tmp_path, sound):
    assert read(tmp_path, sound) == {"large": CONTENT}


@pytest.mark.parametrize("length", [0, 1, 20, 2**20, 5 * 2**20])
def test_a_cut_archive_is_to_be_deleted(tmp_path, sound, length):
    with pytest.raises(InputError, match=r"a\.tar\.gz is not a sound .* Delete it"):
        read(tmp_path, sound[:length])


@pytest.mark.parametrize(
    "member",
    [header("top/large", 2**29), header("top/skipped", 2**32), header("pax", 2**32, type=tarfile.XHDTYPE)],
    ids=["chosen", "skipped", "header"],
)
def test_a_huge_member_is_refused_before_it_is_read(tmp_path, member):
    with pytest.raises(InputError, match="limit"):
        read(tmp_path, gzip.compress(member.tobuf() + bytes(4 * 2**20)))


def test_too_many_members_are_refused(tmp_path, sound, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path, sound)
