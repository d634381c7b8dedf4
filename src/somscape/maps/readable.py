"""A grown model drawn on a small regular map."""

from collections.abc import Sequence
from typing import Any

from sklearn.utils.validation import check_is_fitted

from somscape.maps.base import Map
from somscape.maps.som import SOM

UNITS_PER_CELL = 3
MOST_CELLS = 100


def readable_view(model: Map, shape: int | Sequence[int] | None = None, **parameters: Any) -> SOM:
    """Train a small regular map on another map's units, weighted by their hits.

    A grown graph in many dimensions is a tangle when drawn; the small map shows the same rows as tidy cells.

    Parameters
    ----------
    model : Map
        Any fitted map.
    shape : (rows, columns), default=None
        None gives a cell for every three units of `model`, and at most 100.
    **parameters
        Any others of `SOM`.

    Returns
    -------
    SOM
        Its `labels_`, of shape (units,), give each unit's cell, and its `hits_` count the training rows behind
        each cell. It takes the same rows as `model` does.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from somscape.maps import GrowingNeuralGas
    >>> gas = GrowingNeuralGas(max_units=40).fit(load_iris().data)
    >>> view = readable_view(gas, (3, 4))
    >>> view.labels_.shape, view.hits_.sum()
    ((40,), np.float64(150.0))
    """
    check_is_fitted(model)
    parameters.setdefault("max_units", max(4, min(len(model.codebook_) // UNITS_PER_CELL, MOST_CELLS)))
    view = SOM(shape, **parameters).fit(model.codebook_, sample_weight=model.hits_)
    if hasattr(model, "feature_names_in_"):
        view.feature_names_in_ = model.feature_names_in_
    if hasattr(model, "field_"):
        view.field_ = model.field_
    return view
