"""Growing neural gas."""

from collections.abc import Callable

import numpy as np

from somscape.arrays import Array, Seed
from somscape.kernels import gas
from somscape.kernels.graph import Graph, Rule
from somscape.maps.growth import GrowingGraph, Growth
from somscape.maps.parameters import check_count, check_number


class GrowingNeuralGas(GrowingGraph):
    """Fritzke's growing neural gas: units appear where the error is greatest, and edges where rows lie.

    The graph takes the shape of the data, in any dimension, and comes apart where the data does.

    Parameters
    ----------
    max_units : int, optional
        The default is about ``5 * sqrt(rows)``, at most 900.
    epochs, steps : int, optional
        The length of training, in passes over the rows or in rows. The default is 250 steps for each unit.
    interval : int, optional
        The steps between insertions (λ). By default growth takes the first 60% of training.
    winner_rate, neighbor_rate : float
        How far the winner (ε_b) and its neighbors (ε_n) move toward a row.
    max_age : int
        An edge goes when its ends have won more rows than this since they were last winner and runner-up.
    relief : float
        The factor (α) on the errors of the two units between which one is inserted.
    decay : float, optional
        The share of its error that each unit forgets at each step. The default is ``0.04 / max_units``.
    patience : float or None
        A unit goes when it has been neither winner nor runner-up for ``patience * max_units`` steps, which
        frees the units that a drifting stream leaves behind. With None they stay, as in Fritzke's paper.
    target_error : float
        No unit is inserted while the recent quantization error is at most this.
    n_jobs : int
        Threads for `predict` and the measures. Learning is sequential.
    random_state : int, Generator or None

    Attributes
    ----------
    growth_ : Growth
        What `partial_fit` goes on from. See `Map` for the other attributes.

    Examples
    --------
    >>> from scipy.sparse.csgraph import connected_components
    >>> from sklearn.datasets import make_moons
    >>> gas = GrowingNeuralGas(max_units=50).fit(make_moons(1000, noise=0.05, random_state=0)[0])
    >>> gas.codebook_.shape, connected_components(gas.geometry_.adjacency())[0]
    ((50, 2), 2)
    """

    def __init__(
        self,
        max_units: int | None = None,
        *,
        epochs: int | None = None,
        steps: int | None = None,
        interval: int | None = None,
        winner_rate: float = 0.15,
        neighbor_rate: float = 0.001,
        max_age: int = 50,
        relief: float = 0.5,
        decay: float | None = None,
        patience: float | None = 25,
        target_error: float = 0.0,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.max_units = max_units
        self.epochs = epochs
        self.steps = steps
        self.interval = interval
        self.winner_rate = winner_rate
        self.neighbor_rate = neighbor_rate
        self.max_age = max_age
        self.relief = relief
        self.decay = decay
        self.patience = patience
        self.target_error = target_error
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _least_units(self) -> int:
        return 2

    def _first_growth(self) -> Growth:
        return Growth.pair()

    def _kernel(self, rule: Rule) -> Callable[[Graph, Array], int]:
        idle = np.inf if self.patience is None else float(self.patience) * rule.max_units
        return lambda graph, rows: gas.learn(graph, rows, rule, int(self.max_age), float(self.relief), idle)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("max_age", self.max_age, 0)
        check_number("relief", self.relief, 0, 1)
        check_number("patience", self.patience, 1, optional=True)
