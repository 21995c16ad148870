"""The benchmark's own parsing and formulas, flaws included, as its reference kernel computes them.

Each `mark_*` function turns one response into JSON values, or `None` if the record fails. Each `*_metrics` function
turns a file's marks into the published figures. The suites and `bioprobench.kernel` both use these.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from benchside.formats.cells import python_literal
from benchside.metrics.ranking import concordant_pairs, positions
from benchside.metrics.text import harmonic_mean

START, END = "[ANSWER_START]", "[ANSWER_END]"
GEN_METRICS = ("BLEU", "METEOR", "ROUGE-L", "KW_F1", "Step_Recall", "Redundancy_Penalty")
_CONFIDENCE = re.compile(r"(100|\d{1,2})\s*%?")

Mark = Mapping[str, Any] | None


def final_part(response: str) -> str:
    """What follows the model's reasoning and any echo of the prompt."""
    return response.rpartition("</think>")[2].rpartition("[/INST]")[2]


def blocks(text: str) -> list[str]:
    """The trimmed text from each start tag to the nearest end tag after it."""
    return [part.partition(START)[2].strip() for part in text.split(END)[:-1] if START in part]


def mark_choice(response: object, answer: object) -> Mark:
    found = blocks(final_part(response)) if isinstance(response, str) else []
    if not found:
        return None
    if "&" in found[0]:
        choice, _, last = found[0].rpartition("&")
    else:
        choice, _, last = " ".join(found[0].split()).rpartition(" ")
    confidence = _CONFIDENCE.fullmatch(last.strip())
    if not confidence or not choice.strip():
        return None
    return {"right": choice.strip() == answer, "confidence": int(confidence[1])}


def choice_metrics(marks: Sequence[Mark]) -> dict[str, Any]:
    scored = [mark for mark in marks if mark]
    return {
        "Accuracy": _mean([mark["right"] for mark in scored]) or 0.0,
        "Brier_Score": _mean([(mark["confidence"] / 100 - mark["right"]) ** 2 for mark in scored]),
        "Failed_Rate": _failed_rate(marks),
    }


def mark_order(response: object, shuffled: Sequence[str], correct: Sequence[str]) -> Mark:
    found = blocks(final_part(response)) if isinstance(response, str) else []
    literal = python_literal(found[-1]) if found else None
    if not isinstance(literal, list | tuple):
        return None
    try:
        order = [int(index) for index in literal]
    except (TypeError, ValueError, OverflowError):
        return None
    if sorted(order) != list(range(len(shuffled))):
        return None
    return {
        "exact": [shuffled[index] for index in order] == list(correct),
        "concordant": concordant_pairs(positions(correct, shuffled), order),
        "pairs": len(order) * (len(order) - 1) // 2,
    }


def order_metrics(marks: Sequence[Mark]) -> dict[str, Any]:
    scored = [mark for mark in marks if mark]
    pairs = sum(mark["pairs"] for mark in scored)
    return {
        "Exact_Match": _mean([mark["exact"] for mark in scored]) or 0.0,
        "Kendall_Tau": _ratio(2 * sum(mark["concordant"] for mark in scored) - pairs, pairs),
        "Failed_Rate": _failed_rate(marks),
    }


def verdict(response: object) -> bool | None:
    if not isinstance(response, str):
        return None
    text = final_part(response)
    answer = next(iter(blocks(text)), text.strip().rpartition("\n")[2])
    if "True" in answer or "true" in answer:
        return True
    return False if "False" in answer or "false" in answer else None


def mark_verdict(response: object, is_correct: bool) -> Mark:
    said = verdict(response)
    return None if said is None else {"verdict": said, "label": is_correct}


def verdict_metrics(marks: Sequence[Mark]) -> dict[str, Any]:
    """The positive class is "the step is wrong"."""
    scored = [mark for mark in marks if mark]
    caught = sum(not mark["verdict"] and not mark["label"] for mark in scored)
    precision = _ratio(caught, sum(not mark["verdict"] for mark in scored))
    recall = _ratio(caught, sum(not mark["label"] for mark in scored))
    return {
        "accuracy": _mean([mark["verdict"] == mark["label"] for mark in scored]) or 0.0,
        "precision": precision,
        "recall": recall,
        "f1": harmonic_mean(precision, recall),
        "failed_rate": _failed_rate(marks),
    }


def mark_judgment(judgment: object) -> Mark:
    """For a record that was judged. One that was not has the mark `None`."""
    return {"verdict": verdict(judgment)}


def judgment_metrics(marks: Sequence[Mark]) -> dict[str, Any]:
    verdicts = [mark["verdict"] for mark in marks if mark]
    judged, failed = len(verdicts), verdicts.count(None)
    return {
        "Consistency": 100 * _ratio(verdicts.count(True), judged - failed),
        "Failure_Rate": 100 * _ratio(failed, judged),
        "Total": judged,
        "Failed": failed,
        "Total_Items": len(marks),
        "Judged": judged,
        "Unjudged": len(marks) - judged,
        "Coverage": _ratio(judged, len(marks)),
    }


def protocol_text(response: str) -> str:
    return final_part(response).rpartition("</Structure>")[2].rpartition(START)[2].partition(END)[0].strip()


def protocol_metrics(marks: Sequence[Mark]) -> dict[str, Any]:
    scored = [mark for mark in marks if mark]
    metrics: dict[str, Any] = {name: _mean([mark[name] for mark in scored if name in mark]) for name in GEN_METRICS}
    metrics["Failed_Rate"] = _failed_rate(marks)
    if warnings := sorted({warning for mark in scored for warning in mark.get("warnings", ())}):
        metrics["NLTK_Data_Warnings"] = warnings
    return metrics


def _mean(values: Sequence[float]) -> float | None:
    return math.fsum(values) / len(values) if values else None


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _failed_rate(marks: Sequence[Mark]) -> float:
    return _ratio(sum(mark is None for mark in marks), len(marks))
