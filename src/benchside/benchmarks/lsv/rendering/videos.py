"""One video file for each row of the starter's tables."""

import csv
import json
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image

from benchside.benchmarks.lsv.rendering.pipetting import SCRIPTS, pipetting_frames
from benchside.benchmarks.lsv.rendering.recordings import Step, recording_frames
from benchside.formats.video.cutting import write_video

RATE = 10

Video = tuple[str, Iterator[Image.Image]]


def write_videos(tables: Path, folder: Path) -> None:
    """The codecs are those of the published set: H.264 for pipetting clips, MPEG-4 Part 2 for recordings."""
    for codec, videos in (("libx264", pipetting_clips(tables)), ("mpeg4", recordings(tables))):
        for name, frames in videos:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_video(folder / name, map(np.asarray, frames), RATE, codec=codec)


def pipetting_clips(tables: Path) -> Iterator[Video]:
    scripts = {mistake: cycle(choices) for mistake, choices in SCRIPTS.items()}
    for row in csv.DictReader((tables / "pmd" / "pmd.csv").read_text("utf-8").splitlines()):
        frames = pipetting_frames(
            next(scripts[row["mistake_type"]]),
            source=_number(row["source_video_id"]),
            volume=int(row["pipette_volume_ul"]),
            tip_volume=int(row["tip_volume_ul"]),
            count=round(float(row["duration_s"]) * RATE),
        )
        yield row["video_path"], frames


def recordings(tables: Path) -> Iterator[Video]:
    for row in json.loads((tables / "data" / "clips.json").read_text("utf-8")):
        steps = json.loads(row["protocol_json"])["steps"]
        frames = recording_frames(
            [Step(step["text"], step["t_start"], step["t_end"]) for step in steps if step["demonstrated"]],
            scene=_number(row["scene"]),
            egocentric=row["view_role"] == "fpv",
            count=round(row["duration_s"] * RATE),
            rate=RATE,
        )
        yield row["video_640_path"], frames


def _number(name: str) -> int:
    return int(name.rpartition("_")[2])
