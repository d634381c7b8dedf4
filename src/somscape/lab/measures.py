"""How good predictions are: their scores, and how well probabilities rank the rows."""

from typing import NamedTuple

import numpy as np
from sklearn import config_context, metrics

from somscape.arrays import Array

DEPTHS = np.arange(101) / 100  # The shares of the rows, from the top, at which gains are taken
LIFT_PERCENT = 10


class Ranking(NamedTuple):
    """How well each class's probability brings its rows to the top.

    Attributes
    ----------
    auc : float
        The area under the ROC curve of each class against the rest, as a mean over the classes that have rows.
    found : ndarray of shape (n_classes, 101)
        How many of the class's rows are among the top 0%, 1%, ... of all rows.
    """

    auc: float
    found: Array


def losses(truth: Array, predicted: Array) -> Array:
    """Each row's squared error, or 1 for a wrong class."""
    return np.asarray((truth - predicted) ** 2 if truth.dtype.kind == "f" else truth != predicted, np.float64)


def scores(truth: Array, predicted: Array) -> tuple[float, float]:
    """Root mean squared and mean absolute error; or accuracy, over rows and as a mean over classes."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        if truth.dtype.kind == "f":
            return metrics.root_mean_squared_error(truth, predicted), metrics.mean_absolute_error(
                truth, predicted
            )
        # One call gives both, in less than half the time of two. That counts over a thousand small splits.
        counts = metrics.confusion_matrix(
            truth, predicted, labels=np.arange(max(truth.max(), predicted.max(), 1) + 1)
        )
    sizes = counts.sum(axis=1)
    return float(counts.trace() / len(truth)), float(np.mean(counts.diagonal()[sizes > 0] / sizes[sizes > 0]))


def ranking(truth: Array, probabilities: Array) -> Ranking:
    """Rank the rows by each column of `probabilities`. Rows that tie count as if in random order."""
    found = np.zeros((probabilities.shape[1], len(DEPTHS)))
    areas = []
    for label in np.unique(truth):
        _, places = np.unique(-probabilities[:, label], return_inverse=True)
        rows = np.r_[0, np.bincount(places).cumsum()]
        hits = np.r_[0, np.bincount(places, truth == label).cumsum()]
        found[label] = np.interp(DEPTHS * len(truth), rows, hits)
        if pairs := hits[-1] * (len(truth) - hits[-1]):
            areas.append(np.trapezoid(hits, rows - hits) / pairs)
    return Ranking(float(np.mean(areas)) if areas else np.nan, found)


def lift(found: Array) -> float:
    """How many times as common a class is in the top tenth as in all rows, given its row of `Ranking.found`."""
    return float(found[LIFT_PERCENT] / found[-1] / DEPTHS[LIFT_PERCENT]) if found[-1] else np.nan
