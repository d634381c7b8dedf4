"""How the rows are divided into training and test parts."""

from dataclasses import dataclass
from warnings import catch_warnings

import numpy as np
from sklearn import model_selection

from somscape.arrays import Array
from somscape.maps.parameters import check_count, check_number

MAX_REPEATS = 100_000
MAX_SPLIT_ROWS = 200_000_000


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
