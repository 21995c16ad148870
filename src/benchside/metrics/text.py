"""Overlap of two texts."""

from collections import defaultdict
from collections.abc import Hashable, Sequence


def harmonic_mean(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a + b else 0.0


def lcs_length(first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    """The length of the longest common subsequence.

    A whole row of the usual table is held as the bits of one integer, where `rouge_score` fills it cell by cell.
    """
    where: dict[Hashable, int] = defaultdict(int)
    for position, token in enumerate(first):
        where[token] |= 1 << position
    row = mask = (1 << len(first)) - 1
    for token in second:
        matched = row & where.get(token, 0)
        row = ((row + matched) | (row - matched)) & mask
    return len(first) - row.bit_count()


def rouge_l(truth: Sequence[Hashable], result: Sequence[Hashable]) -> float:
    """ROUGE-L's F-measure on two token sequences; 0 if either is empty."""
    if not truth or not result:
        return 0.0
    common = lcs_length(truth, result)
    return harmonic_mean(common / len(result), common / len(truth))
