"""Cutting a recording into monitoring questions.

A recording's windows have one length and lie on a grid, so neither their length nor their edges follow the label.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from benchside.benchmarks.lsv.questions import Question, State
from benchside.benchmarks.lsv.recordings import Recording

SHORTEST, LONGEST = 2, 30  # seconds
MAIN_SHARE = 0.6
NEW_SHARE, NEW_SECONDS = 0.25, 1.0


def step_questions(recording: Recording) -> Iterator[Question]:
    """Windows about one step long, in which exactly one step fills `MAIN_SHARE`."""
    for start, end in _grid(recording, 1):
        main = [step for step, seconds in _seen(recording, start, end).items() if seconds >= MAIN_SHARE * (end - start)]
        if len(main) == 1:
            yield _question(recording, start, end, main[0], None)


def advance_questions(recording: Recording) -> Iterator[Question]:
    """Windows about half a step long that clearly show another step, or show the current one throughout.

    A window with a gap and no new step is left out: a step without times may lie in the gap.
    """
    for start, end in _grid(recording, 0.5):
        current, seen = state_before(recording, start)["on"], _seen(recording, start, end)
        if current is None:
            continue
        begun = [span.step for span in recording.spans if start <= span.start < end and span.step != current]
        if new := [step for step in begun if seen[step] >= max(NEW_SECONDS, NEW_SHARE * (end - start))]:
            yield _question(recording, start, end, new[-1], True)
        elif set(seen) == {current} and seen[current] >= end - start - 1e-6:
            yield _question(recording, start, end, current, False)


def state_before(recording: Recording, moment: float) -> State:
    """`tas` is the second at which a step began, and `tds` the seconds since the step before it began."""
    history: list[dict[str, str | int]] = []
    previous = None
    for span in recording.spans:
        if span.start < moment and not (previous and previous.step == span.step):
            since = int(span.start) - int((previous or span).start)
            history.append({"step": span.step, "tas": int(span.start), "tds": since})
            previous = span
    return {"history": history, "on": previous and previous.step, "protocol": list(recording.protocol)}


def _grid(recording: Recording, steps: float) -> Iterator[tuple[int, int]]:
    typical = median(span.end - span.start for span in recording.spans)
    length, last = min(LONGEST, max(SHORTEST, int(steps * typical))), int(recording.duration)
    yield from ((start, start + length) for start in range(0, last - length + 1, length))
    if last > length and 2 * (last % length) >= length:
        yield last - length, last


def _seen(recording: Recording, start: float, end: float) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for span in recording.spans:
        if (overlap := min(end, span.end) - max(start, span.start)) > 0:
            seconds[span.step] += overlap
    return seconds


def _question(recording: Recording, start: int, end: int, target: str, advanced: bool | None) -> Question:
    clips = tuple(replace(clip, start=float(start), end=float(end)) for clip in recording.clips)
    id, state = f"{recording.id}-{start}-{end}", state_before(recording, start)
    return Question(id, clips, recording.source, state, state["on"], target, advanced, tags={"view": recording.view})
