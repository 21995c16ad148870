"""Write a small run folder of each kind, with the task files behind them, for every later release to open.

Run it once for each new format version, from the repository's root, and never change an earlier version's folder:

    python -m scripts.make_run_fixtures
"""

import os
import shutil
import tempfile
from pathlib import Path

from benchside import AgentSpec, VideoSpec, merge, run, score
from benchside.core.manifest import FORMAT
from tests.support import desks, imaging
from tests.support.runs import JUDGE, MODEL, tagged, write_json
from tests.support.servers import Call, Http, ModelServer

TARGET = Path(__file__).parents[1] / "tests" / "compatibility" / f"format-{FORMAT}"


def write_runs(server, tasks, runs, scratch):
    starter = {"model": MODEL, "data": "starter", "limit": 2}
    agent = AgentSpec(env="system")
    server.script = lambda request: tagged(False)
    run(["bioprobench/err", "bioprobench/rea-err"], judge=JUDGE, out=runs / "text", **starter)
    for number in (1, 2):
        run("bioprobench/err", shard=f"{number}/2", out=scratch / str(number), **starter)
    merge([scratch / "1", scratch / "2"], out=runs / "merged")
    shutil.copytree(scratch / "1", runs / "shard")
    answers = write_json(scratch / "answers.json", [{"id": "bix-1-q1", "target": "up", "response": "It rises."}])
    score("bixbench/open", answers, out=runs / "scored-and-unjudged")

    server.script = lambda request: Http(400) if len(server.requests) % 2 else "ERROR_SURFACE"
    run("lsv/pmd", video=VideoSpec(max_frames=2), out=runs / "video-with-an-error", **starter)

    server.script = lambda request: Call("submit_answer", answer="A") if request.results else Call("ls", path="data")
    run("bixbench/mcq", agent=agent, out=runs / "agent", **starter | {"limit": 1})

    server.script = imaging.with_judge(lambda request: imaging.verdict("pass"))
    run(imaging.write_task(tasks / "squares"), model=MODEL, judge=JUDGE, agent=agent, repeats=1, out=runs / "image")

    server.script = desks.sound
    run(desks.write_desk(tasks / "acme"), model="baseline/reference", judge=JUDGE, out=runs / "desk")


def main():
    TARGET.mkdir()
    with ModelServer() as server, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(LOCAL_BASE_URL=server.url, BENCHSIDE_CACHE=f"{scratch}/cache")
        write_runs(server, TARGET / "tasks", TARGET / "runs", Path(scratch))
    # Inspect's logs are its own format, and name this machine's paths.
    for path in list(TARGET.glob("runs/*/logs")):
        shutil.rmtree(path)
    for path in TARGET.glob("runs/*/.lock"):
        path.unlink()


if __name__ == "__main__":
    main()
