import pytest

from benchside.core.errors import InputError
from benchside.formats import ctc
from tests.support.ctc import TRACKS


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "res_track.txt").write_bytes(text.encode(encoding))
    return ctc.read_tracks(tmp_path / "res_track.txt", range(3))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        TRACKS,
        TRACKS.replace("\n", "\r\n\r\n").replace(" ", "\t"),
        "L,B,E,P\n" + TRACKS.replace(" ", ", ") + ",,,\n",
        "0;1;2;3\n" + TRACKS.replace(" ", ";"),
        '# tracks\n"3" "2" "2" "1"\n1.0 0.0 1.0 0.0\n2.000000000000000000e+00 2 2 1',
    ],
)
def test_a_track_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == {1: (0, 1, 0), 2: (2, 2, 1), 3: (2, 2, 1)}


def test_a_64_bit_label_is_read_exactly(tmp_path):
    assert list(read(tmp_path, "18446744073709551615 0 0 0")) == [2**64 - 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 0 1 0\n\n2 0 1", "line 3: found 3 value"),
        ("1 0 1.5 0", '"1.5" is not a whole number'),
        ("1 0 1 -1", '"-1" is not a whole number of 0 or more'),
        ("nan 0 1 0", '"nan" is not'),
        ("1 0 1 1e999999999", "is not a whole number"),
        ("0 0 1 0", "label 0 is the background"),
        ("1 0 0 0\n1 2 2 0", "line 2: label 1 is listed twice"),
        ("1 2 1 0", "after it ends"),
        ("1 1 3 0", "the sequence has 0 to 2"),
        ("1 0 1 7", "parent 7, which is not listed"),
        ("1 0 1 0\n2 1 2 1", "must end before its child begins"),
        ("1 0 1 1", "must end before its child begins"),
    ],
)
def test_an_invalid_track_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_track_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(ctc.MAX_TRACK_BYTES + 1)
    with pytest.raises(InputError, match="limit of 32 MiB"):
        ctc.read_tracks(tmp_path / "big.txt", range(3))
