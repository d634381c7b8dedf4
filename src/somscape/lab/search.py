"""Automatic choice of the steps of preparation, and of a map's size and radius."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.model_selection import KFold

from somscape.arrays import Array, Seed
from somscape.engines import ArraySource
from somscape.lab.folds import Fold
from somscape.lab.measures import losses, scores
from somscape.maps import SOM
from somscape.maps.parameters import check_number, first_and_last, usual_units
from somscape.prepare import TypedRows
from somscape.prepare.base import some_rows

STEPS: dict[str, tuple[Any, ...]] = {
    "missing": ("mean", "median", "class", "predict", "drop"),
    "scale": ("log", "minmax", "robust", "decimal"),
    "drop": (True,),
    "outliers": (True,),
    "select": ("tree", "forward", "backward", "stepwise"),
    "project": ("pca", "ica"),
    "smooth": ("depth", "regression"),
    "discretize": ("depth", "width", "v-optimal", "maxdiff"),
}
SIZES = (0.125, 0.25, 0.5, 1, 2, 4)  # Times the usual number of units
RADII = (0.3, 0.5, 0.7, 1.0, 1.5)
MOST_COLUMNS_IN_TURN = 12  # Selecting one column at a time costs their square.
SURE = 1.645  # Standard errors by which a change must win: luck does that once in twenty times.
INNER_FOLDS = 3
MAP_SEARCH_ROWS = 20_000


class Candidate(NamedTuple):
    """An unfitted model and the `[prepare]` settings that go with it."""

    model: Any
    prepare: dict[str, Any]

    def changed(self, key: str, value: Any) -> "Candidate":
        if key in STEPS:
            return Candidate(self.model, self.prepare | {key: value})
        return Candidate(clone(self.model).set_params(**{f"map__{key}": value}), self.prepare)


@dataclass
class CandidateSearch:
    """Try the choices for each step in turn, and keep one that clearly wins in a cross-validation of `rows`.

    Attributes
    ----------
    trials : list of dict
        Each has the `step`, the `choice`, its `score`, and whether it was `kept`.
    """

    rows: TypedRows
    seed: int
    trials: list[dict[str, Any]] = field(default_factory=list)

    def improve(self, candidate: Candidate) -> Candidate:
        """The best candidate found from `candidate`. Steps that it already sets stay as they are."""
        sample = replace(self, rows=self.rows.take(some_rows(len(self.rows.values), self.seed)))
        best = sample._try(candidate, "start", "as given")
        self.trials[0]["kept"] = True
        for key, choices in self._choices(candidate):
            tried = [sample._try_or_skip(candidate.changed(key, choice), key, choice) for choice in choices]
            winner = int(np.argmin([loss.mean() for loss in tried]))
            if _clearly_less(tried[winner], best):
                candidate = candidate.changed(key, choices[winner])
                best = tried[winner]
                self.trials[winner - len(choices)]["kept"] = True
        return candidate

    def _choices(self, candidate: Candidate) -> Iterator[tuple[str, Sequence[Any]]]:
        for key, choices in STEPS.items():
            if key not in candidate.prepare and (key != "missing" or np.isnan(self.rows.values).any()):
                too_wide = key == "select" and self.rows.encoding().n_features > MOST_COLUMNS_IN_TURN
                yield key, choices[:1] if too_wide else choices
        if isinstance(som := getattr(candidate.model, "map", None), SOM):
            if som.shape is None:
                yield "shape", map_shapes(len(self.rows.values), som.max_units)
            if som.radius == SOM().radius:
                yield "radius", [(None, radius) for radius in RADII]

    def _try(self, candidate: Candidate, key: str, choice: Any) -> Array:
        """Each row's loss when it is held out."""
        truth = np.asarray(self.rows.target)
        predicted = np.empty_like(truth)
        for train, test in KFold(min(INNER_FOLDS, len(truth))).split(truth):
            fold = Fold(self.rows.take(train), self.rows.take(test), candidate.prepare, self.seed)
            predicted[test] = fold.fit(candidate.model).predict(fold.test_matrix)
        self.trials.append(
            {"step": key, "choice": choice, "score": scores(truth, predicted)[0], "kept": False}
        )
        return losses(truth, predicted)

    def _try_or_skip(self, candidate: Candidate, key: str, choice: Any) -> Array:
        try:
            return self._try(candidate, key, choice)
        except ValueError:  # The step does not suit these rows, as class means do not suit a number.
            self.trials.append({"step": key, "choice": choice, "score": None, "kept": False})
            return np.full(len(self.rows.values), np.inf)


def _clearly_less(loss: Array, best: Array) -> bool:
    gains = best - loss
    if not (np.isfinite(gains).all() and gains.mean() > 0):
        return False
    reach = np.quantile(abs(gains[gains != 0]), 0.95)  # One vast error would drown all other evidence.
    gains = gains.clip(-reach, reach)
    return bool(gains.mean() > SURE * gains.std() / np.sqrt(len(gains)))


def map_shapes(n_rows: int, max_units: int) -> list[tuple[int, int]]:
    """Shapes from an eighth to four times the usual ``5 * sqrt(rows)`` units. Their rows are even, for a torus."""
    units = [min(size * usual_units(n_rows, np.inf), max_units) for size in SIZES]
    heights = [max(2, 2 * round((count / 1.5) ** 0.5 / 2)) for count in units]
    return sorted({(rows, max(2, int(count // rows))) for rows, count in zip(heights, units, strict=True)})


class MapSearch(NamedTuple):
    """What `search_map` found.

    Attributes
    ----------
    best : SOM
        Unfitted, with the chosen shape and radius.
    trials : polars.DataFrame
        Each shape and last radius, with its quantization and topographic error on the held-out rows.
    """

    best: SOM
    trials: pl.DataFrame


def search_map(
    X: Any,
    som: SOM | None = None,
    *,
    shapes: Sequence[tuple[int, int]] | None = None,
    radii: Sequence[float] = RADII,
    max_topographic_error: float = 0.1,
    tolerance: float = 0.05,
    random_state: Seed = 0,
) -> MapSearch:
    """Choose a map's size and last radius with no target, on a quarter of the rows that no map was trained on.

    Of the maps that are well enough ordered, it takes the smallest whose quantization error is close to the least.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features), or Source
        At most 20,000 rows of it are used.
    som : SOM, default=None
        Gives the other parameters.
    shapes : sequence of (int, int), default=None
        The shapes to try. None means six sizes around the usual one.
    radii : sequence of float, default=(0.3, 0.5, 0.7, 1.0, 1.5)
        The last radii to try.
    max_topographic_error : float, default=0.1
        If no map is under it, the best ordered one is taken.
    tolerance : float, default=0.05
        How far above the least quantization error is close, as a share of it.
    random_state : int, Generator or None, default=0
        Seeds the sample.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(size=(400, 2))
    >>> search_map(X, shapes=[(2, 2), (8, 8)]).best.shape
    (8, 8)
    """
    check_number("tolerance", tolerance)
    som = SOM() if som is None else som
    rows = clone(som)._source(X, reset=True).sample(MAP_SEARCH_ROWS, np.random.default_rng(random_state))
    if (held := len(rows.values) // 4) == 0:
        raise ValueError("A search needs at least 4 rows.")
    test = ArraySource(*rows.select(slice(held)))
    train = ArraySource(*rows.select(slice(held, None)))
    tried = product(shapes or map_shapes(len(rows.values), som.max_units), radii)
    maps = [clone(som).set_params(shape=shape, radius=(None, float(radius))) for shape, radius in tried]
    trials = pl.DataFrame([_measured(clone(candidate).fit(train), test) for candidate in maps])
    disorder = pl.col("topographic_error")
    error = pl.col("quantization_error")
    ordered = trials.with_row_index().filter(disorder <= disorder.min().clip(max_topographic_error))
    close = ordered.filter(error <= (1 + tolerance) * error.min())
    return MapSearch(maps[close.sort("units", error)["index"][0]], trials)


def _measured(som: SOM, test: ArraySource) -> dict[str, Any]:
    return {
        "shape": "x".join(map(str, np.atleast_1d(som.shape_))),
        "units": len(som.codebook_),
        "radius": first_and_last("radius", som.radius)[1],
        "quantization_error": som.quantization_error(test),
        "topographic_error": som.topographic_error(test),
    }
