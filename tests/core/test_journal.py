import pytest

from benchside.core.errors import InputError
from benchside.core.journal import Journal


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
