"""These tests need torchvision, which the development environment lacks. scripts/test_qwen.sh runs them."""

import os

collect_ignore_glob = [] if os.environ.get("BENCHSIDE_TEST_QWEN") else ["*.py"]
