"""One video file for each row of the starter's tables."""

import csv
import json
from pathlib import Path

import numpy as np

from benchside.formats.video.cutting import write_video


def write_videos(tables: Path, folder: Path) -> None:
    clips = list(csv.DictReader((tables / "pmd/pmd.csv").read_text("utf-8").splitlines()))
    for number, row in enumerate(clips + json.loads((tables / "data/clips.json").read_text("utf-8"))):
        path = folder / row["video_path"]
        path.parent.mkdir(parents=True, exist_ok=True)
        count = round(float(row["duration_s"]) * 10)
        frames = (np.full((272, 480, 3), (number * 10, index % 256, 90), np.uint8) for index in range(count))
        write_video(path, frames, 10, codec="libx264" if number < len(clips) else "mpeg4")
