import stat
import zipfile

import pytest

from benchside.benchmarks.bixbench.data import unpack_capsule
from benchside.core.errors import InputError


def make(tmp_path, *members):
    with zipfile.ZipFile(tmp_path / "capsule.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for member in members:
            archive.writestr(member, "content")
    return tmp_path / "capsule.zip"


def test_a_capsule_is_unpacked_once_and_without_any_notebook(tmp_path, empty_cache):
    data = ["top/CapsuleData-1/a b.csv", "top/CapsuleData-1/sub/inner.zip"]
    notebooks = ["top/CapsuleData-1/sub/x.IPYNB", "top/CapsuleNotebook-1/out.html", "top/run.ipynb", "top/README"]
    archive = make(tmp_path, *data, *notebooks)
    folder = unpack_capsule(archive)
    assert {str(path.relative_to(folder)) for path in folder.rglob("*")} == {"a b.csv", "sub", "sub/inner.zip"}
    first = (folder / "a b.csv").stat()
    assert (unpack_capsule(archive) / "a b.csv").stat().st_ctime_ns == first.st_ctime_ns


def link():
    info = zipfile.ZipInfo("CapsuleData-1/link")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ("CapsuleData-1/../../../escaped", "leads outside"),
        ("CapsuleData-1\\..\\..\\escaped", "leads outside"),
        ("/CapsuleData-1/escaped", "leads outside"),
        (link(), "a link or special file"),
        ("other/file", "no data files"),
    ],
)
def test_a_harmful_or_empty_capsule_is_refused_and_leaves_nothing(tmp_path, empty_cache, member, message):
    with pytest.raises(InputError, match=message):
        unpack_capsule(make(tmp_path, member))
    assert [path.name for path in tmp_path.rglob("*")] == ["capsule.zip"]


def test_a_capsule_that_would_grow_without_end_or_is_torn_is_refused(tmp_path, empty_cache):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w") as archive:
        archive.writestr("CapsuleData-1/zeros", "0")
        archive.filelist[0].file_size = 2**31 - 2
    with pytest.raises(InputError, match="past the limit"):
        unpack_capsule(tmp_path / "bomb.zip")
    torn = make(tmp_path, "CapsuleData-1/a")
    torn.write_bytes(torn.read_bytes()[:-10])
    with pytest.raises(InputError, match="not a sound zip"):
        unpack_capsule(torn)
