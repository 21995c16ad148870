#!/bin/sh
# Runs tests/qwen; options go to pytest. Qwen's video processor needs torchvision, which does not import beside the
# development environment's torch, so these tests have an environment of their own (about 6 GB on x86-64).
# BENCHSIDE_QWEN_ENV says where; the default is .venv/qwen.
set -eu
cd "$(dirname "$0")/.."
environment=${BENCHSIDE_QWEN_ENV:-.venv/qwen}
python=$environment/bin/python

wanted="$(cat pyproject.toml requirements.lock scripts/test_qwen.sh | cksum) $PWD"
if [ "$(cat "$environment/installed" 2>/dev/null)" != "$wanted" ]; then
    [ -x "$environment/bin/pip" ] || python3 -m venv "$environment"
    # The rest of the lock file would hold this torch's own dependencies to the other's versions.
    grep -iE '^(accelerate|av|inspect.ai|peft|pytest|tokenizers|transformers)==' requirements.lock >"$environment/pins.txt"
    "$python" -m pip install --quiet --no-compile --constraint "$environment/pins.txt" \
        torch==2.14.1 torchvision==0.29.1 --editable '.[local,video]' hypothesis pytest
    echo "$wanted" >"$environment/installed"
fi

unset PYTHONDONTWRITEBYTECODE
# The model is too small to gain from threads.
BENCHSIDE_TEST_QWEN=1 OMP_NUM_THREADS=1 exec "$python" -m pytest tests/qwen "$@"
