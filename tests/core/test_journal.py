from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchside.core.errors import InputError
from benchside.core.journal import Bookmark, Journal, to_json


def append(path, *rows):
    journal = Journal(path)
    journal.open()
    for row in rows:
        journal.append(row)
    journal.close()


def test_a_journal_cut_at_any_byte_keeps_its_whole_rows_and_takes_more(tmp_path):
    path = tmp_path / "j.jsonl"
    append(path, {"n": 1}, {"n": "two"})
    whole = path.read_bytes()
    first = whole.index(b"}") + 1
    for cut in range(len(whole) + 1):
        path.write_bytes(whole[:cut])
        kept = [{"n": 1}, {"n": "two"}][: (cut >= first) + (cut >= len(whole) - 1)]
        assert list(Journal(path)) == kept
        append(path, {"n": 3})
        assert list(Journal(path)) == [*kept, {"n": 3}]


def test_damage_in_the_middle_is_named_and_left_alone(tmp_path):
    path = tmp_path / "j.jsonl"
    path.write_text('{"n": 1}\n{"n": \n{"n": 3}\n')
    append(path)
    with pytest.raises(InputError, match="line 2"):
        list(Journal(path))
    assert path.read_text() == '{"n": 1}\n{"n": \n{"n": 3}\n'


def test_any_text_comes_back_unchanged(tmp_path):
    row = {"text": "µ\u2028\ud83d\r\n\x00"}
    append(tmp_path / "j.jsonl", row)
    assert list(Journal(tmp_path / "j.jsonl")) == [row]


@pytest.mark.parametrize("cut", [0, 1, 2, 5_000, 99_000])
def test_a_long_last_row_is_kept_whole_or_dropped_whole(tmp_path, cut):
    path, long = tmp_path / "j.jsonl", {"text": "x" * 100_000}
    append(path, {"n": 1}, long)
    path.write_bytes(path.read_bytes()[: -cut or None] + b"\n" * 5_000 * (cut == 0))
    append(path, {"n": 3})
    assert list(Journal(path)) == [{"n": 1}, *[long] * (cut < 2), {"n": 3}]


def test_a_bookmark_gives_each_row_once_and_keeps_the_line_numbers(tmp_path):
    path, mark = tmp_path / "j.jsonl", Bookmark()
    path.write_text('{"n": 1}\n\n{"n": 2}\n{"n"')
    assert list(Journal(path).rows_after(mark)) == [{"n": 1}, {"n": 2}]
    append(path, {"n": 3})
    assert list(Journal(path).rows_after(mark)) == [{"n": 3}]
    path.write_text(path.read_text() + "damage\n{}\n")
    with pytest.raises(InputError, match="line 5"):
        list(Journal(path).rows_after(mark))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers() | st.text()))
def test_the_parser_for_long_journals_gives_back_exactly_what_was_written(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("long") / "j.jsonl"
    rows = [{"values": [*values, 10**30, 5e-324]}, {"text": "half an emoji: \ud83d"}]
    path.write_text("".join(to_json(row) + "\n" for row in rows) + '{"torn": "')
    with patch("benchside.core.journal.LONG_JOURNAL", 0):
        assert repr(list(Journal(path))) == repr(rows)
