"""Agreement between two orders, on the standard library so that ordering tasks need nothing else."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from itertools import combinations


def positions(items: Sequence[Hashable], within: Sequence[Hashable]) -> list[int]:
    """Where each item stands in `within`, a rearrangement of it. Equal items take their places in order."""
    places: dict[Hashable, deque[int]] = defaultdict(deque)
    for place, item in enumerate(within):
        places[item].append(place)
    return [places[item].popleft() for item in items]


def concordant_pairs(truth: Sequence[Hashable], result: Sequence[Hashable]) -> int:
    """The number of pairs that both orders put the same way round. Equal items are interchangeable."""
    return sum(a < b for a, b in combinations(positions(result, truth), 2))


def kendall_tau(truth: Sequence[Hashable], result: Sequence[Hashable]) -> float:
    """(concordant − discordant) / pairs, from −1 to 1. Equal items are interchangeable; no pairs score 1."""
    pairs = len(truth) * (len(truth) - 1) // 2
    return (2 * concordant_pairs(truth, result) - pairs) / pairs if pairs else 1.0
