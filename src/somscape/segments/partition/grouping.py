"""Dividing the units of any map into groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra
from sklearn.utils import check_array

from somscape import maps
from somscape.arrays import Array
from somscape.config.map_config import Method
from somscape.engines import ArraySource, Source
from somscape.engines.threads import one_blas_thread
from somscape.maps import Map
from somscape.maps.parameters import check_count
from somscape.segments.partition import linkage
from somscape.segments.partition.kmeans import kmeans
from somscape.segments.partition.nodes import Nodes
from somscape.segments.partition.valleys import Valleys
from somscape.segments.sample import Sample

MOST_NODES = 1000
MOST_LINKED_NODES = 3600
NODES_PER_ROOT = 6.5  # Times the root of the rows. With more nodes, too few rows flow between each two.
MOST_NODES_ON_A_LINE = (
    80  # One boundary there is one pair of nodes, and among many pairs some are thin by chance.
)
KMEANS_STARTS = 30


def group_units(
    map: Map,
    n_groups: int,
    method: str = "auto",
    *,
    X: Any = None,
    weighted: bool = True,
    neighbors_only: bool = False,
    on: str = "codebook",
) -> Array:
    """Divide the units of a fitted map into groups. The same map always gives the same groups.

    Parameters
    ----------
    map : Map
    n_groups : int
    method : {"auto", "kmeans", "ward", "single", "complete", "average"}
        "auto" follows the gaps between the rows `X`. Without them it is k-means.
    X : array-like of shape (rows, features), or Source, optional
        The training rows.
    weighted : bool
        Weigh units by their hits. Empty units then take no part, and join the nearest group.
    neighbors_only : bool
        With a linkage, merge only groups that an edge of the map joins.
    on : {"codebook", "sammon"}
        Group the codebook, or its Sammon image in the plane.

    Returns
    -------
    ndarray of shape (units,)
        Each unit's group, from 0, largest first.

    Examples
    --------
    >>> from somscape import SOM
    >>> som = SOM.from_codebook([[0.0], [1.0], [2.0], [9.0], [10.0]], shape=5)
    >>> group_units(som, 2, "ward", weighted=False)
    array([0, 0, 0, 1, 1])
    """
    chosen = Method("kmeans" if method == "auto" and X is None else method, weighted, neighbors_only, on)
    chosen.check()
    with one_blas_thread():
        if X is None:
            grouping = Grouping(map, chosen, map.hits_ if map.hits_.any() else np.ones(len(map.hits_)))
        else:
            source = X if isinstance(X, Source) else _as_source(X)
            totals = map.scan(source, winners=True)
            sample = Sample.of(source, map, totals.winners)
            grouping = Grouping(map, chosen, totals.hits, sample.means, sample.rows)
        check_count("n_groups", n_groups, 1, grouping.most)
        return grouping.split(n_groups)


@dataclass
class Grouping:
    """The partitions of one map by one method.

    `means` (each unit's mean row) and `rows` (a sample with no missing values) are needed to find gaps.
    """

    map: Map
    method: Method
    hits: Array
    means: Array | None = None
    rows: Array | None = None

    @property
    def most(self) -> int:
        """The largest number of groups that can be made."""
        return len(self._nodes)

    def split(self, n_groups: int) -> Array:
        """Each unit's group, from 0, largest first."""
        nodes = self._nodes
        if self.method.name == "auto":
            labels = self.valleys.split(n_groups)
        elif self.method.name == "kmeans":
            labels = kmeans(nodes.points, nodes.hits, n_groups, KMEANS_STARTS)
        else:
            labels = linkage.cut(self._merges, n_groups)
        labels = labels[nodes.of_unit]
        by_size = np.lexsort((-np.bincount(labels), -np.bincount(labels, self.hits)))
        return np.asarray(by_size.argsort()[labels])

    def is_natural(self, groups: Array) -> bool:
        """Whether every boundary between groups of units is a gap in the rows."""
        nodes = self.valleys.nodes
        live = self.hits > 0
        labels = np.empty(len(nodes), np.int64)
        labels[nodes.of_unit[live]] = groups[live]
        return self.valleys.is_natural(labels)

    @cached_property
    def valleys(self) -> Valleys:
        assert self.means is not None and self.rows is not None
        limit = min(MOST_NODES, int(NODES_PER_ROOT * len(self.rows) ** 0.5) + 8)
        limit = min(limit, MOST_NODES_ON_A_LINE) if self.rows.shape[1] == 1 else limit
        return Valleys(Nodes.pooled(self.means, self.hits, limit), self.rows)

    @cached_property
    def _nodes(self) -> Nodes:
        name, weighted, neighbors_only, on = self.method
        if name == "auto":
            return self.valleys.nodes
        points = (
            self.means if name == "kmeans" and weighted and self.means is not None else self.map.codebook_
        )
        points = maps.sammon(points) if on == "sammon" else points
        weights = self.hits if weighted else np.ones(len(points))
        nodes = Nodes.pooled(points, weights, MOST_NODES if name == "kmeans" else MOST_LINKED_NODES)
        if neighbors_only:
            self._join_along_edges(nodes, np.flatnonzero(weights))
        return nodes

    def _join_along_edges(self, nodes: Nodes, live: Array) -> None:
        """Give each empty unit to the node that is fewest edges away, so that groups stay in one piece."""
        graph = self.map.geometry_.adjacency()
        *_, reached_from = dijkstra(
            graph, False, live, return_predecessors=True, unweighted=True, min_only=True
        )
        nodes.of_unit[reached_from >= 0] = nodes.of_unit[reached_from[reached_from >= 0]]

    @cached_property
    def _merges(self) -> Array:
        edges = self._nodes.of_unit[self.map.edges_] if self.method.neighbors_only else None
        return linkage.merges(self._nodes.squared, self._nodes.hits, self.method.name, edges)


def _as_source(X: Any) -> Source:
    return ArraySource(check_array(X, accept_sparse="csr", ensure_all_finite=False))
