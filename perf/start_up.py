"""Wall time of `--help`, and of `score` on answers to all 1,200 PQA questions, beside a bare interpreter."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from measure import BENCHSIDE, measure, path_argument

ROUNDS = 11


def main() -> None:
    records = json.loads((path_argument(__doc__, "the folder that holds PQA_test.json") / "PQA_test.json").read_bytes())
    for record in records:
        record["generated_response"] = f"[ANSWER_START]{record['choices'][0]} & 60[ANSWER_END]"
    with tempfile.TemporaryDirectory() as folder:
        answers = Path(folder, "answers.json")
        answers.write_text(json.dumps(records))
        commands = {
            "python -c pass": [sys.executable, "-c", "pass"],
            "benchside --help": [*BENCHSIDE, "--help"],
            "benchside score": [*BENCHSIDE, "score", "bioprobench/pqa", answers],
        }
        for name, command in commands.items():
            print(f"{name:17} {statistics.median(measure(command).wall for _ in range(ROUNDS)):.2f} s")


if __name__ == "__main__":
    main()
