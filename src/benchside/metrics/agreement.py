"""Agreement between two raters: Cohen's κ, and its interval."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from random import Random
from statistics import quantiles

from benchside.core.trials import Estimate
from benchside.metrics.intervals import Z

DRAWS = 10_000
_CELLS = ((True, True), (True, False), (False, True), (False, False))
_BITS = 32


def cohen_kappa(table: Sequence[Sequence[float]]) -> Estimate:
    """κ of a square table of counts, with the large-sample interval of Fleiss, Cohen and Everitt (1969).

    It is undefined for no items, or if both raters gave one and the same answer throughout.
    """
    count, kinds = sum(map(sum, table)), range(len(table))
    if not count:
        return Estimate()
    share = [[cell / count for cell in row] for row in table]
    rows, columns = [sum(row) for row in share], [sum(column) for column in zip(*share, strict=True)]
    chance = sum(rows[i] * columns[i] for i in kinds)
    if chance >= 1:
        return Estimate()
    kappa = (sum(share[i][i] for i in kinds) - chance) / (1 - chance)
    agreeing = sum(share[i][i] * (1 - (rows[i] + columns[i]) * (1 - kappa)) ** 2 for i in kinds)
    differing = sum(share[i][j] * (columns[i] + rows[j]) ** 2 for i in kinds for j in kinds if i != j)
    variance = agreeing + (1 - kappa) ** 2 * differing - (kappa - chance * (1 - kappa)) ** 2
    margin = Z * math.sqrt(max(0.0, variance) / count) / (1 - chance)
    return Estimate(kappa, max(-1.0, kappa - margin), min(1.0, kappa + margin))


def clustered_kappa(ratings: Sequence[tuple[Hashable, bool, bool]], *, seed: int = 0) -> tuple[Estimate, int | None]:
    """κ of `(cluster, one rater's answer, the other's)`, with a percentile interval from resampling whole clusters.

    Also gives the number of draws that were dropped because κ was undefined. With one cluster, or one item in each,
    there is nothing to resample: the interval is then `cohen_kappa`'s, and that number is `None`.
    """
    counts = Counter((first, second) for _, first, second in ratings)
    plain = cohen_kappa([[counts[cell] for cell in _CELLS[:2]], [counts[cell] for cell in _CELLS[2:]]])
    # A cluster's four counts are packed into one integer, so that a draw is a single sum.
    packed: dict[Hashable, int] = defaultdict(int)
    for cluster, first, second in ratings:
        packed[cluster] += 1 << _BITS * _CELLS.index((first, second))
    if plain.value is None or len(packed) in (1, len(ratings)):
        return plain, None
    clusters, rng = sorted(packed.values()), Random(seed)
    draws = [_packed_kappa(sum(rng.choices(clusters, k=len(clusters)))) for _ in range(DRAWS)]
    defined = [draw for draw in draws if draw is not None]
    cuts = quantiles(defined, n=40, method="inclusive")
    return Estimate(plain.value, min(cuts[0], plain.value), max(cuts[-1], plain.value)), DRAWS - len(defined)


def _packed_kappa(packed: int) -> float | None:
    a, b, c, d = (packed >> _BITS * cell & (1 << _BITS) - 1 for cell in range(4))
    denominator = (a + b) * (b + d) + (a + c) * (c + d)
    return 2 * (a * d - b * c) / denominator if denominator else None
