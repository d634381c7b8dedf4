"""Deciding what kind each column is, and bringing its stored values into that kind's form."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.notes import Note
from somscape.tables import limits
from somscape.tables.columns import MISSING, UNSEEN, Column, Role
from somscape.tables.inference import guesses
from somscape.tables.inference.levels import as_number, find_levels, level_codes, level_text
from somscape.tables.inference.spelling import DATES, NO_NUMBER_MARKERS, NUMBERS, parse
from somscape.tables.inference.tallies import ColumnScan, LabelTally, ValueTally
from somscape.tables.store import Store
from somscape.wording import count, number_text, quote, some

_SECONDS_A_DAY = 86_400
_WHEN_OR_WHERE = Note("time_or_place", "a time or a place", remedy="--columns can use it")
_AS_NUMBER = "--numeric undoes that"


@dataclass
class KindInferrer:
    """Makes a `Column` of each scan, and collects what the user should be told.

    With `guess_codes` off, no number is taken for a code that means "missing".
    """

    store: Store
    guess_codes: bool = True
    notes: list[Note] = field(default_factory=list)
    unseen: dict[str, int] = field(default_factory=dict)
    unreadable: dict[str, int] = field(default_factory=dict)

    _coded: dict[str, dict[str, int]] = field(default_factory=dict)
    _shared: dict[str, list[str]] = field(default_factory=dict)

    def all_notes(self) -> list[Note]:
        """The notes, after one for each code that was taken to mean "missing"."""
        coded = [
            Note(
                "missing_code",
                f"Read {code} as missing in {some(cells, 6)} ({count(sum(cells.values()), 'cell')}), "
                "for it lies far from the other values",
                remedy="in a column's settings, missing = [] keeps it",
            )
            for code, cells in self._coded.items()
        ]
        return coded + self.notes

    def find_shared_codes(self, scans: list[ColumnScan]) -> None:
        """Note the negative codes that several columns plainly use for "missing", as the others then do too."""
        users: dict[str, list[str]] = {}
        for scan in scans:
            if (
                self._may_guess(scan)
                and isinstance(tally := scan.tally, ValueTally)
                and tally.spelling in NUMBERS
            ):
                for code in guesses.far_codes(tally.values, tally.counts):
                    users.setdefault(number_text(code), []).append(scan.name)
        self._shared = {code: names for code, names in users.items() if float(code) < 0 and len(names) > 1}

    def decide(self, scan: ColumnScan, order: list[str] | None) -> Column:
        """The column that a scan's tally shows, given the order of its levels if one was declared."""
        if isinstance(scan.tally, LabelTally):
            column = self._from_labels(scan, scan.tally, order)
        else:
            column = self._from_values(scan, scan.tally)
        column = self.bind(column, scan)
        if column.missing == self.store.bounds[-1]:
            return Column(column.name, "empty", role=Role.LEFT_OUT, missing=column.missing, distinct=0)
        if column.distinct == 1 and column.has_values and not (column.has_levels and column.missing):
            return replace(column, role=Role.LEFT_OUT, why=Note("constant", "the same in every row"))
        return column

    def bind(self, column: Column, scan: ColumnScan) -> Column:
        """Make the stored values those of `column`, and return it with this table's counts and range."""
        tally = scan.tally
        if isinstance(tally, ValueTally):
            self._report(column, tally)
        if column.has_levels:
            return self._bind_levels(column, tally)
        if column.has_values:
            assert isinstance(tally, ValueTally)
            return self._bind_values(column, tally)
        self.store.drop(column.name)
        if isinstance(tally, ValueTally):
            return replace(column, missing=tally.rows - tally.filled - tally.n_failures)
        absent = level_codes(tally.cells, [], column.missing_codes) == MISSING
        return replace(column, missing=tally.blank + int(tally.counts[absent].sum()))

    def _from_labels(self, scan: ColumnScan, tally: LabelTally, order: list[str] | None) -> Column:
        column = Column(scan.name, scan.kind or "category", missing_codes=scan.missing_codes or [])
        if self._shared and self._may_guess(scan):
            numbers = np.array([as_number(level_text(cell)) for cell in tally.cells], float)
            column.missing_codes = self._guess_missing_codes(scan.name, numbers, tally.counts, far=[])
        levels = find_levels(
            tally.cells, tally.counts, column.missing_codes, use_markers=scan.missing_codes != []
        )
        too_many = tally.overflowed or len(levels.names) > limits.MAX_LEVELS
        column.distinct = None if tally.overflowed else len(levels.names)
        if column.has_levels and scan.kind and too_many:
            raise ValueError(
                f"Column {quote(scan.name)} has more than {limits.MAX_LEVELS:,} different values, "
                "the limit for a category."
            )
        if not column.has_levels:
            return replace(column, role=Role.LEFT_OUT)
        if not scan.kind and (too_many or _identifies(scan.name, levels.counts)):
            kind = "text" if guesses.is_prose(levels.names) else "identifier"
            message = "too many different values" + (f", with {scan.why.message}" if scan.why else "")
            examples = scan.why.examples if scan.why else ()
            remedy = "" if too_many else "--categorical undoes that"
            why = Note("many_levels", message, examples=examples, remedy=remedy)
            return replace(column, kind=kind, role=Role.LEFT_OUT, why=why)
        if levels.merged:
            message = f"read {count(len(levels.merged), 'value')} in any letter case"
            self.notes.append(Note("merged_levels", message, scan.name, levels.merged))
        column.why = scan.why
        if guesses.names_days_or_months(levels.names):
            column.role = Role.CONTEXT
            column.why = _WHEN_OR_WHERE
        return _in_order(column, levels.names, scan.kind, order)

    def _from_values(self, scan: ColumnScan, tally: ValueTally) -> Column:
        column = Column(scan.name, "number", tally.spelling, why=scan.why)
        column.missing_codes = scan.missing_codes or []
        if not tally.filled:
            return column
        if tally.spelling in DATES:
            return replace(column, kind="date", role=Role.CONTEXT)
        if tally.spelling == "time":
            return replace(column, role=Role.CONTEXT, why=Note("time_of_day", "a time of day, in hours"))
        if self._may_guess(scan):
            far = guesses.far_codes(tally.values, tally.counts)
            column.missing_codes = self._guess_missing_codes(scan.name, tally.values, tally.counts, far)
        return _kind_of_number(column, tally, declared=scan.kind is not None)

    def _may_guess(self, scan: ColumnScan) -> bool:
        return self.guess_codes and scan.missing_codes is None

    def _guess_missing_codes(self, name: str, values: Array, counts: Array, far: list[float]) -> list[str]:
        shared = [code for code in map(float, self._shared) if guesses.is_lone_negative(code, values)]
        codes = list(dict.fromkeys(far + shared))
        for code in codes:
            self._coded.setdefault(number_text(code), {})[name] = int(counts[values == code].sum())
        return [number_text(code) for code in codes]

    def _report(self, column: Column, tally: ValueTally) -> None:
        if tally.n_failures and column.has_values:
            self.unreadable[column.name] = tally.n_failures
            noun = "date" if column.kind == "date" else "number"
            message = f"read {count(tally.n_failures, 'cell')} with no {noun} as missing"
            self.notes.append(Note("unreadable_cells", message, column.name, tally.failures))
        if len(tally.units) > 1 and (len(tally.units.keys() - {""}) > 1 or "%" in tally.units):
            message = "took numbers at face value, though their units differ"
            self.notes.append(Note("mixed_units", message, column.name, tally.units.values()))
        if tally.n_infinite:
            message = f"read {count(tally.n_infinite, 'infinite value')} as missing"
            self.notes.append(Note("infinite_values", message, column.name))

    def _bind_levels(self, column: Column, tally: LabelTally | ValueTally) -> Column:
        cells = (
            tally.cells if isinstance(tally, LabelTally) else [number_text(value) for value in tally.values]
        )
        codes = level_codes(cells, column.levels, column.missing_codes)
        lookup = np.r_[codes, MISSING]  # The last entry serves a tally's own -1, and NaN, which sorts last.
        if isinstance(tally, LabelTally):
            self.store.rewrite(column.name, lookup.take)
        else:
            self.store.rewrite(column.name, lambda chunk: _look_up(chunk, tally.values, lookup))
        counts = np.bincount(codes - UNSEEN, tally.counts, len(column.levels) - UNSEEN).astype(int).tolist()
        if counts[0]:
            self.unseen[column.name] = counts[0]
        return replace(
            column,
            counts=counts[2:],
            missing=self.store.bounds[-1] - counts[0] - sum(counts[2:]),
            distinct=len(column.levels),
            numeric_levels=all(as_number(level) is not None for level in column.levels),
        )

    def _bind_values(self, column: Column, tally: ValueTally) -> Column:
        codes = _code_values(column)
        coded = np.isin(tally.values, codes)
        filled = tally.filled
        if coded.any() or (len(codes) and not tally.complete):
            self.store.rewrite(column.name, lambda chunk: np.where(np.isin(chunk, codes), np.nan, chunk))
            filled = sum(int((chunk == chunk).sum()) for chunk in self.store.chunks(column.name))
        values = tally.values[~coded]
        return replace(
            column,
            spelling=tally.spelling,
            missing=tally.rows - filled,
            low=float(values[0]) if len(values) else None,
            high=float(values[-1]) if len(values) else None,
            whole=tally.whole and not (column.kind == "date" and (values % _SECONDS_A_DAY).any()),
            distinct=len(values) if tally.complete else None,
        )


def with_labels(column: Column, label: str | None, code_labels: dict[object, str]) -> Column:
    """The column with the user's names for it and for its levels. Levels that share a name also show their codes."""
    labels = list(column.levels)
    for code, text in zip(level_codes(code_labels, column.levels), code_labels.values(), strict=True):
        if code >= 0 and text:
            labels[code] = text
    repeats = Counter(labels)
    labels = [
        f"{text} ({level})" if repeats[text] > 1 and text != level else text
        for text, level in zip(labels, column.levels, strict=True)
    ]
    return replace(column, label=label or column.name, level_labels=labels)


def _kind_of_number(column: Column, tally: ValueTally, declared: bool) -> Column:
    real = ~np.isin(tally.values, _code_values(column))
    values = tally.values[real]
    counts = tally.counts[real]
    if len(values) and guesses.tells_when_or_where(column.name, values, tally.whole):
        return replace(column, role=Role.CONTEXT, why=_WHEN_OR_WHERE)
    if declared or not len(values) or not tally.whole:
        return column
    if guesses.is_serial(column.name, tally):
        return replace(
            column,
            kind="identifier",
            role=Role.LEFT_OUT,
            why=Note("serial", "serial numbers", remedy=_AS_NUMBER),
        )
    if reason := guesses.is_code(column.name, values, counts):
        return replace(
            column,
            kind="category",
            levels=list(map(number_text, values)),
            why=Note("codes", reason, remedy=_AS_NUMBER),
        )
    if guesses.may_be_day_numbers(values):
        remedy = 'kind = "date" in the settings reads them'
        return replace(column, why=Note("day_numbers", "perhaps a spreadsheet's day numbers", remedy=remedy))
    return column


def _identifies(name: str, counts: Array) -> bool:
    return guesses.names_rows(counts) or (guesses.named_as_identifier(name) and counts.max(initial=0) == 1)


def _in_order(
    column: Column, levels: list[str], declared_kind: str | None, order: list[str] | None
) -> Column:
    if order is not None:
        ordered = list({level_text(level).casefold(): level_text(level) for level in order}.values())
        codes = level_codes(levels, ordered)
        if absent := [level for level, code in zip(levels, codes, strict=True) if code == UNSEEN]:
            raise ValueError(f"The order of column {quote(column.name)} leaves out {some(absent)}.")
        return replace(column, kind="ordered", levels=ordered)
    if declared_kind != "category" and (scale := guesses.known_order(levels)):
        why = (
            None if declared_kind else Note("scale", "a usual scale", remedy="--categorical drops the order")
        )
        return replace(column, kind="ordered", levels=scale, why=why)
    if declared_kind == "ordered" and any(as_number(level) is None for level in levels):
        raise ValueError(
            f"Column {quote(column.name)} is ordered, so list its order: it has {some(levels, 8)}."
        )
    return replace(column, levels=levels)


def _code_values(column: Column) -> Array:
    """The missing codes of a number or date as values."""
    codes = [code for code in column.missing_codes if code not in NO_NUMBER_MARKERS]
    if not codes:
        return np.zeros(0)
    return (
        parse(pl.Series(codes), column.spelling if column.kind == "date" else "either")
        .drop_nulls()
        .to_numpy()
    )


def _look_up(chunk: Array, values: Array, lookup: Array) -> Array:
    if chunk.dtype == np.int8:  # A table of all 256 values is quicker than a search.
        chunk = chunk.view(np.uint8)
        every = np.arange(256, dtype=np.uint8).view(np.int8)
        return lookup.take(np.searchsorted(values, every)).take(chunk)
    return lookup.take(np.searchsorted(values, chunk))
