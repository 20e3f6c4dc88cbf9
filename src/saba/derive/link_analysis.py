"""PageRank and HITS on arrays of edges, in pieces, so that memory stays near eight bytes an edge."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

DAMPING = 0.85

# The summed change at which an iteration stops. PageRank's error shrinks by DAMPING at every step.
_TOLERANCE = 1e-9
_MAX_STEPS = 200
_PIECE = 2**16

Scores = NDArray[np.float64]


class Edges(NamedTuple):
    """Distinct edges between nodes numbered below `size`."""

    size: int
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]

    def pieces(self) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int32]]]:
        for start in range(0, len(self.sources), _PIECE):
            yield self.sources[start : start + _PIECE], self.targets[start : start + _PIECE]

    def reversed(self) -> "Edges":
        return Edges(self.size, self.targets, self.sources)

    def carry(self, scores: Scores) -> Scores:
        """For each node, the sum of the scores of the nodes that point to it."""
        sums = np.zeros(self.size)
        for sources, targets in self.pieces():
            np.add.at(sums, targets, scores.take(sources))
        return sums


def pagerank(edges: Edges, members: NDArray[np.bool_]) -> Scores:
    """PageRank in the graph of the members alone. A page without links passes its rank to all evenly."""
    inside = members.astype(np.float64)
    if not members.any():
        return inside
    even = inside / inside.sum()
    passed = DAMPING / np.maximum(edges.reversed().carry(inside), 1)
    ranks: Scores = even
    for _ in range(_MAX_STEPS):
        before, ranks = ranks, edges.carry(ranks * passed) * inside
        ranks += (1 - ranks.sum()) * even
        if np.abs(ranks - before).sum() < _TOLERANCE:
            break
    return ranks


def hits(edges: Edges, members: NDArray[np.bool_]) -> tuple[Scores, Scores]:
    """Kleinberg's hub and authority scores among the members. Each adds up to 1, or to 0 without edges."""
    inside = members.astype(np.float64)
    hubs = authorities = inside
    for _ in range(_MAX_STEPS // 2):
        before, authorities = hubs, edges.carry(hubs) * inside
        authorities /= authorities.sum() or 1
        hubs = edges.reversed().carry(authorities) * inside
        hubs /= hubs.sum() or 1
        if np.abs(hubs - before).sum() < 1e-6:
            break
    return hubs, authorities
