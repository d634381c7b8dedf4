"""GAME's genetic search for one layer's neurons, by deterministic crowding."""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.kernels.neurons import fire, fit_neurons
from somscape.supervised.network import Layer, n_weights, ridge_for

MOST_INPUTS = np.array([12, 4, 12, 4, 6])  # By kind; they bound the cost of a fit.
GENES = 1 + MOST_INPUTS.max()
MOST_WEIGHTS = max(n_weights(kind, most) for kind, most in enumerate(MOST_INPUTS.tolist()))
FITTED_SHARE = 2 / 3
COLUMN_SHARE = 0.7  # Of new input genes; the others may be any signal.
MUTATION = 0.2
STEPS = 5  # Of a curved neuron's fit


class _Population(NamedTuple):
    genes: Array  # A kind, then signals. A kind with few inputs carries its other genes unused.
    inputs: Array
    weights: Array
    responses: Array
    errors: Array


class Evolution:
    """Breeds layers on shuffled samples, of which the first fit the neurons and the rest judge them."""

    def __init__(self, signals: Array, y: Array, kinds: Array, room: int, rng: np.random.Generator) -> None:
        self.n_features = self.size = len(signals)
        self.signals = np.empty((self.size + room, len(y)))
        self.signals[: self.size] = signals
        self.y = y
        self.kinds = kinds
        self.rng = rng
        self.split = int(len(y) * FITTED_SHARE) + 1
        self.judged = slice(min(self.split, len(y) - 1), None)
        self.leaders = np.arange(self.size)
        self.depth = 0
        self.error = y.var() / 10

    def next_layer(self, width: int, population: int, generations: int) -> Layer:
        """Evolve neurons, and freeze the best `width` that differ in kind or inputs."""
        self.depth += 1
        living = self._trained(self._random_genes(population))
        for _ in range(generations):
            self._crowd(living)
        niches = {(living.genes[i, 0], *sorted(living.inputs[i])): i for i in np.argsort(-living.errors)}
        best = sorted(niches.values(), key=lambda i: living.errors[i])[:width]
        self.leaders = self.size + np.arange(len(best))
        self.signals[self.leaders] = living.responses[best]
        self.size += len(best)
        self.error = living.errors[best[0]]
        return Layer(living.genes[best, 0], living.inputs[best], living.weights[best], self.error)

    def _random_genes(self, n: int) -> Array:
        """The first input comes from the last layer; the others mostly from the columns."""
        draws = self.rng.random((2, n, 1 + min(self.depth, GENES - 1)))
        choices = np.where(draws[1] < COLUMN_SHARE, self.n_features, self.size)
        genes: Array = (draws[0] * choices).astype(np.int64)
        genes[:, 0] = self.kinds[(draws[0, :, 0] * len(self.kinds)).astype(np.int64)]
        genes[:, 1] = self.leaders[(draws[0, :, 1] * len(self.leaders)).astype(np.int64)]
        return genes

    def _crowd(self, living: _Population) -> None:
        """One generation: a child replaces the parent that it is more like, if it is better."""
        parents = self.rng.permutation(len(living.genes))[: len(living.genes) // 2 * 2]
        mates = parents[::-1]
        own = living.genes[parents]
        other = living.genes[mates]
        draws = self.rng.random((2, *own.shape))
        crossed = draws[0] + draws[0, ::-1] < 1  # The same for both children of a couple.
        mutated = draws[1] < max(MUTATION, 1 / own.shape[1])
        genes = np.where(mutated, self._random_genes(len(own)), np.where(crossed, other, own))
        nearer_own = (genes == own).sum(axis=1) - (genes == other).sum(axis=1)
        rivals = np.where(nearer_own + nearer_own[::-1] >= 0, parents, mates)
        children = self._trained(genes)
        better = children.errors < living.errors[rivals]
        for old, new in zip(living, children, strict=True):
            old[rivals[better]] = new[better]

    def _trained(self, genes: Array) -> _Population:
        kinds = genes[:, 0].copy()
        inputs = _inputs(genes)
        weights = self.rng.normal(0, 0.4, (len(genes), MOST_WEIGHTS))
        responses = np.empty((len(genes), len(self.y)))
        fit_neurons(self.signals, self.y[: self.split], kinds, inputs, weights, ridge_for(self.error), STEPS)
        fire(self.signals, kinds, inputs, weights, self.y.min(), self.y.max(), responses)
        errors = ((responses[:, self.judged] - self.y[self.judged]) ** 2).mean(axis=1)
        return _Population(genes, inputs, weights, responses, errors)


def _inputs(genes: Array) -> Array:
    """The signals that each neuron reads: no more than its kind allows, none twice, padded with -1."""
    inputs = np.full((len(genes), GENES - 1), -1)
    for row, (kind, *signals) in zip(inputs, genes.tolist(), strict=True):
        read = list(dict.fromkeys(signals))[: MOST_INPUTS[kind]]
        row[: len(read)] = read
    return inputs
