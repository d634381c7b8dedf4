"""Cutting a column into bins, to name them or to smooth the values in them."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from sklearn.preprocessing import KBinsDiscretizer

from somscape.arrays import Array
from somscape.maps.parameters import check_choice, check_count
from somscape.prepare.base import ValueStep, quietly
from somscape.storage import check_array

MAX_BINS = 100
CANDIDATE_CUTS = 512  # V-optimal bins are exact for a column with no more distinct values.


def _standard_cuts(strategy: str, values: Array, bins: int) -> Array:
    with quietly():
        binning = KBinsDiscretizer(bins, encode="ordinal", strategy=strategy, subsample=None)
        return np.asarray(binning.fit(values[:, None]).bin_edges_[0][1:-1], np.float64)


def _widest_gaps(values: Array, bins: int) -> Array:
    distinct = np.unique(values)
    widest = np.sort(np.argsort(-np.diff(distinct), kind="stable")[: bins - 1])
    return np.asarray((distinct[widest] + distinct[widest + 1]) / 2)


def _least_variance(values: Array, bins: int) -> Array:
    """Dynamic programming over the places where the sorted values change."""
    values = np.sort(values)
    places = np.flatnonzero(np.diff(values)) + 1
    if len(places) > CANDIDATE_CUTS:
        evenly = places[np.linspace(0, len(places) - 1, CANDIDATE_CUTS // 2).astype(int)]
        places = np.union1d(evenly, np.searchsorted(values, _widest_gaps(values, CANDIDATE_CUTS // 2)))
    bounds = np.concatenate([[0], places, [len(values)]])
    sums = np.concatenate([[0], np.cumsum((values - values.mean()) / np.ptp(values))])[bounds]
    counts = bounds - bounds[:, None]
    # The variance within bins is least where the variance between them is most.
    gains = np.where(counts > 0, (sums - sums[:, None]) ** 2 / np.maximum(counts, 1), -np.inf)
    best = gains[0]
    starts = []
    for _ in range(min(bins - 1, len(places))):
        starts.append((best[:, None] + gains).argmax(0))
        best = (best[:, None] + gains).max(0)
    chosen = [len(bounds) - 1]
    for start in reversed(starts):
        chosen.append(start[chosen[-1]])
    cuts = bounds[chosen[:0:-1]]
    return np.asarray((values[cuts - 1] + values[cuts]) / 2)


CUTTERS: dict[str, Callable[[Array, int], Array]] = {
    "width": partial(_standard_cuts, "uniform"),
    "depth": partial(_standard_cuts, "quantile"),
    "v-optimal": _least_variance,
    "maxdiff": _widest_gaps,
}


def find_cuts(column: Array, method: str, bins: int) -> Array:
    """At most ``bins - 1`` rising cuts of `column`, whose missing values are ignored."""
    check_choice("The method for bins", method, CUTTERS)
    check_count("bins", bins, 2, MAX_BINS)
    values = column[~np.isnan(column)]
    return CUTTERS[method](values, bins) if len(values) and np.ptp(values) else np.empty(0)


def band_names(cuts: Sequence[float] | Array) -> list[str]:
    """A name for each band around the rising `cuts`.

    Examples
    --------
    >>> band_names([30, 50])
    ['under 30', '30 to under 50', '50 or more']
    """
    for digits in range(4, 18):
        marks = [
            np.format_float_positional(cut, _digits(cut, digits), fractional=False, trim="-") for cut in cuts
        ]
        if len(set(marks)) == len(marks):
            break
    if not marks:
        return ["all"]
    return [f"under {marks[0]}", *(f"{a} to under {b}" for a, b in pairwise(marks)), f"{marks[-1]} or more"]


def _digits(number: float, least: int) -> int:
    return max(least, len(f"{abs(number):.0f}"))


class Discretizer(ValueStep):
    """Replace each value by the number of its bin, from 0. A value on a cut goes to the bin above.

    Parameters
    ----------
    method : {"depth", "width", "v-optimal", "maxdiff"}, default="depth"
        Bins of equal counts, of equal widths, of least variance, or parted at the widest gaps between values.
    bins : int, default=5
        At most this many, from 2 to 100.
    cuts : sequence of float, default=None
        Rising cuts to use instead.
    names : sequence of str, default=None
        A name for each bin. None names them by their cuts.

    Attributes
    ----------
    cuts_ : list of ndarray
        Each column's cuts.
    names_ : list of list of str
        The names of each column's bins.

    References
    ----------
    V. Poosala, Y. Ioannidis, P. Haas and E. Shekita, "Improved histograms for selectivity estimation of range
    predicates", SIGMOD, 1996.

    Examples
    --------
    >>> Discretizer(cuts=[30, 50]).fit_transform([[20], [30], [75]]).ravel()
    array([0., 1., 2.])
    """

    def __init__(
        self,
        method: str = "depth",
        bins: int = 5,
        cuts: Sequence[float] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.method = method
        self.bins = bins
        self.cuts = cuts
        self.names = names

    def _fit(self, X: Array, y: Array | None) -> None:
        self.cuts_ = [self._cuts(column) for column in X.T]
        self.names_ = [self._names(cuts) for cuts in self.cuts_]

    def _cuts(self, column: Array) -> Array:
        if self.cuts is None:
            return find_cuts(column, self.method, self.bins)
        cuts = np.asarray(self.cuts, np.float64)
        if cuts.ndim != 1 or not len(cuts) or not np.isfinite(cuts).all() or (np.diff(cuts) <= 0).any():
            raise ValueError(f"cuts must be a list of rising numbers, not {self.cuts!r}.")
        return cuts

    def _names(self, cuts: Array) -> list[str]:
        names = band_names(cuts) if self.names is None else [str(name) for name in self.names]
        if not len(names) == len(set(names)) == len(cuts) + 1:
            raise ValueError(f"There are {len(cuts) + 1} bins, so they need as many distinct names: {names}.")
        return names

    def _transform(self, X: Array) -> Array:
        bins = [np.digitize(column, cuts) for column, cuts in zip(X.T, self.cuts_, strict=True)]
        return np.where(np.isnan(X), np.nan, np.column_stack(bins))


class BinSmoother(ValueStep):
    """Replace each value by one that stands for its bin. Missing values stay missing.

    Parameters
    ----------
    method : {"depth", "width", "v-optimal", "maxdiff"}, default="depth"
        Bins of equal counts, of equal widths, of least variance, or parted at the widest gaps between values.
    bins : int, default=10
        At most this many, from 2 to 100.
    by : {"mean", "median", "boundary"}, default="mean"
        Of the bin's training values. The boundary is the nearer of the least and the greatest.

    Attributes
    ----------
    cuts_ : list of ndarray
        Each column's cuts.
    ends_ : list of ndarray of shape (n_bins, 2)
        The two values that may stand for each bin.

    References
    ----------
    V. Poosala, Y. Ioannidis, P. Haas and E. Shekita, "Improved histograms for selectivity estimation of range
    predicates", SIGMOD, 1996.

    Examples
    --------
    >>> BinSmoother(bins=2, by="boundary").fit_transform([[4], [8], [15], [21], [22], [34]]).ravel()
    array([ 4.,  4., 15., 21., 21., 34.])
    """

    def __init__(self, method: str = "depth", bins: int = 10, by: str = "mean") -> None:
        self.method = method
        self.bins = bins
        self.by = by

    def _fit(self, X: Array, y: Array | None) -> None:
        check_choice("by", self.by, ("mean", "median", "boundary"))
        self.cuts_ = [find_cuts(column, self.method, self.bins) for column in X.T]
        self.ends_ = [self._ends(column, cuts) for column, cuts in zip(X.T, self.cuts_, strict=True)]

    def _ends(self, column: Array, cuts: Array) -> Array:
        """The two values that may stand for each bin; NaN where it held no training value."""
        values = np.sort(column[~np.isnan(column)])
        ends = np.full((len(cuts) + 1, 2), np.nan)
        for number, held in enumerate(np.split(values, np.searchsorted(values, cuts))):
            if len(held):
                ends[number] = held[[0, -1]] if self.by == "boundary" else getattr(np, self.by)(held)
        return ends

    def _transform(self, X: Array) -> Array:
        smooth = np.empty_like(X)
        for column, out, cuts, ends in zip(X.T, smooth.T, self.cuts_, self.ends_, strict=True):
            low, high = ends[np.digitize(column, cuts)].T
            out[:] = np.where(column - low <= high - column, low, high)
        return np.where(np.isnan(X + smooth), X, smooth)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if hasattr(self, "cuts_"):
            for cuts, ends in zip(self.cuts_, self.ends_, strict=True):
                check_array("ends_", ends, (len(cuts) + 1, 2))
