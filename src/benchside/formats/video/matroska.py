"""Noticing lost frames in Matroska and WebM, which unlike MP4 have no list of the frames that should be there."""

from benchside.formats.video.source import Source

# More than the headers of a cluster and a block take up.
_MAX_BYTES_BETWEEN_PACKETS = 128


def is_matroska(source: Source) -> bool:
    return "matroska" in source.container.format.name


def check_not_cut(source: Source, final: int) -> None:
    """Some stream must last as long as the header says. `final` is the timestamp of the last frame found."""
    container = source.container
    reached = final * source.tick
    container.seek(final, stream=source.stream)
    for packet in container.demux():
        if packet.pts is not None:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
    if reached < (container.duration or 0) / 1e6 - max(2 / source.rate, 0.1):
        raise source.truncated()


def check_nothing_skipped(source: Source, first: int, last: int) -> None:
    """FFmpeg steps over damage in silence. That looks like a variable frame rate, but for the bytes left unread."""
    source.container.seek(first, stream=source.stream)
    read_to = None
    for packet in source.container.demux():
        if packet.pos is None:
            continue
        if read_to is not None and packet.pos > read_to + _MAX_BYTES_BETWEEN_PACKETS:
            raise source.damaged(f"the frames at byte {read_to} cannot be read")
        # Packets of sound can share a block, and so a position.
        read_to = max(read_to or 0, packet.pos) + packet.size
        if packet.stream_index == source.stream.index and packet.pts == last:
            return
