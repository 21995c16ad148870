"""`benchside run`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from benchside.cli import options
from benchside.cli.output import finish, quietly
from benchside.core.settings import ModelSpec, RequestLimits


def command(
    suites: Annotated[list[str], Argument(metavar="SUITE...", help="BENCHMARK/NAME, or a benchmark for all of its.")],
    model: Annotated[
        str,
        Option(
            "--model",
            metavar="MODEL",
            help="Inspect's name for it (openai/NAME, hf/ORG/NAME, openai-api/local/NAME), "
            "or baseline/random, baseline/constant or baseline/reference.",
        ),
    ],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder.")],
    data: options.Data = None,
    prompts: Annotated[
        Path | None, Option(metavar="PATH", help="Your own templates, or the benchmark's own prompt script.")
    ] = None,
    only: Annotated[list[str] | None, Option(metavar="ID,...", help="Just these items.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="A seeded sample of each suite, across classes.")] = None,
    repeats: Annotated[int, Option(metavar="K", help="Trials of each item.")] = 1,
    seed: Annotated[int, Option(metavar="N", help="For --limit, the random baseline and a local model.")] = 0,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="The model's endpoint, and that of a judge from the same provider.")
    ] = None,
    max_tokens: Annotated[int | None, Option(metavar="N", help="The longest reply.")] = None,
    temperature: Annotated[float | None, Option(help="Default: the provider's; greedy for a local model.")] = None,
    top_p: Annotated[float | None, Option(help="Nucleus sampling.")] = None,
    top_k: Annotated[int | None, Option(help="Top-k sampling.")] = None,
    reasoning_effort: Annotated[str | None, Option(metavar="LEVEL", help="Such as low, medium or high.")] = None,
    model_arg: Annotated[
        list[str] | None, Option("--model-arg", "-M", metavar="NAME=VALUE", help="An argument for Inspect's provider.")
    ] = None,
    price: Annotated[
        str | None,
        Option(metavar="IN,OUT", help="Dollars per million tokens, for the model and for a judge with no other price."),
    ] = None,
    judge: options.Judge = None,
    judge_base_url: options.JudgeBaseUrl = None,
    judge_price: options.JudgePrice = None,
    judge_max_tokens: options.JudgeMaxTokens = None,
    max_connections: options.MaxConnections = None,
    max_retries: options.MaxRetries = RequestLimits.max_retries,
    timeout: options.Timeout = RequestLimits.timeout,
    max_cost: options.MaxCost = None,
    as_json: options.Json = False,
) -> None:
    """Ask a model, grade its answers and summarise. The same command again resumes."""
    from benchside.pipeline.running import run

    spec = ModelSpec(
        model,
        base_url=base_url,
        max_tokens=max_tokens,
        temperature=temperature,
        top_p=top_p,
        top_k=top_k,
        reasoning_effort=reasoning_effort,
        price=options.parse_price(price),
        args={name: options.parse_value(text) for name, text in options.parse_pairs("--model-arg", model_arg).items()},
    )
    judge_spec = options.judge_spec(judge, judge_base_url, judge_price, judge_max_tokens)
    summary = quietly(
        lambda: run(
            suites,
            model=spec,
            out=out,
            judge=judge_spec and _with_model_defaults(judge_spec, spec),
            data=data,
            prompts=prompts,
            only=",".join(only) if only else None,
            limit=limit,
            repeats=repeats,
            seed=seed,
            limits=RequestLimits(max_connections, max_retries, timeout, max_cost),
        )
    )
    finish(summary, as_json)


def _with_model_defaults(judge: ModelSpec, model: ModelSpec) -> ModelSpec:
    from benchside.engine.baselines import is_baseline
    from benchside.engine.costs import pricer

    if judge.provider == model.provider or is_baseline(model.name):
        judge = replace(judge, base_url=judge.base_url or model.base_url)
    return replace(judge, price=model.price) if model.price and pricer(judge) is None else judge
