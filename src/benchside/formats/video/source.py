"""Opening one local video file, and reading its packets from any point."""

import ctypes
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from benchside.core.errors import InputError

MAX_SIDE = 8192
# These two demuxers open no further file. A playlist or a concat list, whatever its name, is refused unread.
_ONE_FILE = {"format_whitelist": "mov,matroska", "protocol_whitelist": "file", "enable_drefs": "0"}
PIXEL_LIMIT = {"max_pixels": str(MAX_SIDE**2)}
_CONVERT = "Convert it to H.264 in MP4."
_TRIM_EVERY = 16
_openings = count(1)


class Source:
    """A file's first video stream. Its timestamps count `tick`s, and `origin` is that of the first frame shown."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path = path
        self.container = container
        self.stream = self._video_stream()
        rate = self.stream.average_rate or self.stream.guessed_rate
        if not rate or not self.stream.time_base:
            raise self.damaged("it has no frame rate")
        self.rate = float(rate)
        self.tick = float(self.stream.time_base)
        self.origin = self.stream.start_time or 0
        self.check_size(self.stream.width, self.stream.height)
        index = self.stream.index_entries
        if len(index) and index[len(index) - 1].pos + index[len(index) - 1].size > (container.size or 0):
            raise self.truncated()

    def _video_stream(self) -> VideoStream:
        for stream in self.container.streams.video:
            if not stream.disposition & Disposition.attached_pic:
                if stream.codec_context is None:
                    raise InputError(f"{self.path} is in a video codec that cannot be decoded. {_CONVERT}")
                return stream
        raise InputError(f"{self.path} has no video stream. Check that it is the right file.")

    def check_size(self, width: int, height: int) -> None:
        if max(width, height) > MAX_SIDE:
            raise InputError(f"{self.path} is {width}x{height}, over the limit of {MAX_SIDE} a side. Scale it down.")

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.path} is damaged: {cause}. Download or copy it again.")

    def truncated(self) -> InputError:
        return InputError(f"{self.path} is truncated: it ends before its last frame. Download or copy it again.")

    def seconds(self, timestamp: float) -> float:
        return (timestamp - self.origin) * self.tick

    def packets_from(self, timestamp: int) -> Iterator["av.Packet[VideoStream]"]:
        """In decoding order, from a keyframe that is shown no later than `timestamp`, or else from the first."""
        # MP4 is searched by decoding time, so a seek can land on a keyframe that is shown after the time asked for.
        back = 0
        while True:
            self.container.seek(timestamp - back, stream=self.stream)
            packets = (packet for packet in self.container.demux(self.stream) if packet.size)
            first = next(packets, None)
            early = first is not None and first.is_keyframe and first.pts is not None and first.pts <= timestamp
            if early or self.seconds(timestamp - back) < -1:
                return chain([] if first is None else [first], packets)
            back = back * 2 or max(round(0.25 / self.tick), 1)


@contextmanager
def open_video(path: Path) -> Iterator[Source]:
    """An MP4, MOV, Matroska or WebM file. FFmpeg's errors within the block become `InputError`."""
    _trim_heap()
    head = _head(path)
    # Left alone, opening decodes frames to learn what an MP4's index already says. Matroska needs that for its start.
    probe = PIXEL_LIMIT | ({"skip_frame": "all"} if _is_mp4(head) else {})
    try:
        container = av.open(f"file:{path}", options=probe, container_options=_ONE_FILE, metadata_errors="replace")
    except av.FFmpegError:
        raise InputError(f"{path} {_why_unreadable(head)}") from None
    with container:
        try:
            yield Source(path, container)
        except av.FFmpegError as error:
            raise InputError(f"{path} is damaged: {error.strerror}. Download or copy it again.") from None


def _trim_heap() -> None:
    """Each decoder leaves a few hundred bytes behind, and around them glibc would keep 0.2 MB of freed frames."""
    if sys.platform == "linux" and not next(_openings) % _TRIM_EVERY:
        libc = ctypes.CDLL(None)
        if hasattr(libc, "malloc_trim"):
            libc.malloc_trim(0)


def _head(path: Path) -> bytes:
    head = None
    try:
        # Opening a pipe would wait for ever.
        if stat.S_ISREG(path.stat().st_mode):
            with path.open("rb") as file:
                head = file.read(32)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path, or download the video.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    except ValueError:
        raise InputError(f"{str(path)!r} has a character that no file name can have. Correct the path.") from None
    if head is None:
        raise InputError(f"{path} is not a regular file. Give the path of a video.")
    if not head:
        raise InputError(f"{path} is empty. Download or copy it again.")
    return head


def _is_mp4(head: bytes) -> bool:
    return head[4:8] == b"ftyp"


def _why_unreadable(head: bytes) -> str:
    if head.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the video itself. Run `git lfs pull`, or download the video."
    if _is_mp4(head) or head.startswith(b"\x1a\x45\xdf\xa3"):
        return "is truncated or damaged: its index cannot be read. Download or copy it again."
    return f"is not an MP4, MOV, Matroska or WebM video. {_CONVERT}"
