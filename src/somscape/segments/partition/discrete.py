"""Categories, whole numbers and blocks of one value, which make gaps in any table and must not decide alone."""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array

BLOCK = 0.1  # A value that this share of the rows has is a block
RARE_BLOCK = 0.02
FEW_VALUES = 10
SAME_FACT = 0.97  # Blocks with this correlation mark the same rows
RELATED = 0.2  # A category counts in full if the other columns explain this share of its variance
LEAST_WEIGHT = 0.01
MOST_PAIRED = 1000  # Among more features no one column decides, and comparing all pairs costs too much


class Columns(NamedTuple):
    """The first feature of each column, and whether its weight was set on purpose."""

    starts: Array
    is_weighted: Array

    @classmethod
    def plain(cls, n_features: int) -> "Columns":
        """Each feature is a column."""
        return cls(np.arange(n_features), np.zeros(n_features, bool))


class Blocks(NamedTuple):
    """For each feature: its commoner extreme, that value's share, whether it has only one other, and its column."""

    value: Array
    share: Array
    is_level: Array
    column: Array

    @classmethod
    def of(cls, rows: Array, columns: Columns) -> "Blocks":
        ends = np.array([rows.min(axis=0), rows.max(axis=0)])
        shares = (rows == ends[:, None]).mean(axis=1)
        value = np.where(shares[0] >= shares[1], *ends)
        widths = np.diff([*columns.starts, rows.shape[1]])
        column = np.repeat(np.arange(len(widths)), widths)
        # The few other values of a two-level column are those that were filled in.
        is_level = (widths[column] > 1) | (shares[0] + shares[-1] > 0.98) & (shares[0] < 1)
        return cls(value, shares.max(axis=0), is_level, column)

    def step_shares(self, rows: Array) -> Array:
        """The share of each feature's variance that lies between its block and its other values."""
        odds = self.share / np.maximum(1 - self.share, 1e-9)
        between = (rows.mean(axis=0) - self.value) ** 2 * odds
        return np.where(self.share >= BLOCK, between / np.maximum(rows.var(axis=0), 1e-300), 0)

    def step_noise(self, rows: Array) -> Array:
        """For each feature, the variance of noise that fills the steps between its common values."""
        count = min(round(2 / RARE_BLOCK), len(rows) // 2)  # A value at two of these marks is common.
        steps = np.diff(np.sort(rows, axis=0)[np.linspace(0, len(rows) - 1, count).astype(int)], axis=0)
        widest = (steps[1:-1] * (steps[:-2] == 0) * (steps[2:] == 0)).max(axis=0, initial=0)
        sides = np.minimum(np.bincount(self.column), 2)[self.column]
        return np.asarray(np.where(self.is_level, sides * rows.var(axis=0), widest**2 / 4))

    def weights(self, rows: Array, columns: Columns) -> Array:
        """Each feature's weight. The columns that repeat a fact share one weight.

        A category or a repeated fact counts only as far as it goes with other columns.
        """
        if len(self.column) > MOST_PAIRED:
            return np.ones(len(self.column))
        repeats = self._repeats(rows)
        mates = np.logical_or.reduceat(repeats, columns.starts)
        is_category = np.logical_and.reduceat(self.is_level, columns.starts)
        asked = np.flatnonzero((is_category | (mates.sum(axis=1) > 1)) & ~mates.all(axis=1))
        weights = np.ones(len(mates))
        if len(asked):
            related = _explained_by_others(rows, self.column, asked, mates)
            weights[asked] = np.clip(related / RELATED, LEAST_WEIGHT, 1)
        return np.where(columns.is_weighted[self.column], 1.0, weights[self.column] / repeats.sum(axis=1))

    def _repeats(self, rows: Array) -> Array:
        """For each feature and column, whether that is its own column or has a block of the same rows."""
        repeats = self.column[:, None] == np.arange(self.column[-1] + 1)
        blocks = np.flatnonzero((self.share >= BLOCK) & (self.share <= SAME_FACT))
        if len(blocks) > 1:
            first, second = np.nonzero(
                abs(np.corrcoef((rows[:, blocks] == self.value[blocks]).T)) >= SAME_FACT
            )
            repeats[blocks[first], self.column[blocks[second]]] = True
        return np.asarray(repeats)


def closed_up(rows: Array, few: Array, blocks: Blocks) -> Array:
    """Move each block that lies apart from a continuous column, as zeros for "none" do, up to its other values.

    `blocks` are those of `few`, a sample of the rows.
    """
    closed = rows
    for feature in np.flatnonzero((blocks.share >= RARE_BLOCK) & ~blocks.is_level):
        value = blocks.value[feature]
        offsets = few[few[:, feature] != value, feature] - value
        if len(np.unique(offsets)) > FEW_VALUES:
            excess = np.quantile(abs(offsets), 0.05) - offsets.std()
            if excess > 0:
                closed = rows.copy() if closed is rows else closed
                closed[rows[:, feature] == value, feature] += np.copysign(excess, offsets[0])
    return closed


def dequantized(values: Array, rng: np.random.Generator) -> Array:
    """Spread each repeated value over the interval that it stands for, but not across a gap beside it."""
    distinct, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) in (1, len(values)):
        return values
    steps = np.pad(np.diff(distinct), 1, mode="edge")
    below = np.minimum(steps[:-1] / 2, steps[1:]) * (counts > 1)
    above = np.minimum(steps[1:] / 2, steps[:-1]) * (counts > 1)
    return np.asarray(values - below[place] + rng.random(len(values)) * (below + above)[place])


def _explained_by_others(rows: Array, column: Array, asked: Array, mates: Array) -> Array:
    """For each column in `asked`, the adjusted R squared of its linear regression on all but its `mates`."""
    covariance = np.cov(rows.T, bias=True)
    variances = covariance.diagonal()
    ridge = 1e-3 * variances.mean() + 1e-12
    precision = np.linalg.inv(covariance + ridge * np.eye(len(covariance)))
    freedom = max(1 - (len(covariance) - len(asked)) / len(rows), 0.5)
    shares = []
    for own in asked:
        left_out = np.flatnonzero(mates[own, column])
        residuals = np.linalg.inv(precision[np.ix_(left_out, left_out)]).diagonal() - ridge
        residual = residuals[column[left_out] == own].sum()
        shares.append(1 - residual / freedom / (variances[column == own].sum() or 1.0))
    return np.array(shares)
