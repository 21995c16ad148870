"""A real small model answers a sample of each suite, in this process and behind `transformers serve`."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from benchside import ModelSpec, RequestLimits, run
from bioprobench.kernel import trigger_batch_inference
from tests.support.runs import read_json, rows, starter, wait_until, write_json

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def answer_every_suite(out, model, connections):
    limits = RequestLimits(max_connections=connections)
    summary = run("bioprobench", model=model, data="starter", limit=2, out=out, limits=limits)
    attempts = rows(out / "attempts.jsonl")
    assert len(summary["suites"]) == 6
    assert len(attempts) == 12
    assert len({attempt["response"] for attempt in attempts}) > 6
    assert all(0 < attempt["usage"]["output_tokens"] <= 24 for attempt in attempts)
    assert "max_tokens" in {attempt["stop_reason"] for attempt in attempts}
    assert all(suite["counts"]["error"] == 0 for suite in summary["suites"].values())


def test_in_this_process(out):
    answer_every_suite(out, ModelSpec(f"hf/{SMALL}", max_tokens=24), 12)


def test_behind_a_real_openai_compatible_server(out, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        SMALL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    log = tmp_path / "server.log"

    def listening():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("w") as stream, subprocess.Popen(command, stdout=stream, stderr=stream) as process:
        try:
            wait_until(listening, 300)
            url = f"http://127.0.0.1:{port}/v1"
            answer_every_suite(out, ModelSpec(f"openai-api/local/{SMALL}", base_url=url, max_tokens=24), 1)
        finally:
            process.kill()


@pytest.mark.parametrize("name", [SMALL, "./no-such-model"])
def test_the_kernels_local_mode_loads_the_model_that_was_named(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    result = trigger_batch_inference("PQA", write_json(tmp_path / "in.json", starter("PQA")[:1]), "Local", name)
    if name == SMALL:
        assert result["status"] == "success"
        (record,) = read_json(tmp_path / "PQA_test_HuggingFaceTB_SmolLM2-135M-Instruct_local.json")
        assert record["generated_response"]
    else:
        assert result["status"] == "error"
        assert "no-such-model" in result["message"]
