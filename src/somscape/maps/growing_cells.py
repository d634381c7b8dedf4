"""Growing cell structures."""

from collections.abc import Callable

from somscape.arrays import Array, Seed
from somscape.kernels import cells
from somscape.kernels.graph import Graph, Rule
from somscape.maps.dynamic import GROWING_SHARE
from somscape.maps.growth import GrowingGraph, Growth
from somscape.maps.parameters import check_count, check_number

MAX_DIMENSION = 100


class GrowingCellStructures(GrowingGraph):
    """Fritzke's growing cell structures: a mesh of simplices that is refined where rows are dense.

    Parameters
    ----------
    max_units : int, optional
        The default is about ``5 * sqrt(rows)``, at most 900.
    dimension : int
        The simplices' dimension k: 1 for a chain, 2 for triangles, 3 for tetrahedra, and so on.
    epochs, steps : int, optional
        The length of training, in passes over the rows or in rows. The default is 250 steps for each unit.
    interval : int, optional
        The steps between insertions (λ). By default growth takes the first 60% of training.
    winner_rate, neighbor_rate : float
        How far the winner (ε_b) and its neighbors (ε_n) move toward a row.
    decay : float, optional
        The share (α) of its hits that each unit forgets at each step. The default is ``0.04 / max_units``.
    min_density : float
        The share (η) of the mean density under which a unit with a wide cell is removed, so that the mesh
        comes apart between clusters; 0.1 to 0.2 suits. Removal begins after 60% of training, and takes the
        sparsest unit in each interval. With 0 the mesh stays in one piece.
    target_error : float
        No unit is inserted while the recent quantization error is at most this.
    n_jobs : int
        Threads for `predict` and the measures. Learning is sequential.
    random_state : int, Generator or None

    Attributes
    ----------
    simplices_ : ndarray of shape (simplices, dimension + 1)
    growth_ : Growth
        What `partial_fit` goes on from. See `Map` for the other attributes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> cells = GrowingCellStructures(max_units=30, dimension=3).fit(load_iris().data)
    >>> cells.codebook_.shape, cells.simplices_.shape[1]
    ((30, 4), 4)
    """

    def __init__(
        self,
        max_units: int | None = None,
        *,
        dimension: int = 2,
        epochs: int | None = None,
        steps: int | None = None,
        interval: int | None = None,
        winner_rate: float = 0.06,
        neighbor_rate: float = 0.002,
        decay: float | None = None,
        min_density: float = 0.0,
        target_error: float = 0.0,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.max_units = max_units
        self.dimension = dimension
        self.epochs = epochs
        self.steps = steps
        self.interval = interval
        self.winner_rate = winner_rate
        self.neighbor_rate = neighbor_rate
        self.decay = decay
        self.min_density = min_density
        self.target_error = target_error
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def simplices_(self) -> Array:
        return self.growth_.simplices

    def _least_units(self) -> int:
        return int(self.dimension) + 1

    def _first_growth(self) -> Growth:
        return Growth.simplex(self._least_units())

    def _kernel(self, rule: Rule) -> Callable[[Graph, Array], int]:
        first_removal = int(GROWING_SHARE * self.steps_)  # A coarse mesh would lose whole clusters.
        return lambda graph, rows: cells.learn(graph, rows, rule, float(self.min_density), first_removal)

    def _check_parameters(self) -> None:
        check_count("dimension", self.dimension, 1, MAX_DIMENSION)
        check_number("min_density", self.min_density, 0, 1)
        super()._check_parameters()
