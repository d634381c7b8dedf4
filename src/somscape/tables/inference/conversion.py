"""Finding each column's spelling from all its rows.

The first batch gives a guess, and one pass converts every row while testing it. The few columns whose guess
fails are converted again.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from somscape.config.settings import Settings
from somscape.tables.columns import TableSchema
from somscape.tables.formats.raw_table import RawTable, read_ahead, unnamed
from somscape.tables.inference.ambiguity import FormatResolver, give_up
from somscape.tables.inference.guesses import named_as_date
from somscape.tables.inference.spelling import DATES, NUMBERS, guess_spelling, parse, readable
from somscape.tables.inference.tallies import ColumnScan, LabelTally, ValueTally
from somscape.tables.store import Store
from somscape.wording import count, quote

_STRAY_SHARE = 0.05
_FEW_VALUES = 20


class TypeInference:
    """Converts the probed columns of some cells into a `Store`."""

    def __init__(
        self, cells: RawTable, probes: list[ColumnScan], settings: Settings, like: TableSchema | None
    ) -> None:
        self.cells = cells
        self.probes = probes
        self.settings = settings
        self.like = like
        self.store = Store()

    def run(self) -> Store:
        """Convert every column, and leave its final tally in its probe."""
        self._convert(self.probes)
        if self.store.bounds[-1] == 0:
            raise ValueError(f"{self.cells.title} has no rows.")
        for revise in (
            self._better_spelling,
            FormatResolver(self.probes, self.cells, self.settings, self.like).settle,
        ):
            pending = self.probes
            while pending := [probe for probe in pending if self._restart(probe, revise(probe))]:
                self._convert(pending)
        return self.store

    def _convert(self, probes: list[ColumnScan]) -> None:
        bounds = [0]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, pl.thread_pool_size(), 8)) as pool:
            for batch in read_ahead(self.cells.batches()):
                columns = [unnamed(batch, probe.name) for probe in probes]
                # Threads only get in each other's way on short columns.
                list((pool.map if batch.height > 20_000 else map)(self._add, probes, columns))
                bounds.append(bounds[-1] + batch.height)
        self.store.bounds = bounds

    def _add(self, probe: ColumnScan, cells: pl.Series) -> None:
        if not probe.tried:
            choices = self._choices(probe)
            self._restart(probe, guess_spelling(cells, choices) or self._fallback(probe))
        if (values := probe.tally.add(cells)) is not None:
            self.store.append(probe.name, values)

    def _restart(self, probe: ColumnScan, spelling: str | None) -> bool:
        if spelling is None:
            return False
        probe.tried.add(spelling)
        self.store.drop(probe.name)
        if spelling == "label":
            probe.tally = LabelTally(bounded=self.like is None)
        else:
            probe.tally = ValueTally(spelling, probe.missing_codes or ())
        return True

    def _choices(self, probe: ColumnScan) -> tuple[str, ...]:
        numbers: tuple[str, ...] = (self.settings.decimal,) if self.settings.decimal else NUMBERS
        if probe.name in self.cells.pointed:
            numbers = ("point", "either")
        dates = (self.settings.dates,) if self.settings.dates else ("year-first", "day-first", "month-first")
        by_kind = {None: (*numbers, *dates, "time"), "number": (*numbers, "time"), "date": (*dates, "serial")}
        return by_kind.get(probe.kind, ())

    def _fallback(self, probe: ColumnScan) -> str:
        return self._choices(probe)[0] if probe.kind in ("number", "date") else "label"

    def _better_spelling(self, probe: ColumnScan) -> str | None:
        """Another spelling to try, if the whole column has shown the last one to be wrong."""
        tally = probe.tally
        if isinstance(tally, LabelTally):
            cells = pl.Series(
                [cell for cell in tally.cells if cell not in (probe.missing_codes or ())], dtype=pl.String
            )
            return guess_spelling(cells, self._choices(probe)) if probe.tried == {"label"} else None
        if tally.code and tally.whole and probe.kind is None:
            probe.remark = f"codes such as {quote(tally.code)}"
            return "label"
        if not tally.n_strays:
            return self._date_in_numbers(probe, tally)
        if other := self._spelling_of_strays(probe, tally):
            return other
        if probe.kind is None and _has_too_many_strays(tally):
            probe.remark = _stray_remark(tally)
            return "label"
        return None

    def _date_in_numbers(self, probe: ColumnScan, tally: ValueTally) -> str | None:
        """The spelling of a column that is named as a date and holds 20240131 or a spreadsheet's 45322."""
        if probe.kind or tally.spelling not in NUMBERS or not tally.filled or not named_as_date(probe.name):
            return None
        numbers = pl.Series(tally.values)
        untried = (spelling for spelling in ("year-first", "serial") if spelling not in probe.tried)
        return next((spelling for spelling in untried if readable(numbers, spelling) == len(numbers)), None)

    def _spelling_of_strays(self, probe: ColumnScan, tally: ValueTally) -> str | None:
        strays = pl.Series(list(tally.strays))
        family = NUMBERS if tally.spelling in NUMBERS else DATES if tally.spelling in DATES else ()
        readers = [other for other in self._choices(probe) if other in family and readable(strays, other)]
        if tally.proven and readers and family is DATES:
            cell = strays.filter(parse(strays, readers[0]).is_not_null())[0]
            doubt = f"it has both day-first and month-first dates, such as {quote(cell)}"
            return give_up(probe, self.settings, doubt, "Mend the file, or choose with --dates")
        if tally.proven:
            readers = [other for other in readers if other == "either"]
        return next((other for other in readers if other not in probe.tried), None)


def _has_too_many_strays(tally: ValueTally) -> bool:
    """Whether the cells that could not be read are values in their own right, and not a few gaps or slips."""
    rare = tally.n_strays <= _STRAY_SHARE * (tally.filled + tally.n_strays)
    if len(tally.values) > _FEW_VALUES:
        return not rare and len(tally.strays) > 3
    return not rare or (tally.whole and tally.spelling in NUMBERS)  # 0, 1, 2 and "3+" are a category.


def _stray_remark(tally: ValueTally) -> str:
    if tally.n_strays > tally.filled:
        return ""
    noun = "date" if tally.spelling in DATES else "time" if tally.spelling == "time" else "number"
    return f"no {noun} in {count(tally.n_strays, 'cell')}, such as {quote(next(iter(tally.strays)))}"
