"""A network that grows layer by layer, as GMDH and GAME build it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from somscape.arrays import Array
from somscape.kernels import neurons
from somscape.storage import check_array, check_indices
from somscape.storage.serialization import Record

KINDS = ("linear", "polynomial", "sigmoid", "gaussian", "perceptron")
LEAST_GAIN = 0.005  # The share of the error that further layers must remove in order to be kept.
RIDGE = 10  # The penalty on squared weights, as a multiple of the mean squared error so far.


class Layer(NamedTuple):
    """Neurons in the layout of `kernels.neurons`, best first, and the best one's error on held-out rows."""

    kinds: Array
    inputs: Array
    weights: Array
    error: float


def n_weights(kind: int, n_inputs: int) -> int:
    """How many weights a neuron has."""
    linear = 1 + n_inputs
    sigmoid = 2 + n_inputs
    products = n_inputs * (n_inputs + 1) // 2
    return (linear, linear + products, 1 + sigmoid, 2 * linear, linear + neurons.HIDDEN * sigmoid)[kind]


def ridge_for(error: float) -> float:
    """The penalty that suits a given mean squared error: exact data get an exact fit."""
    return RIDGE * max(error, 1e-9)


def grow(layers: Iterator[Layer], max_layers: int, patience: int) -> list[Layer]:
    """Take layers until `patience` in a row have brought nothing, and go back to the best."""
    grown: list[Layer] = []
    best = 0
    for depth, layer in enumerate(islice(layers, max_layers)):
        grown.append(layer)
        if layer.error < (1 - LEAST_GAIN) * grown[best].error - 1e-7:
            best = depth
        if depth - best >= patience:
            break
    return grown[: best + 1]


@dataclass
class Network(Record):
    """Neurons in firing order; the last is the output.

    Attributes
    ----------
    n_features : int
        Signals below this number are the table's columns; signal ``n_features + i`` is neuron `i`.
    kinds : ndarray of shape (n_neurons,)
        Indices into `KINDS`.
    inputs : ndarray of shape (n_neurons, most_inputs)
        The signals that each neuron reads, padded with -1.
    weights : ndarray of shape (n_neurons, most_weights)
    low, high : float
        Every response is held between these, the range of the target, so that none can explode.
    """

    n_features: int
    kinds: Array
    inputs: Array
    weights: Array
    low: float
    high: float

    @classmethod
    def from_layers(cls, layers: list[Layer], signals: Array, y: Array) -> Self:
        """Keep the neurons that feed the last layer's best, and fit them once more, on all the rows."""
        n_features = len(signals)
        kinds, inputs, weights = (np.concatenate([layer[part] for layer in layers]) for part in range(3))
        kept = _feeding(inputs - n_features, len(kinds) - len(layers[-1].kinds))
        inputs = inputs[kept]
        inputs = np.where(
            inputs < n_features, inputs, n_features + np.searchsorted(kept, inputs - n_features)
        )
        network = cls(n_features, kinds[kept], inputs, weights[kept], float(y.min()), float(y.max()))
        network._refit(signals, y, ridge_for(layers[-1].error))
        return network

    @property
    def columns(self) -> Array:
        """The columns that the network reads."""
        return np.unique(self.inputs[(self.inputs >= 0) & (self.inputs < self.n_features)])

    def respond(self, signals: Array) -> Array:
        """The output for samples laid out as (n_features, n_rows)."""
        return self._fire(self._with_room(signals)).copy()

    def responses(self, signals: Array) -> Array:
        """Every neuron's response, of shape (n_neurons, n_rows)."""
        self._fire(room := self._with_room(signals))
        return room[self.n_features :].copy()

    def reliance(self, signals: Array) -> Array:
        """For each column, the mean squared change of the output when samples swap their values of it."""
        signals = self._with_room(signals)
        reliance = np.zeros(self.n_features)
        output = self._fire(signals).copy()
        for column in self.columns:
            signals[column] = signals[column, ::-1]
            change = self._fire(signals) - output
            reliance[column] = change @ change / len(change)
            signals[column] = signals[column, ::-1]
        return reliance

    def _fire(self, signals: Array) -> Array:
        responses = signals[self.n_features :]
        neurons.fire(signals, self.kinds, self.inputs, self.weights, self.low, self.high, responses)
        return np.asarray(responses[-1])

    def _with_room(self, signals: Array) -> Array:
        room = np.empty((self.n_features + len(self.kinds), signals.shape[1]))
        room[: self.n_features] = signals
        return room

    def _refit(self, signals: Array, y: Array, ridge: float) -> None:
        signals = self._with_room(signals)
        for i in range(len(self.kinds)):
            neuron = self.kinds[i : i + 1], self.inputs[i : i + 1], self.weights[i : i + 1]
            neurons.fit_neurons(signals, y, *neuron, ridge, 5)
            neurons.fire(signals, *neuron, self.low, self.high, signals[self.n_features + i :])

    def _check_loaded(self) -> None:
        size = len(self.kinds)
        check_indices("kinds", self.kinds, (max(size, 1),), len(KINDS))
        check_indices("inputs", self.inputs, (size, None), self.n_features + size - 1, start=-1)
        check_array("weights", self.weights, (size, None))
        for i, (kind, inputs) in enumerate(zip(self.kinds, self.inputs, strict=True)):
            too_few = n_weights(kind, int((inputs >= 0).sum())) > self.weights.shape[1]
            if too_few or inputs.max() >= self.n_features + i:
                raise ValueError(f"neuron {i} does not fit its network")


def _feeding(sources: Array, output: int) -> Array:
    """The neurons on which `output` depends, in order. `sources` has negative numbers for other signals."""
    needed = {output}
    for neuron in range(output, -1, -1):
        if neuron in needed:
            needed.update(source for source in sources[neuron].tolist() if source >= 0)
    return np.array(sorted(needed))
