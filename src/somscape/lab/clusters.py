"""DyKoM's protocol: a map and its clusters are made without the classes, which only name the clusters."""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from somscape.arrays import Array, Seed, unmasked
from somscape.maps import SOM, Map, MultilayerSOM
from somscape.maps.parameters import check_count, check_flags
from somscape.segments import group_units
from somscape.storage import check_array, check_indices
from somscape.supervised.base import Classifier, ClassWeight


class ClusterClassifier(Classifier):
    """Train a map without the classes, group its units, and name each group by its commonest class.

    Parameters
    ----------
    map : Map, default=None
        Any unfitted map; None means ``SOM()``. Of a multilayer map, the highest layer with enough units is grouped.
    n_groups : int, default=None
        The number of groups. None means as many as there are classes.
    method : str, default="ward"
        How units are grouped, as for `group_units`. This and the next two defaults are DyKoM's.
    weighted : bool, default=False
        Let a unit count by the rows that it wins.
    on : str, default="sammon"
        Where distances between units are measured, as for `group_units`; by default on their Sammon image.
    scale : bool, default=True
        Measure distances between standard scores. If False, the columns are used as given.
    class_weight : "balanced" or dict, default=None
        How much a row of each class counts; "balanced" gives every class the same total. The probabilities are
        multiplied by the weights, so a heavier class is predicted more often.
    random_state : int, Generator or None, default=0
        Seeds the default map. A given map has its own seed.

    Attributes
    ----------
    map_ : Map
        Fitted on ``scaler_.transform(X)``.
    groups_ : ndarray of shape (n_units,)
        Each unit's group.
    outputs_ : ndarray of shape (n_groups + 1, n_classes)
        Class shares of each group, and last of all rows.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of `predict_proba`.
    class_weight_ : ndarray of shape (n_classes,)
        Their weights.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.

    References
    ----------
    J. Vesanto and E. Alhoniemi, "Clustering of the self-organizing map", IEEE Transactions on Neural Networks 11(3),
    2000.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ClusterClassifier(scale=False).fit(X, y).score(X, y) > 0.8
    True
    """

    map_: Map
    groups_: Array
    outputs_: Array

    def __init__(
        self,
        map: Map | None = None,
        n_groups: int | None = None,
        *,
        method: str = "ward",
        weighted: bool = False,
        on: str = "sammon",
        scale: bool = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        self.map = map
        self.n_groups = n_groups
        self.method = method
        self.weighted = weighted
        self.on = on
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state

    def regroup(self, X: Any, y: Any) -> Self:
        """Group and name the units afresh, as after damage, given the training rows and their classes."""
        self._group(
            self.scaler_.transform(np.asarray(unmasked(X), np.float64)), np.searchsorted(self.classes_, y)
        )
        return self

    def _check_parameters(self) -> None:
        if not isinstance(self.map, Map | None):
            raise ValueError(f"map must be one of somscape's maps, such as SOM(), not {self.map!r}.")
        check_flags(self, "weighted")
        check_count("n_groups", self.n_groups, optional=True)

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        self.map_ = (SOM(random_state=self.random_state) if self.map is None else clone(self.map)).fit(Z)
        self._group(Z, y)

    def _group(self, Z: Array, y: Array) -> None:
        winners = self._winners(Z)
        self.groups_ = self._divide(Z, winners[winners >= 0])
        counts = np.zeros((self.groups_.max() + 2, self._n_outputs))
        np.add.at(counts, (self.groups_[winners[winners >= 0]], y[winners >= 0]), 1)
        counts[~counts.any(axis=1)] = np.bincount(y, minlength=self._n_outputs)
        self.outputs_ = counts / counts.sum(axis=1, keepdims=True)

    def _divide(self, Z: Array, winners: Array) -> Array:
        layer = copy(self._layers[-1])
        layer.hits_ = np.bincount(winners, minlength=len(layer.codebook_)).astype(np.float64)
        n_groups = min(self._n_groups, int(np.count_nonzero(layer.hits_)))
        if self.method == "auto":
            return group_units(layer, n_groups, X=Z)
        return group_units(layer, n_groups, self.method, weighted=self.weighted, on=self.on)

    @property
    def _n_groups(self) -> int:
        return self.n_groups or self._n_outputs

    @property
    def _layers(self) -> list[Map]:
        """The map's layers, up to the last that has a unit for each group."""
        first, *upper = getattr(self.map_, "layers_", [self.map_])
        return [first, *(layer for layer in upper if len(layer.codebook_) >= self._n_groups)]

    def _winners(self, Z: Array) -> Array:
        if isinstance(self.map_, MultilayerSOM):
            return self.map_.predict_layers(Z)[:, len(self._layers) - 1]
        return np.asarray(self.map_.predict(Z))

    def _outputs(self, Z: Array) -> Array:
        return np.asarray(self.outputs_[np.append(self.groups_, -1)[self._winners(Z)]])

    def _check_fitted_state(self) -> None:
        check_array("outputs_", self.outputs_, (None, self._n_outputs))
        check_indices("groups_", self.groups_, (len(self._layers[-1].codebook_),), len(self.outputs_))
