"""One split of the rows, prepared on its training part alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import accuracy_score, mean_absolute_error, recall_score, root_mean_squared_error

from somscape.arrays import Array
from somscape.prepare import Preparation, TypedRows


@dataclass
class Fold:
    """Training and test rows, and the `[prepare]` settings by which both become matrices."""

    train: TypedRows
    test: TypedRows
    prepare: dict[str, Any]
    seed: int

    @cached_property
    def preparation(self) -> Preparation:
        return Preparation.of(self.prepare, self.seed)

    @cached_property
    def train_matrix(self) -> tuple[Array, Array]:
        """The training matrix and its target."""
        rows = self.preparation.fit_rows(self.train)
        return rows.matrix(), np.asarray(rows.target)

    @cached_property
    def test_matrix(self) -> Array:
        """The test matrix. It needs `train_matrix` first."""
        return self.preparation.transform_rows(self.test).matrix()

    def fit(self, model: Any, n_jobs: int | None = 1) -> Any:
        """A fitted copy of `model` that takes the fold's seed, and keeps a scale that the preparation gave."""
        model = clone(model)
        forced = {"random_state": self.seed, "n_jobs": n_jobs}
        if self.preparation.scales and type(model).__module__.startswith("somscape"):
            forced["scale"] = False
        changes = {
            name: forced[last] for name in model.get_params() if (last := name.split("__")[-1]) in forced
        }
        return model.set_params(**changes).fit(*self.train_matrix)


def losses(truth: Array, predicted: Array) -> Array:
    """Each row's squared error, or 1 for a wrong class."""
    return np.asarray((truth - predicted) ** 2 if truth.dtype.kind == "f" else truth != predicted, np.float64)


def scores(truth: Array, predicted: Array) -> tuple[float, float]:
    """Root mean squared and mean absolute error; or accuracy, over rows and as a mean over classes."""
    if truth.dtype.kind == "f":
        return root_mean_squared_error(truth, predicted), mean_absolute_error(truth, predicted)
    balanced = recall_score(truth, predicted, labels=np.unique(truth), average="macro")
    return accuracy_score(truth, predicted), balanced
