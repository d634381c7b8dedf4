"""How the rows are divided into training and test parts."""

from dataclasses import dataclass
from warnings import catch_warnings

import numpy as np
from sklearn import model_selection

from somscape.arrays import Array
from somscape.maps.parameters import check_count, check_number
from somscape.notes import Note
from somscape.prepare import TypedRows
from somscape.prepare.base import standard_scores

MAX_REPEATS = 100_000
MAX_SPLIT_ROWS = 200_000_000
SERIES_ROWS = 2000
SERIES_COLUMNS = 100


@dataclass
class Splitting:
    """Folds, or repeated random splits; see `compare` for the attributes."""

    folds: int | None
    repeats: int | None
    test_size: float | None
    in_order: bool
    together: str | None

    def __post_init__(self) -> None:
        check_count("folds", self.folds, 2, optional=True)
        check_count("repeats", self.repeats, 1, MAX_REPEATS, optional=True)
        check_number("test_size", self.test_size, 0.01, 0.99, optional=True)
        if self.test_size is not None and self.folds is not None:
            raise ValueError("Give either a number of folds or a test size, not both.")
        if self.in_order and (self.repeats or self.test_size or self.together):
            raise ValueError("Folds in the rows' order cannot be repeated, sized or grouped.")
        if self.folds is None and (self.repeats or self.test_size):
            self.repeats = self.repeats or 20
            self.test_size = self.test_size or 0.3
        else:
            self.folds = self.folds or 5
            self.repeats = self.repeats or 1

    def __str__(self) -> str:
        if self.test_size:
            text = f"{self.repeats:,} random splits with {self.test_size:.0%} of the rows held out"
        else:
            text = f"{self.folds}-fold cross-validation" + f", {self.repeats:,} times" * (self.repeats != 1)
        return (
            text
            + " in the rows' order" * self.in_order
            + f", each {self.together} in one part" * bool(self.together)
        )

    def split(self, y: Array, groups: Array | None, seed: int) -> list[tuple[Array, Array]]:
        """The training and test rows of each split. Folds keep the shares of the classes."""
        parts = len(y) if groups is None else len(np.unique(groups))
        if parts < (least := max(self.folds or 2, 2 if groups is not None else 4)):
            raise ValueError(
                f"This needs at least {least} labelled {'rows' if groups is None else 'groups'}."
            )
        if len(y) * (self.folds or 1) * (self.repeats or 1) > MAX_SPLIT_ROWS:
            raise ValueError(f"Rows times splits may be at most {MAX_SPLIT_ROWS:,}. Use fewer repeats.")
        with catch_warnings(action="ignore"):  # That a class is rarer than the folds shows in the results.
            return [split for splitter in self._splitters(y, seed) for split in splitter.split(y, y, groups)]

    def doubts(self, rows: TypedRows) -> list[Note]:
        """A note if the splits are random although the rows are a series."""
        if self.in_order or self.together or not _is_series(rows):
            return []
        message = "Neighboring rows are alike, as in a series, so random splits flatter the models"
        return [
            Note("series", message, remedy="--in-order or --together tests them on rows that are really new")
        ]

    def _splitters(self, y: Array, seed: int) -> list[model_selection.BaseCrossValidator]:
        if self.test_size:
            kind = model_selection.GroupShuffleSplit if self.together else model_selection.ShuffleSplit
            return [kind(self.repeats, test_size=self.test_size, random_state=seed)]
        if self.in_order:
            return [model_selection.KFold(self.folds)]
        stratified = y.dtype.kind != "f" and np.bincount(y).max() >= self.folds
        kind = model_selection.StratifiedKFold if stratified else model_selection.KFold
        kind = model_selection.GroupKFold if self.together else kind
        return [kind(self.folds, shuffle=True, random_state=seed + turn) for turn in range(self.repeats or 1)]


def _is_series(rows: TypedRows) -> bool:
    """Whether most numbers are far closer between consecutive rows than between rows that only share their target."""
    numbers = [place for place, column in enumerate(rows.columns) if column.kind == "number"][:SERIES_COLUMNS]
    if len(numbers) < 3 or len(rows.values) < 50:
        return False
    X = standard_scores(rows.values[:SERIES_ROWS, numbers])
    y = np.asarray(rows.target)[:SERIES_ROWS]
    by_target = np.lexsort([np.random.default_rng(0).random(len(y)), y])
    in_file, in_target = (abs(np.diff(ordered, axis=0)).mean(axis=0) for ordered in (X, X[by_target]))
    return bool(np.mean(in_file < 0.6 * in_target) > 0.5)
