"""Agglomerative grouping of weighted points, optionally only along a graph's edges."""

from collections.abc import Callable

import numpy as np

from somscape.arrays import Array

# Lance and Williams: the distance from each group to the union of a and b. Ward's is the cost of merging.
UPDATES: dict[str, Callable[[Array, Array, float, float, float, Array], Array]] = {
    "ward": lambda to_a, to_b, ab, a, b, w: ((w + a) * to_a + (w + b) * to_b - w * ab) / (w + a + b),
    "single": lambda to_a, to_b, ab, a, b, w: np.minimum(to_a, to_b),
    "complete": lambda to_a, to_b, ab, a, b, w: np.maximum(to_a, to_b),
    "average": lambda to_a, to_b, ab, a, b, w: (a * to_a + b * to_b) / (a + b),
}


def merges(squared: Array, weights: Array, method: str, edges: Array | None = None) -> Array:
    """Merge points two by two, and return the (absorbed, survivor) pairs with shape (points - 1, 2).

    With `edges`, only groups that an edge joins may merge, for as long as there are any.
    """
    weights = weights.astype(float)
    cost = squared / np.add.outer(1 / weights, 1 / weights) if method == "ward" else np.sqrt(squared)
    queue = _Pairs(cost, edges)
    order = np.empty((len(weights) - 1, 2), np.int64)
    for step in range(len(order)):
        order[step] = a, b = queue.cheapest()
        cost[b] = cost[:, b] = UPDATES[method](cost[a], cost[b], cost[a, b], weights[a], weights[b], weights)
        weights[b] += weights[a]
        queue.merge(a, b)
    return order


def cut(order: Array, n_groups: int) -> Array:
    """Label the points with the groups that there are when `n_groups` remain."""
    roots = np.arange(len(order) + 1)
    for absorbed, survivor in order[: len(roots) - n_groups][::-1]:
        roots[absorbed] = roots[survivor]
    return np.unique(roots, return_inverse=True)[1]


class _Pairs:
    """The pairs of groups that may merge, and the cheapest partner of each group."""

    def __init__(self, cost: Array, edges: Array | None) -> None:
        self.cost = cost
        self.alive = np.ones(len(cost), bool)
        self.allowed: Array = np.full(cost.shape, edges is None)
        if edges is not None:
            self.allowed[edges[:, 0], edges[:, 1]] = self.allowed[edges[:, 1], edges[:, 0]] = True
        self.partner = np.zeros(len(cost), np.int64)
        self.least = np.empty(len(cost))
        self._refresh(np.arange(len(cost)))

    def cheapest(self) -> tuple[int, int]:
        if np.isinf(self.least.min()):
            self.allowed = np.outer(self.alive, self.alive)
            self._refresh(np.flatnonzero(self.alive))
        first = int(self.least.argmin())
        return first, int(self.partner[first])

    def merge(self, absorbed: int, survivor: int) -> None:
        self.allowed[survivor] = self.allowed[:, survivor] = self.allowed[survivor] | self.allowed[absorbed]
        self.allowed[absorbed] = self.allowed[:, absorbed] = self.alive[absorbed] = False
        stale = (self.partner == absorbed) | (self.partner == survivor)
        stale[[absorbed, survivor]] = True
        self._refresh(np.flatnonzero(stale & self.alive))
        self.least[absorbed] = np.inf

    def _refresh(self, groups: Array) -> None:
        self.allowed[groups, groups] = False
        costs = np.where(self.allowed[groups], self.cost[groups], np.inf)
        self.partner[groups] = costs.argmin(axis=1)
        self.least[groups] = costs.min(axis=1)
