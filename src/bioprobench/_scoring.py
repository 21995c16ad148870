"""Raw records in, published figures out. Ids are ignored, and a bad record fails alone, except in GEN."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from benchside.benchmarks.bioprobench import data, published
from benchside.benchmarks.bioprobench.published import Mark

RESPONSE = "generated_response"
Scorer = Callable[[Sequence[Any]], dict[str, Any]]


def _each(mark: Callable[[data.Record], Mark], metrics: Callable[[Sequence[Mark]], dict[str, Any]]) -> Scorer:
    def mark_or_fail(record: Any) -> Mark:
        try:
            return mark(record) if isinstance(record, dict) else None
        except (KeyError, data.BadRecord):
            return None

    return lambda records: metrics([mark_or_fail(record) for record in records])


def _order(record: data.Record) -> Mark:
    shuffled, correct = data.texts(record, "wrong_steps"), data.texts(record, "correct_steps")
    return published.mark_order(record[RESPONSE], shuffled, correct) if sorted(shuffled) == sorted(correct) else None


def _protocols(records: Sequence[Any]) -> dict[str, Any]:
    from benchside.benchmarks.bioprobench.generation.comparison import Pair, compare

    pairs = []
    for record in records:
        reference, response = record["output"], record[RESPONSE]
        if not isinstance(response, str | None):
            raise TypeError(f"{RESPONSE} must be text or null, not {type(response).__name__}")
        if response is not None:
            steps = data.texts(record, "output") if isinstance(reference, list) else str(reference)
            pairs.append(Pair(steps, published.protocol_text(response)))
    marks: list[Mark] = [comparison.published_mark() for comparison in compare(pairs)]
    return published.protocol_metrics(marks + [None] * (len(records) - len(pairs)))


SCORERS: dict[str, Scorer] = {
    "REA-ERR": _each(lambda record: published.mark_judgment(record["LLM_judge"]), published.judgment_metrics),
    "ERR": _each(
        lambda record: published.mark_verdict(record[RESPONSE], data.label(record)), published.verdict_metrics
    ),
    "GEN": _protocols,
    "ORD": _each(_order, published.order_metrics),
    "PQA": _each(lambda record: published.mark_choice(record[RESPONSE], record["answer"]), published.choice_metrics),
}


def status(metrics: Mapping[str, Any]) -> str:
    if "Judged" in metrics:
        lost = (metrics["Failed"] + metrics["Unjudged"]) / metrics["Total_Items"]
    else:
        lost = metrics.get("Failed_Rate", metrics.get("failed_rate"))
    return "failed" if lost == 1 else "partial" if lost else "success"
