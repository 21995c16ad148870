"""Pairing things one to one."""

from collections.abc import Sequence


def largest_matching(partners: Sequence[Sequence[int]]) -> int:
    """The most entries that can each be given a different one of their partners."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    edges = [(row, column) for row, columns in enumerate(partners) for column in columns]
    if not edges:
        return 0
    graph = csr_array(([1] * len(edges), tuple(zip(*edges, strict=True))))
    return int((maximum_bipartite_matching(graph) >= 0).sum())
