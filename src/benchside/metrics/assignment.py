"""One-to-one assignment on a sparse graph: the most pairs, then the least total cost.

SciPy's sparse solver needs a full matching and takes time quadratic in the size of a connected group, so this is the
Hungarian method, with many augmenting paths found at once by SciPy's Dijkstra search.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

Ids = NDArray[np.int32]
Positions = NDArray[np.intp]
Costs = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Among equally cheap paths the one with fewer edges wins, so that one search tree does not take every tied row.
_HOP = 1e-13


def assign(rows: Ids, columns: Ids, costs: Costs) -> Positions:
    """The positions of the chosen edges. No edge may be given twice, and no cost is negative."""
    if not len(costs):
        return np.empty(0, np.intp)
    costs = costs / (costs.max() or 1)
    chosen = _fill_rows(rows, columns, costs)
    crowded = _crowded(rows, columns, chosen)
    again = np.flatnonzero(crowded)
    return np.concatenate([chosen[~crowded[chosen]], again[_fill_rows(columns[again], rows[again], costs[again])]])


def _crowded(rows: Ids, columns: Ids, chosen: Positions) -> Flags:
    """The edges of the rows that some largest matching leaves out. Every column of theirs is in all of them."""
    owner = np.full(columns.max() + 1, -1, np.int32)
    owner[columns[chosen]] = rows[chosen]
    free = np.ones(rows.max() + 1, bool)
    free[rows[chosen]] = False
    taken = owner[columns] >= 0
    return _reachable(rows[taken], owner[columns[taken]], free)[rows]


def _reachable(tails: Ids, heads: Ids, starts: Flags) -> Flags:
    size = len(starts)
    first = np.flatnonzero(starts).astype(np.int32)
    tails = np.concatenate([tails, np.full(len(first), size, np.int32)])
    graph = csr_array((np.ones(len(tails)), (tails, np.concatenate([heads, first]))), shape=(size + 1, size + 1))
    reached = np.zeros(size + 1, bool)
    reached[csgraph.breadth_first_order(graph, size, return_predecessors=False)] = True
    return reached[:size]


def _renumber(ids: Ids) -> tuple[Ids, int]:
    used = np.zeros(ids.max() + 1, bool)
    used[ids] = True
    return (np.cumsum(used, dtype=np.int32) - 1)[ids], int(used.sum())


def _fill_rows(rows: Ids, columns: Ids, costs: Costs) -> Positions:
    """A largest matching, and the cheapest one for the rows that it holds."""
    if not len(costs):
        return np.empty(0, np.intp)
    edges = np.argsort(columns, kind="stable")
    rows, columns, slack = rows[edges], columns[edges], costs[edges]
    least = np.full(rows.max() + 1, np.inf)
    np.minimum.at(least, rows, slack)
    slack -= least[rows]
    held = np.zeros(len(edges), bool)
    tight = np.flatnonzero(slack == 0)
    tight = tight[np.unique(rows[tight], return_index=True)[1]]
    held[tight[np.unique(columns[tight], return_index=True)[1]]] = True
    done = []
    while len(edges):
        (rows, height), (columns, width) = _renumber(rows), _renumber(columns)
        node = np.arange(width, width + height, dtype=np.int32)
        node[rows[held]] = columns[held]
        waiting = np.flatnonzero(node >= width)
        size = width + len(waiting)
        node[waiting] = np.arange(width, size)
        free = np.ones(width, bool)
        free[columns[held]] = False
        if not len(waiting) or not free.any():
            break
        heads = node[rows]
        starts = np.concatenate([[0], np.cumsum(np.bincount(columns, minlength=size))]).astype(np.int32)
        graph = csr_array((slack + _HOP, heads, starts), shape=(size, size))
        distance, previous, source = csgraph.dijkstra(
            graph, indices=np.flatnonzero(free), min_only=True, return_predecessors=True
        )
        ends = width + np.flatnonzero(np.isfinite(distance[width:]))
        ends = ends[np.argsort(distance[ends], kind="stable")]
        ends = ends[np.unique(source[ends], return_index=True)[1]]
        keep = np.isfinite(distance) & _reachable(heads, columns, np.arange(size) >= width)
        path = np.zeros(size, bool)
        while len(ends):
            path[ends] = True
            ends = previous[ends]
            ends = ends[ends >= 0]
        moved = np.flatnonzero(path[heads])
        held[moved] = previous[heads[moved]] == columns[moved]
        keep = keep[heads] & keep[columns]
        done.append(edges[held & ~keep])
        edges, rows, columns, held = edges[keep], rows[keep], columns[keep], held[keep]
        slack = np.maximum(slack[keep] + distance[columns] - distance[heads[keep]], 0)
    return np.concatenate([*done, edges[held]])
