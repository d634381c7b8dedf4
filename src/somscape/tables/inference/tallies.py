"""Turning one column's cells into values, a batch at a time, while noting what decides its kind."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.notes import Note
from somscape.tables import limits
from somscape.tables.columns import MISSING
from somscape.tables.inference.spelling import NO_NUMBER_MARKERS, NUMBERS, RIVALS, parse

# Room for each level to be typed in several ways.
_MAX_SPELLINGS = 5 * limits.MAX_LEVELS
_MAX_FAILURES = 1_000
_UNIT = re.compile("[%$€£¥]")
_CODE = r"^\s*'?(?:0[0-9]+|[0-9]{16,})\s*$"


class LabelTally:
    """Gives each different cell a number, until there are too many for a category.

    Attributes
    ----------
    cells, counts : the different cells as typed, and the rows that hold each
    blank : the number of empty cells
    overflowed : whether there were too many; `cells` and `counts` are then only the first
    """

    spelling = "label"

    def __init__(self, bounded: bool = True) -> None:
        self.cells: list[str] = []
        self.counts = np.zeros(0, np.int64)
        self.blank = 0
        self.overflowed = False
        self._bounded = bounded

    def add(self, cells: pl.Series) -> Array | None:
        """The cells' numbers, `MISSING` for an empty one; None once there are too many."""
        cells = cells.cast(pl.String)
        self.blank += cells.null_count()
        if self.overflowed:
            return None
        codes = cells.cast(pl.Enum(self.cells), strict=False)
        if codes.null_count() > cells.null_count():
            new = cells.filter(codes.is_null()).drop_nulls().unique(maintain_order=True)
            self.overflowed = self._bounded and len(self.cells) + len(new) > _MAX_SPELLINGS
            self.cells += (new.head(_MAX_SPELLINGS) if self.overflowed else new).to_list()
            codes = cells.cast(pl.Enum(self.cells), strict=False)
        numbers = codes.to_physical().cast(pl.Int32).fill_null(MISSING).to_numpy()
        counts = np.bincount(numbers + 1, minlength=len(self.cells) + 1)[1:]
        counts[: len(self.counts)] += self.counts
        self.counts = counts
        return None if self.overflowed else numbers


class ValueTally:
    """Parses cells as numbers or dates in one spelling, and keeps the evidence for and against it.

    Attributes
    ----------
    values, counts : the different values and the rows that hold each; past `MAX_LEVELS`, the lowest and highest
    complete : whether `values` holds them all
    filled, repeats : the number of values, and of those that repeat another in their batch
    whole : whether all are integers
    counts_up : the number of values that are one more than the one before
    failures, n_failures : some cells that could not be read, and how many there were
    infinite : the row of the first infinite value, if any; `n_infinite` counts them
    code : a cell, such as 007, that a number would not keep
    units : a cell for each currency or percent sign in a sample, and one for "" if some have none
    proven : whether some cell can be read in this spelling and not in its rival
    doubtful : if none can, a batch with a cell that the rival reads otherwise; `example` is that cell
    """

    def __init__(self, spelling: str, missing_codes: Iterable[str] = ()) -> None:
        self.spelling = spelling
        self.values = np.zeros(0)
        self.counts = np.zeros(0, np.int64)
        self.complete = self.whole = True
        self.rows = self.filled = self.repeats = self.counts_up = self.n_failures = self.n_infinite = 0
        self.failures = Counter[str]()
        self.infinite: int | None = None
        self.code: str | None = None
        self.units: dict[str, str] = {}
        self.proven = False
        self.doubtful: pl.Series | None = None
        self.example = ""
        self._markers = [*NO_NUMBER_MARKERS, *missing_codes]

    def add(self, cells: pl.Series) -> Array:
        """The cells' values, NaN where there is none."""
        parsed = parse(cells, self.spelling)
        values = self._finite(parsed.to_numpy())
        self._count(values)
        if parsed.null_count() > cells.null_count():
            self._note_failures(cells.filter(parsed.is_null()).cast(pl.String))
        if cells.dtype == pl.String:
            self._look_for_codes(cells)
            self._try_rival(cells, parsed)
            self._note_units(cells, values)
        elif cells.dtype.is_integer() and np.abs(self.values).max(initial=0) >= 2**53:
            self.code = self.code or str(cells.max())
        self.rows += len(values)
        return values

    def _finite(self, values: Array) -> Array:
        infinite = np.isinf(values)
        if not infinite.any():
            return values
        self.n_infinite += int(infinite.sum())
        self.infinite = self.rows + int(infinite.argmax()) if self.infinite is None else self.infinite
        return np.where(infinite, np.nan, values)

    def _count(self, values: Array) -> None:
        ascending = np.sort(values)
        ascending = ascending[: np.searchsorted(ascending, np.nan)]
        starts = np.flatnonzero(np.r_[True, ascending[1:] != ascending[:-1], True][: len(ascending) * 2])
        distinct = ascending[starts[:-1]]
        self.filled += len(ascending)
        self.repeats += len(ascending) - len(distinct)
        self.whole = self.whole and bool((distinct == np.rint(distinct)).all())
        if self.whole:
            self.counts_up += int((values[1:] == values[:-1] + 1).sum())
        distinct, counts = self._extremes(distinct, np.diff(starts))
        merged, places = np.unique(np.r_[self.values, distinct], return_inverse=True)
        totals = np.bincount(places, np.r_[self.counts, counts]).astype(np.int64)
        self.values, self.counts = self._extremes(merged, totals)

    def _extremes(self, values: Array, counts: Array) -> tuple[Array, Array]:
        if len(values) <= limits.MAX_LEVELS:
            return values, counts
        self.complete = False
        half = limits.MAX_LEVELS // 2
        return np.r_[values[:half], values[-half:]], np.r_[counts[:half], counts[-half:]]

    def _note_failures(self, unread: pl.Series) -> None:
        stripped = unread.drop_nulls().str.strip_chars()
        failures = stripped.filter(~stripped.is_in(self._markers))
        self.n_failures += len(failures)
        if len(self.failures) < _MAX_FAILURES:
            self.failures.update(failures.unique(maintain_order=True).head(_MAX_FAILURES).to_list())

    def _look_for_codes(self, cells: pl.Series) -> None:
        if self.code is None and self.whole and self.spelling in NUMBERS:
            is_code = cells.str.contains(_CODE)
            self.code = cells.filter(is_code)[0] if is_code.any() else None

    def _note_units(self, cells: pl.Series, values: Array) -> None:
        step = 1 + len(cells) // 100
        if self.spelling in NUMBERS and _UNIT.search(
            "".join(filter(None, sample := cells[::step].to_list()))
        ):
            numbers = (cell for cell, value in zip(sample, values[::step], strict=True) if abs(value) > 0)
            self.units |= {"".join(_UNIT.findall(cell)): cell for cell in numbers}

    def _try_rival(self, cells: pl.Series, parsed: pl.Series) -> None:
        if self.proven or self.spelling not in RIVALS:
            return
        marked = cells.str.contains("[.,]" if self.spelling in NUMBERS else "[-/]") & parsed.is_not_null()
        if not marked.any():
            return
        ours = parsed.filter(marked)
        typed = cells.filter(marked)
        for size in (100, len(typed)):
            theirs = parse(typed.head(size), RIVALS[self.spelling])
            if theirs.has_nulls():
                self.proven = True
                self.doubtful = None
                return
        if self.doubtful is None and (differs := theirs != ours).any():
            self.doubtful = cells
            self.example = typed.filter(differs)[0]


Tally = LabelTally | ValueTally


@dataclass
class ColumnScan:
    """What is known of one column, and its latest conversion.

    `kind` is set if the user, the format or an earlier reading declared it. `tried` holds the spellings so
    far, and `why` says why the last was chosen, if that is not plain.
    """

    name: str
    kind: str | None = None
    missing_codes: list[str] | None = None
    tally: Tally = field(default_factory=LabelTally)
    tried: set[str] = field(default_factory=set)
    why: Note | None = None
