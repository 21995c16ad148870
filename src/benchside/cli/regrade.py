"""`benchside regrade`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from benchside.cli import options
from benchside.cli.output import finish, quietly
from benchside.core.settings import RequestLimits


def command(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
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
    """Grade a run's saved answers again, with its judge or another."""
    from benchside.pipeline.regrading import regrade

    spec = options.judge_spec(judge, judge_base_url, judge_price, judge_max_tokens)
    limits = RequestLimits(max_connections, max_retries, timeout, max_cost)
    finish(quietly(lambda: regrade(run, judge=spec, limits=limits)), as_json)
