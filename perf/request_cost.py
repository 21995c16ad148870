"""CPU for PQA questions at 64 connections: `benchside run` beside bare aiohttp, lm-eval and stock `inspect eval`."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from loopback import CONNECTIONS, MODEL, Server, run_command, write_questions
from measure import measure

HERE = Path(__file__).resolve().parent
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": "hf"}


def lm_eval(python: Path, url: str) -> list[str | Path]:
    """With `--log_samples`, because the other two harnesses keep each reply too."""
    model = f"model=m,base_url={url}/chat/completions,num_concurrent={CONNECTIONS},tokenized_requests=False"
    task = ["--tasks", HERE / "lm_eval_task.yaml", "--apply_chat_template", "--log_samples", "--output_path", "lm-eval"]
    return [
        python.absolute(),
        "-m",
        "lm_eval",
        "run",
        "--model",
        "local-chat-completions",
        "--model_args",
        model,
        *task,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds PQA_test.json")
    parser.add_argument("--requests", type=int, default=12_000)
    parser.add_argument("--lm-eval", type=Path, metavar="PYTHON", help="that of an environment with lm_eval[api]")
    parser.add_argument("--no-inspect", action="store_true", help="leave out stock Inspect, which takes minutes")
    given, server = parser.parse_args(), Server()
    # The others read the prompts and keys from Benchside's run folder, so all of them send the same questions.
    commands = {
        "benchside run": run_command("run"),
        "bare aiohttp": [sys.executable, HERE / "bare_aiohttp.py", server.url, str(CONNECTIONS)],
    }
    if given.lm_eval:
        commands["lm-eval"] = lm_eval(given.lm_eval, server.url)
    if not given.no_inspect:
        commands["inspect eval"] = [sys.executable, "-m", "inspect_ai", "eval", "task.py", *MODEL]
    with tempfile.TemporaryDirectory() as folder:
        write_questions(given.data, given.requests, Path(folder))
        shutil.copy(HERE / "stock_inspect_task.py", Path(folder, "task.py"))
        for name, command in commands.items():
            server.arrivals.clear()
            result = measure(command, server.env | OFFLINE, cwd=folder)
            print(f"{name:14} {result}  {len(server.arrivals)} requests", flush=True)
            assert len(server.arrivals) == given.requests


if __name__ == "__main__":
    main()
