"""Small videos whose frames carry their own number, and a plain reader to compare with."""

from fractions import Fraction

import av
import numpy as np

WIDTH, HEIGHT, BITS = 96, 64, 12
_TEXTURE = np.random.default_rng(0).integers(60, 190, (8, 12, 3), np.uint8).repeat(8, 0).repeat(8, 1)


def numbered_frame(number):
    """The number in binary as bars across the top quarter, over a texture that moves."""
    pixels = np.roll(_TEXTURE, number, axis=1)
    pixels[: HEIGHT // 4] = (255 * (number >> np.arange(BITS) & 1)).repeat(WIDTH // BITS)[None, :, None]
    return pixels


def number_of(pixels):
    """The number in an upright frame of any size."""
    height, width, _ = pixels.shape
    return sum(int(pixels[height // 8, int((bit + 0.5) * width / BITS), 1] > 127) << bit for bit in range(BITS))


def numbered_video(
    path, count=150, rate=30, codec="libx264", options=None, *, ticks=None, muxer=None, prepare=None, sound=0
):
    """`ticks` are the frames' times in units of 1/`rate`; an MP4's edit list hides those below 0.

    `prepare` is called with the stream before anything is written. `sound` is the length of an audio track in seconds.
    """
    with av.open(f"file:{path}", "w", container_options=muxer or {}) as container:
        stream = container.add_stream(codec, rate, {"g": "20", **(options or {})})
        stream.width, stream.height, stream.pix_fmt, stream.thread_count = WIDTH, HEIGHT, "yuv420p", 1
        if prepare:
            prepare(stream)
        if sound:
            add_silence(container, sound)
        for number, tick in enumerate(range(count) if ticks is None else ticks):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number), "rgb24")
            frame.pts, frame.time_base = tick, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def add_silence(container, seconds):
    stream = container.add_stream("aac", 8000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    container.mux(stream.encode(frame) + stream.encode(None))


def every_frame(file):
    """Every frame as RGB, decoded in order from the start with nothing skipped."""
    with av.open(file) as container:
        frames = container.decode(video=0)
        return np.stack([frame.to_ndarray(format="rgb24", interpolation="BICUBIC", threads=1) for frame in frames])
