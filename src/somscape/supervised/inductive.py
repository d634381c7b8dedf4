"""What GMDH and GAME share: grown networks for each output, their formulas, and the ranking of inputs."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from somscape.arrays import Array
from somscape.engines.threads import in_order
from somscape.maps.parameters import check_count
from somscape.storage import check_array
from somscape.supervised.base import Classifier, Regressor, Supervised
from somscape.supervised.discriminant import fit_discriminant
from somscape.supervised.formulas import neuron_formulas, score_formula, sum_formula, trend_formula
from somscape.supervised.network import Layer, Network

RANKING_ROWS = 256
USUAL_NETWORKS = 20  # More classes than this share their networks.
READOUT_ROWS = 10_000


class Inductive(Supervised):
    """Averaged networks for the target or for each class. Subclasses say how one network's layers arise.

    Many classes share their networks, as in flexible discriminant analysis (Hastie, Tibshirani and Buja, 1994):
    each network learns random scores of the classes, and a linear discriminant reads all the neurons.
    """

    networks_: list[list[Network]]
    readout_: Array | None
    feature_importances_: Array
    max_rows: int
    n_jobs: int | None
    _most_columns: int  # As many as one network's search can look through

    def formulas(self, digits: int = 4) -> str:
        """The model as Python assignments, which need only `x` and NumPy's `clip`, `tanh` and `exp`.

        Parameters
        ----------
        digits : int
            Significant digits of the weights.

        Returns
        -------
        str
            The columns' standard scores `z` (0 where a value is missing), the neurons `n`, and then `y`,
            or for each class a ``share[label]`` in proportion to its probability.
        """
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        neurons: list[str] = []
        means = []
        for bag in self.networks_:
            outputs = []
            for network in bag:
                neurons += neuron_formulas(network, len(neurons) + 1, digits)
                outputs.append(f"n{len(neurons)}")
            means.append(outputs[0] if len(bag) == 1 else f"({' + '.join(outputs)}) / {len(bag)}")
        scores = [score_formula(self.scaler_, column, names[column]) for column in self._used]
        return "\n".join([*scores, *neurons, *self._answer_formulas(means, names, len(neurons), digits)])

    def _answer_formulas(self, means: list[str], names: Any, n_neurons: int, digits: int) -> list[str]:
        if isinstance(self, Regressor):
            slopes = self.trend_ * self.target_.scale / self.scaler_.scale
            lines = [
                trend_formula(self.scaler_, k, names[k], slopes[k]) for k in np.flatnonzero(slopes).tolist()
            ]
            y = f"y = {self.target_.center[0]:.12g} + {self.target_.scale[0]:.8g} * {means[0]}"
            return [y, *lines]
        assert isinstance(self, Classifier)
        labels = self.classes_.tolist()
        lines = []
        if self.readout_ is not None:
            signals = [*(f"z{column}" for column in self._used), *(f"n{k + 1}" for k in range(n_neurons))]
            lines = [f"score = [{', '.join(sum_formula(signals, w, digits) for w in self.readout_.T)}]"]
            means = [
                f"1 / sum(exp(clip(s - score[{k}], -99, 99)) for s in score)" for k in range(len(labels))
            ]
        elif self._n_outputs == 2:
            means = [f"1 - {means[0]}", *means]
        shares = (
            f"{label!r}: {mean}" if weight == 1 else f"{label!r}: {weight:.8g} * ({mean})"
            for label, weight, mean in zip(labels, self.class_weight_, means, strict=True)
        )
        return [*lines, "share = {" + ", ".join(shares) + "}"]

    @property
    def _used(self) -> Array:
        """The columns that some network reads."""
        return np.unique(np.concatenate([network.columns for bag in self.networks_ for network in bag]))

    def _n_shared(self) -> int:
        return USUAL_NETWORKS

    def _bag_size(self, n_targets: int) -> int:
        raise NotImplementedError

    def _grow(self, signals: Array, y: Array, rng: np.random.Generator) -> list[Layer]:
        """Layers for shuffled samples laid out as (n_features, n_rows)."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        for name in ("width", "max_layers", "patience"):
            check_count(name, getattr(self, name), 1, 100)
        check_count("max_rows", self.max_rows)

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        Z = self.scaler_.fill(Z)
        self.readout_ = None
        if self._n_outputs > USUAL_NETWORKS:
            self._fit_shared(Z, y, rng)
            return
        outputs = [1] if self._n_outputs == 2 else range(self._n_outputs)  # One class of two tells all.
        targets = [y] if isinstance(self, Regressor) else [y == output for output in outputs]
        self._fit_bags(Z, y, targets, self._bag_size(len(targets)), rng)

    def _fit_shared(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        rows = self._sample(y, READOUT_ROWS, rng)
        n_held = len(rows) // 8
        grown = np.setdiff1d(np.arange(len(y)), rows[:n_held])
        scores = rng.normal(size=(self._n_shared(), self._n_outputs))
        self._fit_bags(Z[grown], y[grown], list(scores[:, y[grown]]), 1, rng)
        self.networks_ = [[network for (network,) in self.networks_]]
        self.readout_ = fit_discriminant(self._all_signals(Z[rows]), y[rows], self._n_outputs, n_held)

    def _fit_bags(
        self, Z: Array, y: Array, targets: list[Array], size: int, rng: np.random.Generator
    ) -> None:
        jobs = [(target, int(seed)) for target in targets for seed in rng.integers(2**63, size=size)]
        grown = in_order(lambda job: self._fit_network(Z, y, *job), jobs, self.n_jobs)
        networks, reliances = zip(*grown, strict=True)
        self.networks_ = [list(networks[start : start + size]) for start in range(0, len(networks), size)]
        reliance = np.sum(reliances, axis=0)
        self.feature_importances_ = reliance / (reliance.sum() or 1)

    def _fit_network(self, Z: Array, y: Array, target: Array, seed: int) -> tuple[Network, Array]:
        rng = np.random.default_rng(seed)
        rows = self._sample(y, self.max_rows, rng)
        signals = Z[rows].T.copy()
        target = target[rows].astype(np.float64)
        kept = _promising(signals, target, self._most_columns)
        layers = [_renumbered(layer, kept, len(signals)) for layer in self._grow(signals[kept], target, rng)]
        network = Network.from_layers(layers, signals, target)
        return network, network.reliance(signals[:, :RANKING_ROWS])

    def _all_signals(self, Z: Array) -> Array:
        """The columns in use and every shared neuron's response, of shape (n_rows, n_signals)."""
        signals = self.scaler_.fill(Z).T.copy()
        return np.vstack([signals[self._used], *(net.responses(signals) for net in self.networks_[0])]).T

    def _responses(self, Z: Array) -> Array:
        """Every network's output, of shape (n_rows, n_outputs, bag size)."""
        signals = self.scaler_.fill(Z).T.copy()
        responses = np.array([[network.respond(signals) for network in bag] for bag in self.networks_])
        if self._n_outputs == 2:
            responses = np.concatenate([1 - responses, responses])
        return responses.transpose(2, 0, 1)

    def _outputs(self, Z: Array) -> Array:
        if self.readout_ is not None:
            return np.asarray(softmax(self.readout_[0] + self._all_signals(Z) @ self.readout_[1:], axis=1))
        return np.asarray(self._responses(Z).mean(axis=2))

    def _check_fitted_state(self) -> None:
        networks = [network for bag in self.networks_ for network in bag]
        sound = all(isinstance(net, Network) and net.n_features == self.n_features_in_ for net in networks)
        one_bag = self._n_outputs == 2 or self.readout_ is not None
        if not sound or len(self.networks_) != (1 if one_bag else self._n_outputs):
            raise ValueError("the networks do not fit the model")
        if self.readout_ is not None:
            n_signals = len(self._used) + sum(len(network.kinds) for network in networks)
            check_array("readout_", self.readout_, (1 + n_signals, self._n_outputs))


def _promising(signals: Array, y: Array, most: int) -> Array:
    """All the columns or, of a wide table, the `most` whose values or squares follow `y` most closely."""
    if len(signals) <= most:
        return np.arange(len(signals))
    merits = np.zeros(len(signals))
    for power in (signals, signals * signals):
        centered = power - power.mean(axis=1, keepdims=True)
        merits = np.maximum(merits, (centered @ y) ** 2 / (np.vecdot(centered, centered) + 1e-9))
    return np.sort(np.argsort(-merits, kind="stable")[:most])


def _renumbered(layer: Layer, kept: Array, n_features: int) -> Layer:
    """A layer that was grown on the `kept` columns, with the signals' numbers among all of them."""
    neurons = n_features + np.arange(max(layer.inputs.max() + 1 - len(kept), 0))
    return layer._replace(inputs=np.r_[kept, neurons, -1][layer.inputs])
