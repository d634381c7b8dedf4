"""What fixed and growing radial basis networks share."""

from math import isqrt

import numpy as np
from scipy.special import softmax

from somscape.arrays import Array
from somscape.storage import check_array
from somscape.supervised.base import Supervised, blocks
from somscape.supervised.prototypes import squared_distances
from somscape.supervised.ridge import Ridge, fit_ridge

MOST_UNITS = 5000
USUAL_MOST_UNITS = 500
ROWS_PER_UNIT = 20  # Enough to place the centers, and to choose their width
WIDTHS = (1, 2, 4, 8)


class Radial(Supervised):
    """Outputs that are weighted sums of bell-shaped units."""

    codebook_: Array
    widths_: Array
    weights_: Array
    basis = "gaussian"
    normalize = False

    def _activations(self, Z: Array) -> Array:
        """Each unit's response to each row, of shape (n_rows, n_units)."""
        ratios = (
            squared_distances(self.scaler_.fill(Z), self.scaler_.scores(self.codebook_)) / self.widths_**2
        )
        if self.basis == "gaussian":
            return np.asarray(
                softmax(-ratios, axis=1) if self.normalize else np.exp(-np.minimum(ratios, 100))
            )
        units = np.sqrt(1 + ratios)
        return np.asarray(units / units.sum(axis=1, keepdims=True) if self.normalize else units)

    def _outputs(self, Z: Array) -> Array:
        return np.asarray(self.weights_[0] + self._activations(Z) @ self.weights_[1:])

    def _ridge(self, Z: Array, y: Array) -> Ridge:
        design = ((self._activations(Z[rows]), self._columns(y[rows])) for rows in blocks(len(Z)))
        return fit_ridge(design, len(self.codebook_))

    def _placing_sample(self, y: Array, n_units: int, rng: np.random.Generator) -> Array:
        return self._sample(y, max(ROWS_PER_UNIT * n_units, 2000), rng)

    def _widen(self, spacing: Array, least: float, Z: Array, y: Array) -> None:
        """Set the widths to the multiple of `spacing` that generalizes best."""

        def error(width: float) -> float:
            self.widths_ = np.maximum(width * spacing, least)
            return self._ridge(Z, y).error

        self.widths_ = np.maximum(min(WIDTHS, key=error) * spacing, least)

    def _check_fitted_state(self) -> None:
        check_array("codebook_", self.codebook_, (None, self.n_features_in_))
        check_array("widths_", self.widths_, (len(self.codebook_),))
        check_array("weights_", self.weights_, (1 + len(self.codebook_), self._n_outputs))


def usual_units(n_rows: int) -> int:
    """The default size of a network."""
    return min(6 * isqrt(n_rows), n_rows // 2 + 1, USUAL_MOST_UNITS)


def radius(rows: Array) -> float:
    """The root mean square distance from the rows to their mean; 1 if they all coincide."""
    return float(np.sqrt(rows.var(axis=0).sum())) or 1.0
