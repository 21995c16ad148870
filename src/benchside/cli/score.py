"""`benchside score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from benchside.cli import options
from benchside.cli.output import finish, quietly
from benchside.core.settings import RequestLimits


def command(
    suite: Annotated[str, Argument(metavar="SUITE", help="BENCHMARK/NAME.")],
    file: Annotated[Path, Argument(metavar="FILE", help="JSON, JSON Lines, CSV or Parquet.")],
    out: Annotated[Path | None, Option(metavar="RUN", help="Keep the result as a run folder.")] = None,
    data: options.Data = None,
    field: Annotated[
        list[str] | None, Option(metavar="OURS=YOURS", help="Name a column, as in response=answer_text.")
    ] = None,
    name: Annotated[str | None, Option(help="What to call the system that answered. Default: the file's name.")] = None,
    judge: options.Judge = None,
    judge_base_url: options.OnlyJudgeBaseUrl = None,
    judge_price: options.OnlyJudgePrice = None,
    judge_max_tokens: options.JudgeMaxTokens = None,
    max_connections: options.MaxConnections = None,
    max_retries: options.MaxRetries = RequestLimits.max_retries,
    timeout: options.Timeout = RequestLimits.timeout,
    max_cost: options.MaxCost = None,
    as_json: options.Json = False,
) -> None:
    """Grade answers made elsewhere.

    FILE is the benchmark's own result file, or a table of id and response that is joined to --data.
    """
    from benchside.pipeline.scoring import score

    summary = quietly(
        lambda: score(
            suite,
            file,
            out=out,
            data=data,
            judge=options.judge_spec(judge, judge_base_url, judge_price, judge_max_tokens),
            fields=options.parse_pairs("--field", field),
            name=name,
            limits=RequestLimits(max_connections, max_retries, timeout, max_cost),
        )
    )
    finish(summary, as_json)
