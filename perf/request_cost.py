"""CPU for all 1,200 PQA questions at 64 connections and 50 ms a reply: `benchside run` against stock `inspect eval`."""

import asyncio
import json
import shutil
import socket
import statistics
import sys
import tempfile
import threading
from pathlib import Path

from aiohttp import web
from measure import BENCHSIDE, measure, path_argument

ROUNDS = 3
hits = 0


async def complete(request: web.Request) -> web.Response:
    global hits
    hits += 1
    await request.read()
    await asyncio.sleep(0.05)
    message = {"role": "assistant", "content": "[ANSWER_START]PBS & 80[ANSWER_END]"}
    choices = [{"index": 0, "finish_reason": "stop", "message": message}]
    usage = {"prompt_tokens": 150, "completion_tokens": 12, "total_tokens": 162}
    reply = {"id": "r", "object": "chat.completion", "created": 0, "model": "m", "choices": choices, "usage": usage}
    return web.json_response(reply)


def serve() -> str:
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    options = {"sock": listener, "print": None, "handle_signals": False, "loop": asyncio.new_event_loop()}
    threading.Thread(target=web.run_app, args=(app,), kwargs=options, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


def main() -> None:
    global hits
    data = path_argument(__doc__, "the folder that holds PQA_test.json")
    env = {"LOCAL_BASE_URL": serve(), "LOCAL_API_KEY": "none"}
    model = ["--model", "openai-api/local/m", "--max-connections", "64"]
    commands = {
        "benchside run": [*BENCHSIDE, "run", "bioprobench/pqa", "--data", data, "--out", "run", *model],
        "inspect eval": [sys.executable, "-m", "inspect_ai", "eval", "task.py", *model],
    }
    cpu: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            # The task reads the prompts and keys from the run folder, so both sides do the same job.
            shutil.copy(Path(__file__).with_name("stock_inspect_task.py"), Path(folder, "task.py"))
            for name, command in commands.items():
                hits = 0
                result = measure(command, env, cwd=folder)
                print(f"{name:14} {result}  {hits} requests")
                assert hits == len(json.loads((data / "PQA_test.json").read_bytes()))
                cpu[name].append(result.cpu)
    ours, stock = (statistics.median(times) for times in cpu.values())
    print(f"Median CPU: {ours:.1f} s against {stock:.1f} s, a share of {ours / stock:.2f}")


if __name__ == "__main__":
    main()
