"""All of GEN's measurements for a batch of protocols, each computed once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from benchside.benchmarks.bioprobench.generation.store import Store
from benchside.core import extras


@dataclass(frozen=True)
class Pair:
    reference: Sequence[str] | str
    generated: str

    @property
    def reference_text(self) -> str:
        return self.reference if isinstance(self.reference, str) else " ".join(self.reference)

    @cached_property
    def steps(self) -> Sequence[str]:
        return _lines(self.reference) if isinstance(self.reference, str) else self.reference

    @cached_property
    def lines(self) -> Sequence[str]:
        return _lines(self.generated)

    @cached_property
    def key(self) -> str:
        return json.dumps([self.reference, self.generated])


class Overlap(NamedTuple):
    bleu: float
    meteor: float
    rouge_l: float


@dataclass(frozen=True)
class Comparison:
    """`matches` lists, for each generated line, the reference steps that mean the same."""

    pair: Pair
    overlap: Overlap
    keyword_f1: float
    matches: Sequence[Sequence[int]]
    warnings: Sequence[str]

    def published_mark(self) -> dict[str, Any]:
        mark: dict[str, Any] = dict(zip(("BLEU", "METEOR", "ROUGE-L"), self.overlap, strict=True))
        mark["KW_F1"] = self.keyword_f1
        if not isinstance(self.pair.reference, str):
            steps, lines = len(self.pair.steps), len(self.matches)
            mark["Step_Recall"] = len(set().union(*self.matches)) / steps if steps else 1.0
            mark["Redundancy_Penalty"] = sum(map(bool, self.matches)) / lines if lines else 1.0
        if self.warnings:
            mark["warnings"] = list(self.warnings)
        return mark


def compare(pairs: Sequence[Pair]) -> list[Comparison]:
    extras.require("gen", "Scoring GEN")
    with Store() as store:
        overlaps, warnings = _overlaps(pairs, store)
        meanings = store.get("meaning", [pair.key for pair in pairs])
        if new := [pair for pair in {pair.key: pair for pair in pairs}.values() if pair.key not in meanings]:
            from benchside.benchmarks.bioprobench.generation import semantic

            measured = zip(new, semantic.keyword_f1(new, store), semantic.step_matches(new, store), strict=True)
            meanings |= store.put("meaning", {pair.key: json.dumps(rest).encode() for pair, *rest in measured})
    comparisons = []
    for pair in pairs:
        keyword_f1, matches = json.loads(meanings[pair.key])
        comparisons.append(Comparison(pair, Overlap(*json.loads(overlaps[pair.key])), keyword_f1, matches, warnings))
    return comparisons


def _overlaps(pairs: Sequence[Pair], store: Store) -> tuple[dict[str, bytes], Sequence[str]]:
    known = store.get("overlap", [pair.key for pair in pairs])
    if all(pair.key in known for pair in pairs):
        return known, ()
    from benchside.benchmarks.bioprobench.generation.lexical import lexical_scorer

    scorer = lexical_scorer()
    # Scores from stand-in data are neither kept nor mixed with kept ones.
    known = {} if scorer.warnings else known
    new = {
        pair.key: json.dumps(scorer.overlap(pair.reference_text, pair.generated)).encode()
        for pair in pairs
        if pair.key not in known
    }
    return known | (new if scorer.warnings else store.put("overlap", new)), scorer.warnings


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]
