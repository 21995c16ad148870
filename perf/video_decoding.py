"""Taking frames from a 30 s window, opening included, side by side with decord 0.6.0.

The footage is a textured scene that pans, with moving objects and sensor noise. Ten seconds of it are encoded once and
repeated, and the files (0.6 GB) are kept in the system's temporary folder. Each figure is the best of several calls,
imports aside. The two readers take turns, so that a busy machine slows both.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from measure import measure
from PIL import Image

from benchside.formats.video.sampling import positions, window

CACHE = Path(tempfile.gettempdir(), "benchside-perf-video")
RATE, SEGMENT = 30, 300
# From a whole second, all 16 frames would be keyframes. From here they lie about midway between two.
START, END = 4.55, 34.58
ROUNDS = 2
# Codec, width, height, bits a second, frames from one keyframe to the next. Cameras write about one keyframe a
# second; 250 and 12 are the defaults of x264 and of FFmpeg's MPEG-4 encoder.
FOOTAGE = {
    "H.264 1080p": ("libx264", 1920, 1080, 8_000_000, 30),
    "H.264 1080p, long GOP": ("libx264", 1920, 1080, 8_000_000, 250),
    "MPEG-4 640 px": ("mpeg4", 640, 360, 4_400_000, 12),
}
OURS = """
from pathlib import Path
from benchside.formats.video.decoding import read_frames
from benchside.formats.video.sampling import Sampling
def read(path, start, end, numbers):
    return read_frames(Path(path), start, end, Sampling(max_frames=len(numbers), max_side=640)).frames.pixels
"""
DECORD = """
import decord
def read(path, start, end, numbers):
    return decord.VideoReader(path, width=640, height=360).get_batch(numbers).asnumpy()
"""
TIMED = """
import json, sys, time, numpy
times, began = [], time.perf_counter()
while not times or time.perf_counter() - began < 1:
    wall, cpu = time.perf_counter(), time.process_time()
    pixels = read(*json.loads(sys.argv[1]))
    times.append((time.perf_counter() - wall, time.process_time() - cpu))
numpy.save(sys.argv[2], pixels[:, ::4, ::4, 1])
print(json.dumps(times))
"""
REPEATED = """
import json, resource, sys
path, start, end, numbers = json.loads(sys.argv[1])
for clip in range(1, 201):
    read(path, start + clip, end + clip, numbers)
    if clip in (50, 200):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{peak / 1e6:.0f} MB at most after {clip} clips;", end=" ")
"""


def scene(width: int, height: int) -> Iterator[av.VideoFrame]:
    random = np.random.default_rng(0)

    def texture(grain: int) -> np.ndarray:
        coarse = Image.fromarray(random.integers(0, 256, (3 * grain, 5 * grain), np.uint8))
        return np.asarray(coarse.resize((2 * width, 2 * height), Image.Resampling.BICUBIC))

    world = (16 + 0.5 * texture(4) + 0.2 * texture(30) + 0.1 * texture(150)).astype(np.uint8)
    tint = 96 + texture(3) // 4
    noise = random.integers(0, 9, (2 * height, 2 * width), np.uint8)
    side = height // 4
    for number in range(SEGMENT):
        turn = 2 * np.pi * number / SEGMENT
        x, y = int(width * (0.5 + 0.3 * np.sin(turn))), int(height * (0.5 + 0.2 * np.cos(turn)))
        luma = world[y : y + height, x : x + width].copy()
        for speed in (2, 3, 5):
            left, top = int(width * (0.4 + 0.35 * np.sin(speed * turn))), int(height * (speed - 1) / 6)
            luma[top : top + side, left : left + side] = world[:side, speed * side : (speed + 1) * side]
        luma += noise[random.integers(height) :, random.integers(width) :][:height, :width]
        chroma = tint[y : y + height : 2, x : x + width : 2].reshape(-1, width)
        yield av.VideoFrame.from_ndarray(np.vstack([luma, chroma, 255 - chroma]), "yuv420p")


def segment(codec: str, width: int, height: int, bit_rate: int, gop: int) -> Path:
    path = CACHE / f"{codec}-{height}-{gop}.mp4"
    if not path.exists():
        with av.open(path.with_suffix(".part"), "w", format="mp4") as output:
            options = {"preset": "superfast"} if codec == "libx264" else {}
            stream = output.add_stream(codec, RATE, options | {"g": str(gop), "b": str(bit_rate)})
            stream.width, stream.height, stream.thread_type = width, height, "FRAME"
            for frame in scene(width, height):
                output.mux(stream.encode(frame))
            output.mux(stream.encode(None))
        path.with_suffix(".part").rename(path)
    return path


def recording(name: str, repeats: int) -> Path:
    part = segment(*FOOTAGE[name])
    path = part.with_stem(f"{part.stem}-{repeats}")
    if not path.exists():
        with av.open(path.with_suffix(".part"), "w", format="mp4") as output:
            for repeat in range(repeats):
                with av.open(part) as source:
                    if not repeat:
                        stream = output.add_stream_from_template(source.streams.video[0])
                    for packet in source.demux():
                        if packet.size:
                            shift = int(Fraction(repeat * SEGMENT, RATE) / packet.time_base)
                            packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                            output.mux(packet)
        path.with_suffix(".part").rename(path)
    return path


def request(path: Path, count: int) -> str:
    return json.dumps([str(path), START, END, positions(window(START, END, RATE, 4 * SEGMENT), count)])


def race(*readers: tuple[str | Path, str, str]) -> list[tuple[float, float]]:
    """Each reader's best wall and CPU time. Stops unless the two give the same frames."""
    times: list[list[list[float]]] = [[] for _ in readers]
    for _ in range(ROUNDS):
        for place, (python, code, asked) in enumerate(readers):
            times[place] += json.loads(measure([python, "-c", code + TIMED, asked, CACHE / f"{place}.npy"]).stdout)
    one, other = (np.load(CACHE / f"{place}.npy").astype(np.int16) for place in range(2))
    # A step of one frame in this footage changes a pixel by about 5 levels.
    if (worst := np.abs(one - other).mean(axis=(1, 2)).max()) > 2:
        sys.exit(f"The readers' frames differ, by up to {worst:.1f} levels a pixel.")
    return [(min(wall for wall, _ in calls), min(cpu for _, cpu in calls)) for calls in times]


def report(title: str, names: tuple[str, str], times: list[tuple[float, float]]) -> None:
    (wall, cpu), (other_wall, other_cpu) = times
    print(
        f"{title:34}{names[0]} {wall:.3f} s wall {cpu:.3f} s CPU; {names[1]} {other_wall:.3f} s wall "
        f"{other_cpu:.3f} s CPU; ratio {other_wall / wall:.2f} wall {other_cpu / cpu:.2f} CPU",
        flush=True,
    )


def main() -> None:
    # Not `path_argument`, which would follow a virtual environment's link out of that environment.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="an interpreter that has decord 0.6.0")
    peer = parser.parse_args().python
    CACHE.mkdir(exist_ok=True)
    for name in FOOTAGE:
        for count in (16, 60):
            asked = request(recording(name, 4), count)
            times = race((sys.executable, OURS, asked), (peer, DECORD, asked))
            report(f"{name}, {count} frames", ("Benchside", "decord"), times)
    for name in ("H.264 1080p", "MPEG-4 640 px"):
        times = race(*((sys.executable, OURS, request(recording(name, repeats), 16)) for repeats in (4, 40)))
        report(f"{name}, 16 frames", ("of 40 s", "of 400 s"), times)
    print(measure([sys.executable, "-c", OURS + REPEATED, request(recording("MPEG-4 640 px", 40), 16)]).stdout)


if __name__ == "__main__":
    main()
