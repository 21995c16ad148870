"""Doing a run's trials in several processes, here or on a Dask cluster. Each runs one resumable shard."""

import logging
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import sleep
from typing import Any

from benchside.core import extras
from benchside.core.errors import BenchsideError, InputError
from benchside.core.manifest import new_id
from benchside.core.settings import RequestLimits, check_at_least
from benchside.engine import providers
from benchside.pipeline.heartbeat import POLL_SECONDS, Heartbeat
from benchside.pipeline.job import Job
from benchside.pipeline.orders import Order

CONNECT_SECONDS, RESTARTS = 20, 2
EXIT_BAD_INPUT = 2

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Spread:
    """`workers` is the number of shards. With a `scheduler`, it defaults to the cluster's workers."""

    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_at_least("--workers", self.workers, 1)


@dataclass(frozen=True)
class Task:
    """What a worker's process is told. Dask logs a failed task's arguments, and an order can hold a key."""

    order: Order = field(repr=False)
    whole: Path
    shard: str
    limits: RequestLimits
    cwd: Path
    heartbeat: Heartbeat

    @property
    def folder(self) -> Path:
        return self.whole / "workers" / self.shard.replace("/", "-of-")


def spread_out(job: Job, order: Order, spread: Spread, pending: int, total: int) -> None:
    """Returns when every worker has ended. What they saved is in the run's `workers/`, also if this raises."""
    if order.model.gpus:
        raise InputError("--gpus already starts a worker on each device. Leave out --workers and --scheduler.")
    with _executor(spread) as (submit, available):
        hosted = not providers.is_in_process(order.model)
        connections = providers.connections(order.model, job.limits)
        count = min(spread.workers or available, pending, connections if hosted else pending)
        left = job.limits.max_cost and max(0.0, job.limits.max_cost - job.spending().spent) / count
        whole, tasks = job.folder.path.absolute(), []
        heartbeat = Heartbeat(whole / ".driver", new_id())
        for number in range(count):
            share = len(range(number, connections, count)) if hosted else connections
            limits = replace(job.limits, max_connections=share, max_cost=left)
            tasks.append(Task(order, whole, f"{number + 1}/{count}", limits, Path.cwd(), heartbeat))
        try:
            heartbeat.beat()
            futures = [submit(run_task, task) for task in tasks]
            _follow(job, tasks, futures, total - pending, total)
        finally:
            heartbeat.stop()
        problems = [problem for future in futures if (problem := _problem(future))]
    if problems:
        raise BenchsideError(problems[0])


def run_task(task: Task) -> str | None:
    """In a process of its own, which ends when this one does. Gives the message if it could not do its shard."""
    for _ in range(RESTARTS + 1):
        command = [sys.executable, "-P", "-m", "benchside.pipeline.worker"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=task.cwd) as process:
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                pickle.dump(task, process.stdin)
                process.stdin.flush()
            said = process.stdout.read().decode(errors="replace")
            process.wait()
        if process.returncode >= 0:  # only one that a signal killed is started again
            break
    if process.returncode == EXIT_BAD_INPUT:
        return said
    return f"The worker for shard {task.shard} ended with status {process.returncode}." if process.returncode else None


@contextmanager
def _executor(spread: Spread) -> Iterator[tuple[Callable[..., Any], int]]:
    if spread.scheduler is None:
        pool = ThreadPoolExecutor(spread.workers)
        try:
            yield pool.submit, spread.workers or 1
        finally:
            pool.shutdown(wait=False)
        return
    extras.require("cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(spread.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {spread.scheduler}: no Dask scheduler answers there ({error}).") from None
    with client:
        if not client.nthreads():
            logger.warning("Waiting for the cluster's first worker.")
            client.wait_for_workers(1)
        yield lambda *call: client.submit(*call, pure=False), len(client.nthreads())


def _follow(job: Job, tasks: Sequence[Task], futures: Sequence[Any], done: int, total: int) -> None:
    read = dict.fromkeys((task.folder / "attempts.jsonl" for task in tasks), 0)
    with job.progress(f"Asking, on {len(tasks)} workers", total, done, paid=False) as progress:
        while True:
            tasks[0].heartbeat.beat()
            ended = all(future.done() for future in futures)
            for path in read:
                with suppress(OSError), path.open("rb") as stream:
                    stream.seek(read[path])
                    for _ in range(stream.read().count(b"\n")):
                        progress.advance(failed=False)
                    read[path] = stream.tell()
            if ended:
                return
            sleep(POLL_SECONDS)


def _problem(future: Any) -> str | None:
    try:
        problem: str | None = future.result()
    except Exception as error:  # Dask's own, such as for a task whose workers kept dying
        return f"A worker failed: {error!r}. Each needs Benchside, and the run folder at the same path."
    return problem
