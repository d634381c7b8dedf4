"""Linear discriminant analysis of many signals, shrunk and calibrated on rows that were held out."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from somscape.arrays import Array

SHRINKAGES = 10.0 ** np.arange(-4, 2)  # Added to the variances of standardized signals within the classes


def fit_discriminant(signals: Array, y: Array, n_classes: int, n_held: int) -> Array:
    """Weights of shape (1 + n_signals, n_classes), constants first, whose softmax gives the classes' shares.

    `signals` has shape (n_rows, n_signals). Its first `n_held` rows choose the shrinkage and the sharpness.
    """
    center = signals.mean(axis=0)
    scale = signals.std(axis=0) + 1e-9
    X = (signals - center) / scale
    trial = _Discriminant(X[n_held:], y[n_held:], n_classes)
    fair = np.flatnonzero(np.isin(y[:n_held], y[n_held:]))
    tried = [(*trial.calibrated(shrinkage, X[fair], y[fair]), shrinkage) for shrinkage in SHRINKAGES]
    _, sharpness, shrinkage = min(tried)
    final = _Discriminant(X, y, n_classes)
    constants, slopes = final.weights(shrinkage)
    slopes = sharpness * slopes / scale[:, None]
    return np.vstack([sharpness * constants + final.log_priors - center @ slopes, slopes])


class _Discriminant:
    def __init__(self, X: Array, y: Array, n_classes: int) -> None:
        sizes = np.bincount(y, minlength=n_classes)
        members = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))), (n_classes, len(y)))
        self.log_priors = np.log(sizes + 1e-9)
        self.means = members @ X / np.maximum(sizes, 1)[:, None]
        within = X - self.means[y]
        variances, self.axes = np.linalg.eigh(within.T @ within / len(X))
        self.variances = np.maximum(variances, 0)

    def weights(self, shrinkage: float) -> tuple[Array, Array]:
        """The constants and the slopes of each class's log likelihood."""
        slopes = self.axes @ ((self.means @ self.axes) / (self.variances + shrinkage)).T
        return -np.vecdot(self.means, slopes.T) / 2, slopes

    def calibrated(self, shrinkage: float, X: Array, y: Array) -> tuple[float, float]:
        """The least log loss on new rows, and the factor on the log likelihoods that gives it."""
        constants, slopes = self.weights(shrinkage)
        likelihoods = constants + X @ slopes

        def loss(log_sharpness: float) -> float:
            shares = log_softmax(np.exp(log_sharpness) * likelihoods + self.log_priors, axis=1)
            return float(-shares[np.arange(len(y)), y].sum())

        best = minimize_scalar(loss, bounds=(-6, 3), options={"xatol": 0.1})
        return float(best.fun), float(np.exp(best.x))
