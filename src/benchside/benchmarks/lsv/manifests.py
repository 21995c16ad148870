"""Monitoring questions from a manifest's rows. Their real keys are unknown, so nothing is guessed."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchside.benchmarks.lsv import fields
from benchside.benchmarks.lsv.data import clip_file
from benchside.benchmarks.lsv.fields import NOTHING, Record
from benchside.benchmarks.lsv.parsing import plain_step
from benchside.benchmarks.lsv.questions import Question, State, current_step, is_state, state_in, step_ids
from benchside.core.errors import InputError
from benchside.core.trials import Clip
from benchside.formats.cells import nested
from benchside.formats.tables import Row, column_name, read_table

OTHER_ROUTES = (
    "Or use --route clips to build the task from the clip table, or --route loader to run the dataset's own code."
)
_SHORTEST_TELLING_ID = 8


def manifest_rows(path: Path, mapped: Mapping[str, str]) -> Sequence[Row]:
    """The file's records, or those of the one list of objects that a single top-level object holds."""
    rows = read_table(path, header_words=("eval_id", column_name(mapped.get("eval_id", "eval_id")))).rows
    top = Record(rows[0], mapped)
    if len(rows) > 1 or top.get("eval_id") is not None or top.get("video_path") is not None:
        return rows
    values = [top.get("rows")] if "rows" in mapped else top.row.cells.values()
    lists = [value for value in values if isinstance(value, list) and value and all(type(v) is dict for v in value)]
    if len(lists) != 1:
        raise InputError(f"{path}: no list of examples. {top.keys()} Name it with --field rows=KEY. {OTHER_ROUTES}")
    return as_rows(str(path), lists[0])


def as_rows(source: str, examples: Sequence[Mapping[str, object]]) -> list[Row]:
    return [
        Row(f"{source}, record {number}", {column_name(key): value for key, value in example.items()})
        for number, example in enumerate(examples, 1)
    ]


def read_questions(
    rows: Sequence[Row], mapped: Mapping[str, str], *, advance: bool, root: Path | None = None
) -> list[Question]:
    """With `root`, the rows came from the dataset's loader, which may have put that folder before each path."""
    names = [name for name in fields.MANIFEST if name != "rows" and (advance or name != "advanced")]
    questions = []
    for record in fields.records(rows, mapped, names):
        try:
            questions.append(_question(record, advance, root))
        except InputError as error:
            keys = "" if record.keys() in str(error) else f" {record.keys()} Map them with --field OURS=KEY."
            routes = "Or use --route manifest or --route clips." if root else OTHER_ROUTES
            raise InputError(f"{record.row.place}: {error}{keys} {routes}") from None
    return questions


def _question(record: Record, advance: bool, root: Path | None) -> Question:
    id, clips, prompt = record.text("eval_id"), _clips(record, root), _prompt(record)
    state: State | None = given if is_state(given := nested(record.get("state"))) else state_in(prompt or "")
    if prompt is None and state is None:
        record.need("prompt")
    current = plain_step(record.text_or("current_step_id"), step_ids(state)) or current_step(state)
    stated = advance and record.get("advanced") is not None
    target = record.text_or("target_step_id") or None if stated else record.text("target_step_id")
    target = target and plain_step(target, step_ids(state))
    if advance and not stated and current is None and state is None:
        raise InputError(
            "the prompt holds no state, so whether the step advanced cannot be told. Name the label with "
            "--field advanced=KEY, or the step before the window with --field current_step_id=KEY."
        )
    if not stated and step_ids(state) and target not in step_ids(state):
        raise InputError(
            f'the target "{str(target)[:60]}" is not a step of the protocol ({", ".join(step_ids(state))}).'
        )
    if not advance and not step_ids(state) and not str(target)[0].isdigit():
        raise InputError(f'the target "{str(target)[:60]}" is not a step number, and no state lists the steps.')
    advanced = fields.as_flag(record.get("advanced"), "advanced") if stated else target != current
    recording = record.text_or("source_video_id", clips[0].file)
    return _without_names(Question(id, clips, recording, state, current, target, advanced if advance else None, prompt))


def _prompt(record: Record) -> str | None:
    if (prompt := record.get("prompt")) is None:
        return None
    parts = [part for part in (record.get("system"), prompt) if part is not None]
    if not all(isinstance(part, str) for part in parts):
        raise InputError("the prompt is not text. Name its text, as in --field prompt=messages.0.content.")
    return "\n\n".join(parts)


def _clips(record: Record, root: Path | None) -> tuple[Clip, ...]:
    window = []
    for name in ("start", "end"):
        seconds = record.number(name if name in record.fields or record.get(name) is not None else f"video_{name}")
        if seconds is None and record.fields.get(name) != NOTHING:
            raise InputError(
                f'no "{record.fields.get(name, name)}" for the window, and the videos are whole recordings. '
                "Name its seconds with --field start=KEY --field end=KEY, or if the files are already cut, pass "
                "--field start=none --field end=none."
            )
        window.append(seconds)
    start, end = window
    if end is not None and end <= (start or 0):
        raise InputError(f"the window ends at {end:g} s, which is not after its start.")
    paths = given if isinstance(given := record.need("video_path"), list) and given else [given]
    if root:
        paths = [path.removeprefix(f"{root}/") if isinstance(path, str) else path for path in paths]
    views = [f"view {number}" if len(paths) > 1 else None for number in range(1, len(paths) + 1)]
    return tuple(Clip(clip_file(path), start, end, view) for path, view in zip(paths, views, strict=True))


def _without_names(question: Question) -> Question:
    names = [name for clip in question.clips for name in (clip.file, posixpath.basename(clip.file))]
    names += [question.id] if len(question.id) >= _SHORTEST_TELLING_ID else []
    if not question.prompt or not any(name in question.prompt for name in names):
        return question
    prompt, count = re.subn(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", "[withheld]", question.prompt)
    return replace(question, prompt=prompt, flags=("id or file name withheld from the prompt",)) if count else question
