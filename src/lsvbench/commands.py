"""The two published commands. Any further option goes to the Benchside command behind them."""

from argparse import ArgumentParser
from pathlib import Path

from benchside.cli import main

_TASKS = "monitoring_step,monitor_next_step,pmd"
_OURS = ("hf/", "baseline/", "openai-api/")


def inference() -> None:
    parser = ArgumentParser(epilog="Other options are those of `benchside run`.", allow_abbrev=False)
    parser.add_argument("--model", required=True, help="a Hugging Face id or folder")
    parser.add_argument("--adapter", help="a PEFT LoRA's id or folder")
    parser.add_argument("--output", required=True, help="the run folder; the same command again resumes")
    parser.add_argument("--gpus", help="device numbers, such as 0,1")
    parser.add_argument("--tasks", default=_TASKS, help="default: %(default)s")
    parser.add_argument(
        "--data", help="the dataset, or starter; default: this folder if it is the dataset, else fetched"
    )
    given, rest = parser.parse_known_args()
    here = any(Path(name).is_file() for name in ("pmd/pmd.parquet", "data/clips.parquet"))
    model = given.model if given.model.startswith(_OURS) else f"hf/{given.model}"
    options = {"adapter": given.adapter, "gpus": given.gpus, "data": given.data or ("." if here else None)}
    suites = [f"lsv/{task.strip()}" for task in given.tasks.split(",") if task.strip()]
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    main(["run", *suites, f"--model={model}", f"--out={given.output}", *flags, *rest])


def generate_report() -> None:
    parser = ArgumentParser(epilog="Other options are those of `benchside report`.", allow_abbrev=False)
    parser.add_argument("--output", required=True, help="a run folder")
    parser.add_argument("--compare", action="extend", nargs="+", default=[], help="further run folders")
    parser.add_argument("--report-dir", help="default: report in the run folder")
    given, rest = parser.parse_known_args()
    main(["report", given.output, *given.compare, f"--out={given.report_dir or Path(given.output, 'report')}", *rest])
