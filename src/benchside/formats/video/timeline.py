"""Choosing a window's frames from the packets' timestamps, before anything is decoded."""

import math
import sys
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from benchside.core.errors import InputError
from benchside.formats.video.matroska import check_not_cut, check_nothing_skipped, is_matroska
from benchside.formats.video.sampling import Sampling, frame_count, positions, spread, window
from benchside.formats.video.source import Source

# Annotations round their times, so a window may end this many seconds after the video does.
MAX_OVERRUN = 1.0
_LATEST = 10**8
# A camera's clock wavers, and an odd last frame skews the average rate. Within both of these, a rate counts as steady.
_MAX_DRIFT_FRAMES = 1.5
_MAX_DRIFT_SECONDS = 0.1
# H.264 and HEVC hold back at most this many frames, so after more than that past a window, none is inside it.
_MAX_REORDERING = 16


class Entry(NamedTuple):
    """A packet. One that an edit list cuts out is not `shown`, though others may need it decoded."""

    timestamp: int
    duration: int
    keyframe: bool
    shown: bool


@dataclass(frozen=True)
class Selection:
    """`timestamps` name the chosen frames. `entries` are the packets around them, in decoding order."""

    entries: list[Entry]
    timestamps: list[int]
    times: list[float]
    rate: float
    capped: bool


def select(source: Source, start: float | None, end: float | None, sampling: Sampling) -> Selection:
    """By frame number where the frames keep to the average rate. Elsewhere, what is on screen at even intervals."""
    begin = start or 0.0
    if not 0 <= begin < _LATEST or not (end is None or begin < end < _LATEST):
        raise InputError(
            f"{source.path}: {_describe(begin, end)} is not valid. Give a start of 0 or more, and a later end."
        )
    entries, length = _scan(source, begin, end)
    if length is not None and (begin >= length or (end or 0) > length + MAX_OVERRUN):
        raise InputError(
            f"{source.path} is {length:.2f} s long, so {_describe(begin, end)} lies outside it. "
            "Check that the times are in seconds from the start of this file."
        )
    rate = source.rate
    shown = sorted(entry.timestamp for entry in entries if entry.shown)
    # At a steady rate, every one of these is the number of the first frame in `shown`.
    offsets = [source.seconds(timestamp) * rate - place for place, timestamp in enumerate(shown)]
    first = 0 if shown[0] == source.origin else round(median(offsets))
    drift = min(_MAX_DRIFT_FRAMES, _MAX_DRIFT_SECONDS * rate)
    if length is None:
        total = sys.maxsize
    else:
        total = first + len(shown) if abs(length * rate - first - len(shown)) < drift else max(round(length * rate), 1)
    frames = window(start, end, rate, total)
    count = frame_count(len(frames), rate, sampling.fps, sampling.max_frames)
    inside = offsets[max(frames.start - first, 0) : max(frames.stop - first, 0)]
    if len(inside) == len(frames) and all(abs(offset - first) < drift for offset in inside):
        numbers = positions(frames, count)
        moments = [number / rate for number in numbers]
        timestamps = [shown[number - first] for number in numbers]
    else:
        if is_matroska(source):
            check_nothing_skipped(source, entries[0].timestamp, entries[-1].timestamp)
        moments = [max(point / rate, begin) for point in spread(frames, count)]
        # A frame that begins at the very moment is on screen, though Matroska rounds its time to a millisecond.
        begins = [source.seconds(timestamp) - 0.0005 for timestamp in shown]
        timestamps = [shown[max(bisect_right(begins, moment) - 1, 0)] for moment in moments]
    _check_distinct(source, [timestamp for timestamp in shown if timestamps[0] <= timestamp <= timestamps[-1]])
    return Selection(
        entries,
        timestamps,
        times=[max(moment - begin, 0.0) for moment in moments],
        rate=count / len(frames) * rate,
        capped=count < frame_count(len(frames), rate, sampling.fps),
    )


def _describe(start: float, end: float | None) -> str:
    return f"the window from {start:g} s to " + ("the end" if end is None else f"{end:g} s")


def _check_distinct(source: Source, timestamps: list[int]) -> None:
    for one, other in pairwise(timestamps):
        if one == other:
            raise InputError(
                f"{source.path} has two frames at {source.seconds(one):.2f} s, as happens where pieces were joined "
                "without re-encoding. Re-encode it."
            )


def _scan(source: Source, start: float, end: float | None) -> tuple[list[Entry], float | None]:
    """The packets that cover the window and, if they are the last, the video's length in seconds."""
    margin = 1 / source.rate
    first = source.origin + math.floor(max(start - margin, 0) / source.tick)
    last = math.inf if end is None else source.origin + (end + margin) / source.tick
    if listed := _listed(source, first, last):
        return listed, None
    entries = []
    beyond = 0
    for packet in source.packets_from(first):
        if packet.pts is None or packet.is_corrupt:
            raise source.damaged("a frame is incomplete")
        entries.append(Entry(packet.pts, packet.duration or 0, packet.is_keyframe, not packet.is_discard))
        beyond += packet.pts > last and not packet.is_discard
        if beyond > _MAX_REORDERING:
            return entries, None
    final = max((entry for entry in entries if entry.shown), default=None)
    if final is None:
        raise source.damaged("no frame can be read")
    length = source.seconds(final.timestamp) + (final.duration * source.tick or margin)
    if is_matroska(source):
        check_not_cut(source, final.timestamp)
    return entries, length


def _listed(source: Source, first: int, last: float) -> list[Entry] | None:
    """The same from an MP4's index, which saves reading the window twice. It has no times for reordered frames."""
    index = source.stream.index_entries
    if source.stream.codec_context.has_b_frames or not 0 < len(index) == source.stream.frames:
        return None
    if index[0].timestamp != source.origin or index[len(index) - 1].timestamp <= last:
        return None
    begin, stop = index.search_timestamp(first), index.search_timestamp(math.floor(last), any_frame=True) + 2
    listed = index[max(begin, 0) : stop]
    return [Entry(entry.timestamp, 0, entry.is_keyframe, not entry.is_discard) for entry in listed]
