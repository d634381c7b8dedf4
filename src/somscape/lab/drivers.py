"""What drove a prediction: Shapley values, from sampled orders of the columns (Štrumbelj and Kononenko, 2014)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from somscape.arrays import Array
from somscape.prepare import TypedRows
from somscape.tables import limits

BACKGROUND_ROWS = 64
MOST_CELLS = 100_000_000  # For one row. An order costs the square of the number of columns.


@dataclass
class Drivers:
    """Each column's part in the predictions for some rows. ``typical + effects.sum(axis=1)`` is `values`.

    Attributes
    ----------
    columns : list of str
    classes : ndarray of shape (n_rows,) or None
        For classes, the place in ``target.classes`` of the one whose probability is explained.
    values : ndarray of shape (n_rows,)
        The predicted number, or that probability.
    typical : ndarray of shape (n_rows,)
        The mean of the same for rows of typical values.
    effects : ndarray of shape (n_rows, n_columns)
        How far the row's value in each column moves the answer away from `typical`.
    """

    columns: list[str]
    classes: Array | None
    values: Array
    typical: Array
    effects: Array


def background_of(rows: TypedRows, seed: int) -> Array:
    """Rows that have each column's spread of values. The columns are shuffled apart, so none is a real row."""
    places = ((np.arange(BACKGROUND_ROWS) + 0.5) / BACKGROUND_ROWS * len(rows.values)).astype(np.intp)
    quantiles = np.column_stack([np.sort(column)[places] for column in rows.values.T])
    return np.random.default_rng(seed).permuted(quantiles, axis=0)


def shapley_values(answer: Callable[[Array], Array], row: Array, background: Array) -> tuple[float, Array]:
    """The mean `answer` for the background, and each column's share of the way from there to the `row`'s.

    The columns take the row's values one by one, in random orders, each of which is also run backwards.
    """
    width = len(row)
    rng = np.random.default_rng(0)
    n_pairs = int(np.clip(MOST_CELLS // (2 * width * width), 1, 2 * BACKGROUND_ROWS))
    turns = np.array([rng.permutation(width) for _ in range(n_pairs)])
    turns = np.vstack([turns, width - 1 - turns])  # When each column takes the row's value
    starts = background[np.tile(np.arange(n_pairs) % len(background), 2)]
    orders, steps = np.divmod(np.arange(len(turns) * (width + 1)), width + 1)
    size = limits.batch_rows(width)
    batches = (slice(start, start + size) for start in range(0, len(steps), size))
    answers = [answer(np.where(turns[orders[b]] < steps[b, None], row, starts[orders[b]])) for b in batches]
    paths = np.concatenate(answers).reshape(len(turns), width + 1)
    return float(paths[:, 0].mean()), np.take_along_axis(np.diff(paths), turns, axis=1).mean(axis=0)
