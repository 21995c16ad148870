"""Wall time of `benchside report` on ten simulated runs of 5,004 trials each, and the size of its output."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from measure import BENCHSIDE, measure, path_argument

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.simulated_runs import simulate

RUNS, ROUNDS = 10, 3
TASKS, ITEMS, REPEATS = ("PQA", "ERR", "ORD"), 834, 2
REASONING = "The step has to suit the ones around it, so I weigh each option in turn. " * 12


def write_runs(folder: Path, source: Path) -> None:
    (data := folder.with_name("data")).mkdir()
    for task in TASKS:
        records = json.loads((source / f"{task}_test.json").read_bytes())
        (data / f"{task}_test.json").write_text(json.dumps(records[:ITEMS]))
    suites = [f"bioprobench/{task.lower()}" for task in TASKS]
    for n in range(RUNS):
        model, skill = f"openai/model-{n}", 0.35 + 0.03 * n
        simulate(folder / str(n), suites, model, skill, data=data, repeats=REPEATS, reply=lambda text: REASONING + text)


def main() -> None:
    data = path_argument(__doc__, "the folder that holds PQA_test.json")
    with tempfile.TemporaryDirectory() as folder:
        runs, out = Path(folder, "runs"), Path(folder, "report")
        write_runs(runs, data)
        trials = sum(path.read_bytes().count(b"\n") for path in runs.glob("*/attempts.jsonl"))
        print(f"{RUNS} runs, {trials:,} trials")
        for name, options in {"report": [], "report --share": ["--share"]}.items():
            rounds = [measure([*BENCHSIDE, "report", runs, "--out", out, *options]) for _ in range(ROUNDS)]
            size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
            page = (out / "index.html").stat().st_size
            print(f"{name:15}{statistics.median(rounds)}; wrote {size / 1e6:.0f} MB, the page {page / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
