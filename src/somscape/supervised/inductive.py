"""What GMDH and GAME share: grown networks for each output, their formulas, and the ranking of inputs."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from somscape.arrays import Array
from somscape.engines.threads import in_order
from somscape.maps.parameters import check_count
from somscape.supervised.base import Regressor, Supervised
from somscape.supervised.formulas import neuron_formulas, score_formula
from somscape.supervised.network import Layer, Network

RANKING_ROWS = 256


class Inductive(Supervised):
    """Averaged networks for the target or for each class. Subclasses say how one network's layers arise."""

    networks_: list[list[Network]]
    feature_importances_: Array
    max_rows: int
    n_jobs: int | None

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
            or ``share[label]`` for each class.
        """
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        used = sorted(
            {int(column) for bag in self.networks_ for network in bag for column in network.columns}
        )
        neurons: list[str] = []
        means = []
        for bag in self.networks_:
            outputs = []
            for network in bag:
                neurons += neuron_formulas(network, len(neurons) + 1, digits)
                outputs.append(f"n{len(neurons)}")
            means.append(outputs[0] if len(bag) == 1 else f"({' + '.join(outputs)}) / {len(bag)}")
        scores = [score_formula(self.scaler_, column, names[column]) for column in used]
        return "\n".join([*scores, *neurons, *self._answer_formulas(means)])

    def _answer_formulas(self, means: list[str]) -> list[str]:
        if isinstance(self, Regressor):
            return [f"y = {self.target_.center[0]:.12g} + {self.target_.scale[0]:.8g} * {means[0]}"]
        means = [f"1 - {means[0]}", *means] if self._n_outputs == 2 else means
        shares = (f"{label!r}: {mean}" for label, mean in zip(self.classes_.tolist(), means, strict=True))
        return ["share = {" + ", ".join(shares) + "}"]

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
        targets = [1] if self._n_outputs == 2 else list(range(self._n_outputs))  # One class of two tells all.
        size = self._bag_size(len(targets))
        jobs = [(target, int(seed)) for target in targets for seed in rng.integers(2**63, size=size)]
        grown = in_order(lambda job: self._fit_network(Z, y, *job), jobs, self.n_jobs)
        networks, reliances = zip(*grown, strict=True)
        self.networks_ = [list(networks[start : start + size]) for start in range(0, len(networks), size)]
        reliance = np.sum(reliances, axis=0)
        self.feature_importances_ = reliance / (reliance.sum() or 1)

    def _fit_network(self, Z: Array, y: Array, output: int, seed: int) -> tuple[Network, Array]:
        rng = np.random.default_rng(seed)
        rows = self._sample(y, self.max_rows, rng)
        signals = Z[rows].T.copy()
        target = self._columns(y[rows])[:, output].copy()
        network = Network.from_layers(self._grow(signals, target, rng), signals, target)
        return network, network.reliance(signals[:, :RANKING_ROWS])

    def _responses(self, Z: Array) -> Array:
        """Every network's output, of shape (n_rows, n_outputs, bag size)."""
        signals = self.scaler_.fill(Z).T.copy()
        responses = np.array([[network.respond(signals) for network in bag] for bag in self.networks_])
        if self._n_outputs == 2:
            responses = np.concatenate([1 - responses, responses])
        return responses.transpose(2, 0, 1)

    def _outputs(self, Z: Array) -> Array:
        return np.asarray(self._responses(Z).mean(axis=2))

    def _check_fitted_state(self) -> None:
        networks = [network for bag in self.networks_ for network in bag]
        sound = all(isinstance(net, Network) and net.n_features == self.n_features_in_ for net in networks)
        if not sound or len(self.networks_) != (1 if self._n_outputs == 2 else self._n_outputs):
            raise ValueError("the networks do not fit the model")
