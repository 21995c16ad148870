"""Time and memory to score a GEN result file: `benchside score` against the stock libraries. Models are on disk."""

import json
import sys
import tempfile
from pathlib import Path

from measure import BENCHSIDE, measure, path_argument


def main() -> None:
    answers = path_argument(__doc__, "a GEN result file")
    plain = measure([sys.executable, Path(__file__).with_name("plain_gen.py"), answers])
    expected = json.loads(plain.stdout)
    print(f"{'record by record':18} {plain}")

    def score(file: Path, cache: Path, label: str | None = None) -> None:
        result = measure([*BENCHSIDE, "score", "bioprobench/gen", file, "--json"], {"BENCHSIDE_CACHE": str(cache)})
        if label:
            figures = json.loads(result.stdout)["suites"]["bioprobench/gen"]["published"]
            gap = max(abs(figures[name] - value) for name, value in expected.items())
            print(f"{label:18} {result}  {plain.wall / result.wall:6.1f}x  largest difference {gap:.0e}")

    with tempfile.TemporaryDirectory() as folder:
        score(answers, Path(folder, "cold"), "cold")
        # Another system's answers to the same records leave the references in the cache, and nothing of this file's.
        other = Path(folder, "other.json")
        other.write_text(json.dumps([r | {"generated_response": "1. Mix."} for r in json.loads(answers.read_bytes())]))
        score(other, Path(folder, "warm"))
        score(answers, Path(folder, "warm"), "references cached")
        score(answers, Path(folder, "warm"), "same file again")


if __name__ == "__main__":
    main()
