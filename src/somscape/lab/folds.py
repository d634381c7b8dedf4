"""One split of the rows, prepared on its training part alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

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


def class_probabilities(model: Any, X: Array, n_classes: int) -> Array:
    """Each row's probability of each class, of shape (n_rows, n_classes). A class that no training row had gets 0."""
    probabilities = np.zeros((len(X), n_classes))
    probabilities[:, model.classes_] = model.predict_proba(X)
    return probabilities
