"""What the neural gas and the cell structures share: a graph that gains a unit every so many steps."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from somscape.arrays import Array
from somscape.engines import Source
from somscape.engines.sources import LARGEST_VALUE
from somscape.kernels import nearest
from somscape.kernels.graph import (
    BORN,
    DEGREE,
    ERROR,
    GAIN,
    ID,
    MOST_EDGES,
    NEIGHBOR,
    SIMPLICES,
    STAMP,
    STEP,
    UNITS,
    Graph,
    Rule,
)
from somscape.maps.dynamic import GROWING_SHARE, DynamicMap, Layout
from somscape.maps.geometry import Geometry, distinct_pairs
from somscape.maps.parameters import check_count, check_number
from somscape.maps.sammon import sammon
from somscape.maps.starts import SampleStatistics
from somscape.storage import check_array, check_indices
from somscape.storage.serialization import Record

MOST_SIMPLEX_CELLS = 2**25
COUNTER_MEMORY = 25  # Steps for each unit


@dataclass(eq=False)
class Growth(Record):
    """All but the codebook that a gas or a cell structure needs in order to go on learning.

    Attributes
    ----------
    counters : ndarray of shape (units,)
        Each unit's recent hits in a cell structure; its recent squared error in a gas.
    facts : ndarray of shape (units, 4)
        Each unit's number of edges, its serial number and, in a gas, its wins and the step of its last use.
    edges : ndarray of shape (edges, 2)
    stamps : ndarray of shape (edges,)
        The sum of the two ends' wins when the edge was last renewed.
    simplices : ndarray of shape (simplices, k + 1)
    step, born : int
        The rows learned and the units made so far.
    error : float
        The mean distance from the recent rows to their winners.
    """

    counters: Array
    facts: Array
    edges: Array
    stamps: Array
    simplices: Array
    step: int
    born: int
    error: float

    @classmethod
    def simplex(cls, count: int) -> "Growth":
        """The start of a cell structure: `count` units, all joined."""
        simplices = np.arange(count)[None]
        facts = np.zeros((count, 4), np.int64)
        facts[:, DEGREE] = count - 1
        facts[:, ID] = simplices[0]
        edges = edges_of(simplices)
        return cls(np.zeros(count), facts, edges, np.zeros(len(edges), np.int64), simplices, 0, count, 0.0)

    @classmethod
    def pair(cls) -> "Growth":
        """The start of a gas."""
        return replace(cls.simplex(2), simplices=np.empty((0, 2), np.int64))

    def _check_loaded(self) -> None:
        check_array("counters", self.counters, (None,))
        count = len(self.counters)
        check_indices("facts", self.facts, (count, 4), 2**62)
        check_indices("edges", self.edges, (None, 2), count)
        check_array("stamps", self.stamps, (len(self.edges),), np.integer)
        check_indices("simplices", self.simplices, (None, None), count)
        check_count("step", self.step, 0, 2**62)
        check_count("born", self.born, 0, 2**62)
        check_number("error", self.error)
        degrees = np.bincount(self.edges.ravel(), minlength=count)
        sound = count > 1 and degrees.all() and np.array_equal(degrees, self.facts[:, DEGREE])
        if not sound or not np.array_equal(self.edges, distinct_pairs(self.edges)):
            raise ValueError("the edges do not fit the units")


def edges_of(simplices: Array) -> Array:
    """The edges that belong to any of the (simplices, k + 1), each once."""
    return distinct_pairs(simplices[:, list(combinations(range(simplices.shape[1]), 2))].reshape(-1, 2))


class GraphLearner:
    """A growing graph in the kernels' form, with room for `capacity` units.

    `kernel` takes the graph and rows, learns until the graph is crowded, and returns how many rows it used.
    """

    def __init__(
        self, codebook: Array, growth: Growth, capacity: int, kernel: Callable[[Graph, Array], int]
    ) -> None:
        count = len(growth.counters)
        degrees = growth.facts[:, DEGREE]
        if len(codebook) != count or not abs(codebook).max() <= LARGEST_VALUE:
            raise ValueError(f"The codebook must have {count} rows of finite values.")
        self._kernel = kernel
        capacity = max(capacity, count)
        counts = np.zeros(5, np.int64)
        counts[[UNITS, SIMPLICES, MOST_EDGES]] = count, len(growth.simplices), degrees.max()
        counts[[STEP, BORN]] = growth.step, growth.born
        self.graph = Graph(
            nearest.pack(codebook, capacity),
            _lengthened(growth.counters, capacity),
            _lengthened(growth.facts.astype(np.int64), capacity),
            _links(growth, capacity, degrees.max() + 16),
            _lengthened(growth.simplices.astype(np.int64), 2 * len(growth.simplices) + 2 * capacity),
            counts,
            np.array([1.0, growth.error]),
        )

    @property
    def codebook(self) -> Array:
        return nearest.unpack(self.graph.units, self.graph.counts[UNITS])

    @property
    def ids(self) -> Array:
        return self.graph.facts[: self.graph.counts[UNITS], ID].copy()

    @property
    def error(self) -> float:
        return float(self.graph.levels[ERROR])

    @property
    def growth(self) -> Growth:
        graph = self.graph
        count = self.graph.counts[UNITS]
        units, slots = np.nonzero(np.arange(graph.links.shape[1]) < graph.facts[:count, DEGREE, None])
        neighbors = graph.links[units, slots, NEIGHBOR]
        stamps = graph.links[units, slots, STAMP]
        order = np.lexsort((neighbors, units))
        order = order[(units < neighbors)[order]]
        return Growth(
            graph.counters[:count] / graph.levels[GAIN],
            graph.facts[:count].copy(),
            np.column_stack([units[order], neighbors[order]]),
            stamps[order],
            graph.simplices[: graph.counts[SIMPLICES]].copy(),
            int(graph.counts[STEP]),
            int(graph.counts[BORN]),
            self.error,
        )

    def geometry(self, layout: Layout, rows: Source) -> Geometry:
        return Geometry(layout(self.codebook), self.growth.edges)

    def learn(self, rows: Array) -> None:
        while (used := self._kernel(self.graph, rows)) < len(rows):
            rows = rows[used:]
            self._make_room()

    def _make_room(self) -> None:
        links = self.graph.links
        simplices = self.graph.simplices
        counts = self.graph.counts
        if counts[SIMPLICES] * simplices.shape[1] * 4 > MOST_SIMPLEX_CELLS:
            raise ValueError(
                f"The structure has {counts[SIMPLICES]:,} simplices at {counts[UNITS]:,} units, which is too "
                "many to go on. Lower dimension or max_units."
            )
        if counts[MOST_EDGES] + 1 >= links.shape[1]:
            links = np.concatenate([links, np.zeros_like(links)], axis=1)
        simplices = _lengthened(simplices, max(len(simplices), 4 * counts[SIMPLICES]))
        self.graph = self.graph._replace(links=links, simplices=simplices)


def _lengthened(array: Array, length: int) -> Array:
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def _links(growth: Growth, capacity: int, slots: int) -> Array:
    ends = np.vstack([growth.edges, growth.edges[:, ::-1]])
    order = np.argsort(ends[:, 0], kind="stable")
    units, neighbors = ends[order].T
    links = np.zeros((capacity, slots, 2), np.int64)
    slot = np.arange(len(units)) - np.searchsorted(units, units)
    links[units, slot, NEIGHBOR] = neighbors
    links[units, slot, STAMP] = np.tile(growth.stamps, 2)[order]
    return links


class GrowingGraph(DynamicMap[GraphLearner]):
    """The base of `GrowingNeuralGas` and `GrowingCellStructures`."""

    growth_: Growth
    interval: int | None
    winner_rate: float
    neighbor_rate: float
    decay: float | None
    target_error: float

    @abstractmethod
    def _first_growth(self) -> Growth:
        """The graph before any row."""

    @abstractmethod
    def _kernel(self, rule: Rule) -> Callable[[Graph, Array], int]:
        """The model's loop, with its parameters filled in."""

    def _start(self, stats: SampleStatistics, rng: np.random.Generator) -> GraphLearner:
        growth = self._first_growth()
        rows = np.resize(rng.permutation(len(stats.rows)), len(growth.counters))
        return GraphLearner(stats.rows[rows], growth, self.max_units_, self._kernel(self._rule()))

    def _resume(self) -> GraphLearner:
        return GraphLearner(self.filled_codebook_, self.growth_, self.max_units_, self._kernel(self._rule()))

    def _keep(self, learner: GraphLearner) -> None:
        self.codebook_ = learner.codebook
        self.growth_ = learner.growth
        self.geometry_ = Geometry(sammon(self.codebook_), self.growth_.edges)

    def _rule(self) -> Rule:
        return Rule(
            self.max_units_,
            int(self.interval or max(1, GROWING_SHARE * self.steps_ // self.max_units_)),
            float(self.winner_rate),
            float(self.neighbor_rate),
            1 / (COUNTER_MEMORY * self.max_units_) if self.decay is None else float(self.decay),
            float(self.target_error),
        )

    def _default_steps(self) -> int:
        return max(super()._default_steps(), round((self.interval or 0) * self.max_units_ / GROWING_SHARE))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("interval", self.interval, optional=True)
        check_number("winner_rate", self.winner_rate, 0, 1)
        check_number("neighbor_rate", self.neighbor_rate, 0, 1)
        check_number("decay", self.decay, 0, 0.99, optional=True)
        check_number("target_error", self.target_error)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if self.__sklearn_is_fitted__():
            check_array("counters", self.growth_.counters, (len(self.codebook_),))
            simplices = self.growth_.simplices
            if len(simplices) and not np.array_equal(edges_of(simplices), self.growth_.edges):
                raise ValueError("the simplices do not fit the edges")
