"""Time and memory of `run`, resuming, `regrade` and `merge`, at up to 50,000 PQA trials."""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path

from loopback import Server, run_command, write_questions
from measure import BENCHSIDE, measure

# The first shows what a command costs with next to nothing to read.
SHAPES = ["128x1", "5000x1", "12500x1", "50000x1", "1200x42"]
SHARDS = 4
LEFT = 64
RESUMES = 3


def forget_last(run: Path, trials: int) -> None:
    with (run / "attempts.jsonl").open("r+b") as stream:
        stream.truncate(sum(map(len, islice(stream, trials - LEFT))))


def split(run: Path, folder: Path) -> list[Path]:
    """The run's rows dealt into shards, which spares asking for them all again."""
    manifest, shards = json.loads((run / "run.json").read_bytes()), []
    for number in range(SHARDS):
        shards.append(shard := folder / f"shard{number}")
        shard.mkdir()
        (shard / "run.json").write_text(json.dumps(manifest | {"id": shard.name, "shard": f"{number + 1}/{SHARDS}"}))
        shutil.copy(run / "items.jsonl", shard)
        for name in ("attempts.jsonl", "grades.jsonl"):
            with (run / name).open("rb") as source, (shard / name).open("wb") as target:
                target.writelines(line for line in source if hash(line.partition(b'"repeat"')[0]) % SHARDS == number)
    return shards


def one_shape(server: Server, data: Path, items: int, repeats: int, folder: Path) -> None:
    def timed(label: str, command: list[str | Path], requests: int = 0) -> None:
        server.arrivals.clear()
        print(f"  {label:18}{measure(command, server.env, cwd=folder)}", flush=True)
        assert len(server.arrivals) == requests

    trials, run = items * repeats, run_command("run", "--repeats", str(repeats))
    print(f"{items} items × {repeats} = {trials} trials")
    write_questions(data, items, folder)
    timed("run", run, trials)
    timed("run, finished", run)
    timed("regrade", [*BENCHSIDE, "regrade", "run"])
    timed(f"merge, {SHARDS} shards", [*BENCHSIDE, "merge", *split(folder / "run", folder), "--out", "merged"])
    assert (folder / "merged/summary.json").read_bytes() == (folder / "run/summary.json").read_bytes()
    waits = []
    for _ in range(RESUMES):
        # The grades stay, as after a run with failed requests. That is slower to resume than a killed run.
        forget_last(folder / "run", trials)
        started = time.perf_counter()
        timed(f"run, {LEFT} left", run, LEFT)
        waits.append((server.arrivals[0] - started, server.cpu_at_first))
    wall, cpu = map(statistics.median, zip(*waits, strict=True))
    print(f"  Resuming, median until the first request: {wall:.2f} s wall, {cpu:.2f} s CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds PQA_test.json")
    parser.add_argument("shapes", nargs="*", default=SHAPES, metavar="ITEMSxREPEATS")
    given, server = parser.parse_args(), Server()
    for shape in given.shapes:
        with tempfile.TemporaryDirectory() as folder:
            one_shape(server, given.data, *map(int, shape.split("x")), Path(folder))


if __name__ == "__main__":
    main()
