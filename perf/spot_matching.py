"""`benchside metric spots` on a million true spots, reading included.

The result finds 90% of them, with an error of 0.3 radii on each axis, and adds 10% at random.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from measure import BENCHSIDE, measure

SPOTS = 1_000_000
# Frames, and the mean number of other true spots within the radius of each.
CASES = [(10_000, 0.1), (1, 3), (1, 6)]


def write_tables(truth: Path, result: Path, frames: int, neighbours: float) -> None:
    random = np.random.default_rng(0)
    side = (SPOTS / frames * np.pi / neighbours) ** 0.5

    def scattered(count: int) -> np.ndarray:
        return np.column_stack([random.integers(0, frames, count), random.uniform(0, side, (count, 2))])

    true = scattered(SPOTS)
    found = true[SPOTS // 10 :] + random.normal(0, (0, 0.3, 0.3), (SPOTS - SPOTS // 10, 3))
    for path, rows in ((truth, true), (result, random.permutation(np.vstack([found, scattered(SPOTS // 10)])))):
        np.savetxt(path, rows, "%d,%.4f,%.4f", header="frame,x,y", comments="")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        truth, result = Path(folder, "truth.csv"), Path(folder, "result.csv")
        for frames, neighbours in CASES:
            write_tables(truth, result, frames, neighbours)
            run = measure([*BENCHSIDE, "metric", "spots", truth, result, "--radius", "1", "--json"])
            print(f"{frames:6} frames, {neighbours:3} neighbours {run}  F1 {json.loads(run.stdout)['f1']:.4f}")


if __name__ == "__main__":
    main()
