"""CPU time and memory for SEG, DET and TRA: `benchside metric ctc` against py-ctcmetrics and traccuracy.

The sequences are generated: 1024 × 1024 frames of 500 dividing cells, and a result with every kind of error.
"""

import argparse
import itertools
import json
import multiprocessing
import tempfile
from pathlib import Path

from measure import BENCHSIDE, Measurement, measure

SIZE, CELLS, ACROSS, PITCH = 1024, 500, 23, 44

PEERS = {
    "py-ctcmetrics": """
import json, sys
from ctc_metrics import evaluate_sequence
scores = evaluate_sequence(sys.argv[2], sys.argv[1], metrics=["SEG", "DET", "TRA"], threads=1)
print("\\n" + json.dumps({name: float(scores[name]) for name in ("SEG", "DET", "TRA")}))
""",
    # It has no SEG. Its EC differs from the challenge's for a link to an only child, so its TRA does too.
    "traccuracy": """
import json, sys
from traccuracy.loaders import load_ctc_data
from traccuracy.matchers import CTCMatcher
from traccuracy.metrics import CTCMetrics
truth = load_ctc_data(sys.argv[1] + "/TRA", sys.argv[1] + "/TRA/man_track.txt")
result = load_ctc_data(sys.argv[2], sys.argv[2] + "/res_track.txt")
scores = CTCMetrics().compute(CTCMatcher().compute_mapping(truth, result)).results
print("\\n" + json.dumps({name: float(scores[name]) for name in ("DET", "TRA")}))
""",
}


class Sequence:
    """One cell at each site of a grid."""

    def __init__(self) -> None:
        self.tracks: dict[int, list[int]] = {}
        self.labels = [0] * (CELLS + 1)
        self._unused = itertools.count(1)

    def begin(self, site: int, frame: int, parent: int = 0) -> None:
        self.labels[site] = label = next(self._unused)
        self.tracks[label] = [frame, -1, parent]

    def drawn(self, site: int, frame: int) -> int:
        label = self.labels[site]
        if 0 <= self.tracks[label][1] < frame - 1:
            self.begin(site, frame, label)
        track = self.tracks[self.labels[site]]
        track[:2] = track[0] if track[1] >= 0 else frame, frame
        return self.labels[site]

    def save(self, path: Path) -> None:
        seen = {label: track for label, track in self.tracks.items() if track[1] >= 0}
        path.write_text("".join(f"{k} {b} {e} {p if p in seen else 0}\n" for k, (b, e, p) in seen.items()))


def generate(folder: Path, frames: int) -> None:
    import numpy as np
    import tifffile

    rng = np.random.default_rng(0)
    for name in ("GT/SEG", "GT/TRA", "RES"):
        (folder / name).mkdir(parents=True)
    distance = np.hypot(*np.ogrid[-16:17, -16:17])

    def draw(image: np.ndarray, corner: np.ndarray, radius: float, label: int) -> None:
        image[corner[0] : corner[0] + 33, corner[1] : corner[1] + 33][distance <= radius] = label

    corners = np.column_stack(np.divmod(np.arange(CELLS + 1), ACROSS)) * PITCH + 8
    truth, result = Sequence(), Sequence()
    for site in range(CELLS):
        truth.begin(site, 0)
        result.begin(site, 0)
    for frame in range(frames):
        # A daughter takes the next site, whose cell dies. The result misses one division in five.
        for site in 2 * np.flatnonzero(rng.random(CELLS // 2) < 0.02 * bool(frame)):
            for sequence in (truth, result) if rng.random() < 0.8 else (truth,):
                parent = sequence.labels[site]
                sequence.begin(site, frame, parent)
                sequence.begin(site + 1, frame, parent)
        true, found = np.zeros((2, SIZE, SIZE), np.uint16)
        places, radii, luck = corners + rng.integers(-3, 4, corners.shape), rng.uniform(9, 15, CELLS), rng.random(CELLS)
        label = 0
        for site in range(CELLS):
            draw(true, places[site], radii[site], truth.drawn(site, frame))
            if luck[site] > 0.01:  # Otherwise missed. Up to 0.02, merged with the cell before.
                label = result.drawn(site, frame) if luck[site] > 0.02 or luck[site - 1] <= 0.02 or not site else label
                draw(found, places[site] + rng.integers(-2, 3, 2), radii[site] + rng.uniform(-1, 1), label)
        result.begin(CELLS, frame)
        draw(found, corners[CELLS], 8, result.drawn(CELLS, frame))
        for name, image in (("GT/SEG/man_seg", true), ("GT/TRA/man_track", true), ("RES/mask", found)):
            tifffile.imwrite(folder / f"{name}{frame:03}.tif", image, compression="zlib", compressionargs={"level": 1})
    truth.save(folder / "GT/TRA/man_track.txt")
    result.save(folder / "RES/res_track.txt")


def run_benchside(folder: Path, frames: int, repeats: int) -> tuple[Measurement, dict[str, float]]:
    # A child's peak memory starts at its parent's, so this process stays clear of NumPy.
    writer = multiprocessing.Process(target=generate, args=(folder, frames))
    writer.start()
    writer.join()
    runs = [measure([*BENCHSIDE, "metric", "ctc", folder / "GT", folder / "RES", "--json"]) for _ in range(repeats)]
    median = sorted(runs, key=lambda run: run.cpu)[repeats // 2]
    print(f"{f'benchside, {frames} frames':24} {median}", flush=True)
    return median, json.loads(median.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="?", help="a Python with py-ctcmetrics 1.3.3 and traccuracy 0.4.3")
    peers = parser.parse_args().peers
    with tempfile.TemporaryDirectory() as scratch:
        short = Path(scratch, "short")
        ours, figures = run_benchside(short, 100, 5)
        print(figures)
        for name, script in PEERS.items() if peers else ():
            theirs = measure([peers, "-c", script, short / "GT", short / "RES"])
            scores = json.loads(theirs.stdout.splitlines()[-1])
            gaps = ", ".join(f"{key} {abs(figures[key] - value):.0e}" for key, value in scores.items())
            print(f"{name:24} {theirs}  {theirs.cpu / ours.cpu:5.1f}x the CPU time; differences: {gaps}", flush=True)
        run_benchside(Path(scratch, "long"), 1000, 1)


if __name__ == "__main__":
    main()
