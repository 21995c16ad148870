"""One-to-one assignment on a sparse graph: the most pairs, then the least total cost.

SciPy's sparse solver needs a full matching and takes time quadratic in the size of a connected group, so this is the
Hungarian method, with many augmenting paths found at once by SciPy's Dijkstra search.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

from benchside.core.errors import InputError

Ids = NDArray[np.int32]
Positions = NDArray[np.intp]
Costs = NDArray[np.float64]
Flags = NDArray[np.bool_]

MAX_STEPS = 500_000_000
# A search costs this many steps, besides one for each edge.
_SEARCH = 5000
# Among equally cheap paths the one with fewer edges wins, so that one search tree does not take every tied row.
_HOP = 1e-13
# A group is solved as a matrix if it has at least this many edges, and at most this many cells for each.
_DENSE_EDGES, _DENSE_CELLS = 1024, 4


def assign(rows: Ids, columns: Ids, costs: Costs) -> Positions:
    """The positions of the chosen edges. No edge may be given twice, and no cost is negative."""
    if not len(costs):
        return np.empty(0, np.intp)
    costs = costs / (costs.max() or 1)
    sparse, chosen = np.ones(len(costs), bool), []
    for group in _dense_groups(rows, columns):
        sparse[group] = False
        chosen.append(group[_solve_dense(rows[group], columns[group], costs[group])])
    if len(rest := np.flatnonzero(sparse)):
        chosen.append(rest[_solve_sparse(rows[rest], columns[rest], costs[rest])])
    return np.concatenate(chosen)


def _dense_groups(rows: Ids, columns: Ids) -> list[Positions]:
    """Connected groups in which many pairs are edges. Their rows want the same columns, which stalls a search."""
    if np.bincount(rows).max() * np.bincount(columns).max() * _DENSE_CELLS < _DENSE_EDGES:
        return []
    height = int(rows.max()) + 1
    size = height + int(columns.max()) + 1
    graph = csr_array((np.ones(len(rows)), (rows, columns + height)), shape=(size, size))
    count, labels = csgraph.connected_components(graph, directed=False)
    groups = labels[rows]
    edges, heights, widths = (np.bincount(ids, minlength=count) for ids in (groups, labels[:height], labels[height:]))
    dense = (edges >= _DENSE_EDGES) & (heights * widths <= _DENSE_CELLS * edges)
    # The dense solver's worst case is cubic, at about a twentieth of a search's step each.
    if (heights * widths * np.minimum(heights, widths))[dense].sum() > 20 * MAX_STEPS:
        raise _too_crowded()
    inside = np.flatnonzero(dense[groups])
    return np.split(inside[np.argsort(groups[inside], kind="stable")], np.cumsum(edges[dense]))[:-1]


def _solve_dense(rows: Ids, columns: Ids, costs: Costs) -> Positions:
    from scipy.optimize import linear_sum_assignment

    (rows, height), (columns, width) = _renumber(rows - rows.min()), _renumber(columns - columns.min())
    table = np.full((height, width), min(height, width) + 1.0)  # dearer than any set of real pairs
    table[rows, columns] = costs
    partners = np.full(height, -1)
    paired, partner = linear_sum_assignment(table)
    partners[paired] = partner
    return np.flatnonzero(partners[rows] == columns)


def _solve_sparse(rows: Ids, columns: Ids, costs: Costs) -> Positions:
    """Where rows outnumber columns, the choice of which to leave out is made by solving that part from the other side.

    No largest matching has an edge between that part and the rest (Dulmage and Mendelsohn 1958).
    """
    if np.count_nonzero(np.bincount(rows)) > np.count_nonzero(np.bincount(columns)):
        rows, columns = columns, rows  # so that less is solved twice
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
    """A largest matching, and the cheapest one for the rows that it holds.

    `slack` is an edge's cost less its two potentials: never negative, and 0 where the edge is `held`. Each search
    starts from all free columns, so their potentials stay equal, and augments along one path in each of its trees.
    """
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
    done: list[Positions] = []
    steps = 0
    while len(edges):
        if (steps := steps + len(edges) + _SEARCH) > MAX_STEPS:
            raise _too_crowded()
        (rows, height), (columns, width) = _renumber(rows), _renumber(columns)
        # A matched row shares its column's node. Free rows have nodes of their own, after the columns.
        node, matched = np.full(height, -1, np.int32), np.flatnonzero(held)
        node[rows[matched]] = columns[matched]
        size = width + height - len(matched)
        node[node < 0] = np.arange(width, size)
        free = np.ones(width, bool)
        free[columns[matched]] = False
        if size == width or not free.any():
            break
        heads = node[rows]
        starts = np.concatenate([[0], np.cumsum(np.bincount(columns, minlength=size))]).astype(np.int32)
        graph = csr_array((slack + _HOP, heads, starts), shape=(size, size))
        distance, previous, source = csgraph.dijkstra(
            graph, indices=np.flatnonzero(free), min_only=True, return_predecessors=True
        )
        ends = width + np.flatnonzero(np.isfinite(distance[width:]))
        ends = ends[np.argsort(distance[ends], kind="stable")]
        moved = np.flatnonzero(_on_paths(previous, ends[np.unique(source[ends], return_index=True)[1]])[heads])
        held[moved] = previous[heads[moved]] == columns[moved]
        # A node that is on no path from a free column to a free row never will be.
        live = np.isfinite(distance)
        if len(done) < 3 or len(done) % 3 == 0:
            live &= _reachable(heads, columns, np.arange(size) >= width)
        keep = live[heads] & live[columns]
        done.append(edges[held & ~keep])
        edges, rows, columns, held = edges[keep], rows[keep], columns[keep], held[keep]
        slack = np.maximum(slack[keep] + distance[columns] - distance[heads[keep]], 0)
    return np.concatenate([*done, edges[held]])


def _on_paths(previous: Ids, ends: Positions) -> Flags:
    marks, before = bytearray(len(previous)), previous.data
    for node in ends.tolist():
        while node >= 0:
            marks[node] = 1
            node = before[node]
    return np.frombuffer(marks, bool)


def _too_crowded() -> InputError:
    return InputError(
        f"So many objects compete for the same partners that matching them would pass the limit of {MAX_STEPS:,} "
        "steps. Remove piled-up detections, score each frame apart, or match more strictly."
    )
