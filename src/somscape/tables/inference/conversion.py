"""Finding each column's spelling from all its rows.

The first batch gives a guess, and one pass converts every row while testing it. The few columns whose guess
fails are converted again.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from somscape.config.settings import Settings
from somscape.notes import Note
from somscape.tables.columns import TableSchema
from somscape.tables.formats.raw_table import RawTable, read_ahead, unnamed
from somscape.tables.inference.ambiguity import FormatResolver, give_up
from somscape.tables.inference.guesses import named_as_date
from somscape.tables.inference.spelling import DATES, NUMBERS, guess_spelling, parse, readable
from somscape.tables.inference.tallies import ColumnScan, LabelTally, ValueTally
from somscape.tables.store import Store
from somscape.wording import count

_FAILURE_SHARE = 0.05
_FEW_VALUES = 20


class TypeInference:
    """Converts the scanned columns of some cells into a `Store`."""

    def __init__(
        self, cells: RawTable, scans: list[ColumnScan], settings: Settings, like: TableSchema | None
    ) -> None:
        self.cells = cells
        self.scans = scans
        self.settings = settings
        self.like = like
        self.store = Store()

    def run(self) -> Store:
        """Convert every column, and leave its final tally in its scan."""
        self._convert(self.scans)
        if self.store.bounds[-1] == 0:
            raise ValueError(f"{self.cells.title} has no rows.")
        for revise in (
            self._better_spelling,
            FormatResolver(self.scans, self.cells, self.settings, self.like).settle,
        ):
            pending = self.scans
            while pending := [scan for scan in pending if self._restart(scan, revise(scan))]:
                self._convert(pending)
        return self.store

    def _convert(self, scans: list[ColumnScan]) -> None:
        bounds = [0]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, pl.thread_pool_size(), 8)) as pool:
            for batch in read_ahead(self.cells.batches()):
                columns = [unnamed(batch, scan.name) for scan in scans]
                # Threads only get in each other's way on short columns.
                list((pool.map if batch.height > 20_000 else map)(self._add, scans, columns))
                bounds.append(bounds[-1] + batch.height)
        self.store.bounds = bounds

    def _add(self, scan: ColumnScan, cells: pl.Series) -> None:
        if not scan.tried:
            choices = self._choices(scan)
            self._restart(scan, guess_spelling(cells, choices) or self._fallback(scan))
        if (values := scan.tally.add(cells)) is not None:
            self.store.append(scan.name, values)

    def _restart(self, scan: ColumnScan, spelling: str | None) -> bool:
        if spelling is None:
            return False
        scan.tried.add(spelling)
        self.store.drop(scan.name)
        if spelling == "label":
            scan.tally = LabelTally(bounded=self.like is None)
        else:
            scan.tally = ValueTally(spelling, scan.missing_codes or ())
        return True

    def _choices(self, scan: ColumnScan) -> tuple[str, ...]:
        numbers: tuple[str, ...] = (self.settings.decimal,) if self.settings.decimal else NUMBERS
        if scan.name in self.cells.pointed:
            numbers = ("point", "either")
        dates = (self.settings.dates,) if self.settings.dates else ("year-first", "day-first", "month-first")
        by_kind = {None: (*numbers, *dates, "time"), "number": (*numbers, "time"), "date": (*dates, "serial")}
        return by_kind.get(scan.kind, ())

    def _fallback(self, scan: ColumnScan) -> str:
        return self._choices(scan)[0] if scan.kind in ("number", "date") else "label"

    def _better_spelling(self, scan: ColumnScan) -> str | None:
        """Another spelling to try, if the whole column has shown the last one to be wrong."""
        tally = scan.tally
        if isinstance(tally, LabelTally):
            cells = pl.Series(
                [cell for cell in tally.cells if cell not in (scan.missing_codes or ())], dtype=pl.String
            )
            return guess_spelling(cells, self._choices(scan)) if scan.tried == {"label"} else None
        if tally.code and tally.whole and scan.kind is None:
            scan.why = Note("codes", "codes", examples=[tally.code], remedy="--numeric undoes that")
            return "label"
        if not tally.n_failures:
            return self._date_in_numbers(scan, tally)
        if other := self._spelling_of_failures(scan, tally):
            return other
        if scan.kind is None and _has_too_many_failures(tally):
            scan.why = _why_labels(tally)
            return "label"
        return None

    def _date_in_numbers(self, scan: ColumnScan, tally: ValueTally) -> str | None:
        """The spelling of a column that is named as a date and holds 20240131 or a spreadsheet's 45322."""
        if scan.kind or tally.spelling not in NUMBERS or not tally.filled or not named_as_date(scan.name):
            return None
        numbers = pl.Series(tally.values)
        untried = (spelling for spelling in ("year-first", "serial") if spelling not in scan.tried)
        return next((spelling for spelling in untried if readable(numbers, spelling) == len(numbers)), None)

    def _spelling_of_failures(self, scan: ColumnScan, tally: ValueTally) -> str | None:
        failures = pl.Series(list(tally.failures))
        family = NUMBERS if tally.spelling in NUMBERS else DATES if tally.spelling in DATES else ()
        readers = [other for other in self._choices(scan) if other in family and readable(failures, other)]
        if tally.proven and readers and family is DATES:
            cell = failures.filter(parse(failures, readers[0]).is_not_null())[0]
            doubt = "it has both day-first and month-first dates"
            return give_up(scan, self.settings, doubt, cell)
        if tally.proven:
            readers = [other for other in readers if other == "either"]
        return next((other for other in readers if other not in scan.tried), None)


def _has_too_many_failures(tally: ValueTally) -> bool:
    """Whether the cells that could not be read are values in their own right, and not a few missing values or slips."""
    rare = tally.n_failures <= _FAILURE_SHARE * (tally.filled + tally.n_failures)
    if len(tally.values) > _FEW_VALUES:
        return not rare and len(tally.failures) > 3
    return not rare or (tally.whole and tally.spelling in NUMBERS)  # 0, 1, 2 and "3+" are a category.


def _why_labels(tally: ValueTally) -> Note | None:
    if tally.n_failures > tally.filled:
        return None
    noun = "date" if tally.spelling in DATES else "time" if tally.spelling == "time" else "number"
    message = f"no {noun} in {count(tally.n_failures, 'cell')}"
    return Note(
        "unreadable_cells", message, examples=list(tally.failures)[:1], remedy="--numeric undoes that"
    )
