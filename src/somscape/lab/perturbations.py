"""Noise in the data, and damage to the units of a trained model."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from somscape.arrays import Array
from somscape.lab.clusters import ClusterClassifier
from somscape.prepare import TypedRows


def add_noise(rows: TypedRows, share: float, rng: np.random.Generator) -> TypedRows:
    """Give each number Gaussian noise whose deviation is `share` of its size.

    Levels and dates have no size, so that share of their cells is drawn again from the column.
    """
    values = rows.values.copy()
    for column, cells in zip(rows.columns, values.T, strict=True):
        if column.kind == "number":
            cells *= rng.normal(1, share, len(cells))
        else:
            cells[:] = np.where(rng.random(len(cells)) < share, rng.permutation(cells), cells)
    return replace(rows, values=values)


def has_units(model: Any) -> bool:
    """Whether a fitted model has a codebook to damage."""
    return hasattr(model, "map_") or hasattr(model, "codebook_")


def damaged(model: Any, share: float, X: Array, y: Array, rng: np.random.Generator) -> Any:
    """A copy of a fitted model in which `share` of the units of every layer are random vectors.

    The vectors are uniform over the range of the training rows `X`. The units keep their answers, except that
    a `ClusterClassifier` is grouped and named after the damage, with the classes `y`, as in DyKoM.

    Examples
    --------
    >>> from somscape import LVQClassifier
    >>> X, y = np.arange(20.0)[:, None], np.arange(20) // 10
    >>> model = LVQClassifier(n_prototypes=4).fit(X, y)
    >>> int((damaged(model, 0.5, X, y, np.random.default_rng(0)).codebook_ != model.codebook_).sum())
    2
    """
    model = deepcopy(model)
    holder, rows = (model.map_, model.scaler_.transform(X)) if hasattr(model, "map_") else (model, X)
    low, high = np.nan_to_num([np.fmin.reduce(rows), np.fmax.reduce(rows)])
    for layer in getattr(holder, "layers_", [holder]):
        units = len(layer.codebook_)
        # The draws do not depend on the share, so each point of a curve adds to the damage of the last.
        order = rng.permutation(units)
        vectors = rng.uniform(low, high, (units, len(low)))
        chosen = order[: int(share * units + rng.random())]  # Right on average, even for three units
        layer.codebook_[chosen] = vectors[chosen]
    return model.regroup(X, y) if isinstance(model, ClusterClassifier) else model
