"""Finding each column's spelling from all its rows.

The first batch gives a guess, and one pass converts every row while testing it. The few columns whose guess
fails are converted again.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import polars as pl

from somscape.tables.cells import Cells
from somscape.tables.columns import Reading
from somscape.tables.numbers import marks_decimals, marks_thousands
from somscape.tables.settings import Settings
from somscape.tables.spelling import DATES, NUMBERS, RIVALS, guess_spelling, readable
from somscape.tables.store import Store
from somscape.tables.tallies import LabelTally, Tally, ValueTally
from somscape.tables.wording import count, quote

_STRAY_SHARE = 0.05
_FEW_VALUES = 20


@dataclass
class Probe:
    """What is known of one column, and its latest conversion.

    `kind` is set if the user, the format or an earlier reading declared it. `remark` says why cells that
    look like numbers or dates were kept as labels.
    """

    name: str
    kind: str | None = None
    missing_codes: list[str] | None = None
    tally: Tally = field(default_factory=LabelTally)
    tried: set[str] = field(default_factory=set)
    remark: str = ""


class Survey:
    """Converts the probed columns of some cells into a `Store`."""

    def __init__(self, cells: Cells, probes: list[Probe], settings: Settings, like: Reading | None) -> None:
        self.cells, self.probes, self.settings, self.like = cells, probes, settings, like
        self.store = Store()

    def run(self) -> Store:
        """Convert every column, and leave its final tally in its probe."""
        self._convert(self.probes)
        if self.store.bounds[-1] == 0:
            raise ValueError(f"{self.cells.title} has no rows.")
        for revise in (self._better_spelling, self._settled_spelling):
            pending = self.probes
            while pending := [probe for probe in pending if self._restart(probe, revise(probe))]:
                self._convert(pending)
        return self.store

    def _convert(self, probes: list[Probe]) -> None:
        bounds = [0]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, pl.thread_pool_size(), 8)) as pool:
            for batch in filter(len, self.cells.batches()):
                columns = [batch.get_column(probe.name) for probe in probes]
                # Threads only get in each other's way on short columns.
                list((pool.map if batch.height > 20_000 else map)(self._add, probes, columns))
                bounds.append(bounds[-1] + batch.height)
        self.store.bounds = bounds

    def _add(self, probe: Probe, cells: pl.Series) -> None:
        if not probe.tried:
            choices = self._choices(probe)
            self._restart(probe, guess_spelling(cells, choices) or self._fallback(probe))
        if (values := probe.tally.add(cells)) is not None:
            self.store.append(probe.name, values)

    def _restart(self, probe: Probe, spelling: str | None) -> bool:
        if spelling is None:
            return False
        probe.tried.add(spelling)
        self.store.drop(probe.name)
        if spelling == "label":
            probe.tally = LabelTally(bounded=self.like is None)
        else:
            probe.tally = ValueTally(spelling, probe.missing_codes or ())
        return True

    def _choices(self, probe: Probe) -> tuple[str, ...]:
        numbers = (self.settings.decimal,) if self.settings.decimal else NUMBERS
        dates = (self.settings.dates,) if self.settings.dates else DATES
        by_kind = {None: (*numbers, *dates, "time"), "number": (*numbers, "time"), "date": dates}
        return by_kind.get(probe.kind, ()) + (("year-first",) if probe.kind in (None, "date") else ())

    def _fallback(self, probe: Probe) -> str:
        return self._choices(probe)[0] if probe.kind in ("number", "date") else "label"

    def _better_spelling(self, probe: Probe) -> str | None:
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
            return None
        return self._spelling_of_strays(probe, tally) or self._give_up(probe, tally)

    def _spelling_of_strays(self, probe: Probe, tally: ValueTally) -> str | None:
        strays = pl.Series(list(tally.strays))
        family = NUMBERS if tally.spelling in NUMBERS else DATES if tally.spelling in DATES else ()
        readers = [other for other in self._choices(probe) if other in family and readable(strays, other)]
        if tally.proven and tally.spelling in DATES and readers:
            other = strays.filter(
                pl.Series([bool(readable(pl.Series([c]), readers[0])) for c in strays[:50]]).extend_constant(
                    False, max(len(strays) - 50, 0)
                )
            )
            if self.settings.use_of(probe.name) != "ignore":
                raise ValueError(
                    f"Column {quote(probe.name)} has both day-first and month-first dates, such as "
                    f"{quote(other.first())}. Mend the file, or choose with --dates day-first or --dates month-first."
                )
        if tally.proven:
            readers = [other for other in readers if other == "either"]
        return next((other for other in readers if other not in probe.tried), None)

    def _give_up(self, probe: Probe, tally: ValueTally) -> str | None:
        """ "label" if too many cells are unreadable to count them as missing."""
        if probe.kind is not None:
            return None
        few_values = len(tally.values) <= _FEW_VALUES
        rare = tally.n_strays <= _STRAY_SHARE * (tally.filled + tally.n_strays)
        if (rare and not (few_values and tally.whole and tally.spelling in NUMBERS)) or (
            len(tally.strays) <= 3 and not few_values
        ):
            return None
        noun = "date" if tally.spelling in DATES else "time" if tally.spelling == "time" else "number"
        probe.remark = (
            f"no {noun} in {count(tally.n_strays, 'cell')}, such as {quote(next(iter(tally.strays)))}"
        )
        return "label"

    def _settled_spelling(self, probe: Probe) -> str | None:
        """The rival spelling, if both read every cell and the rest of the file speaks for the rival."""
        tally = probe.tally
        if not isinstance(tally, ValueTally) or tally.doubtful is None:
            return None
        is_number = tally.spelling in NUMBERS
        if self.settings.decimal if is_number else self.settings.dates:
            return None
        pair = {tally.spelling, RIVALS[tally.spelling]}
        choice = self._earlier_choice(probe, pair) or (
            self._choose_mark(tally) if is_number else self._proven(pair)
        )
        if choice is None and self.settings.use_of(probe.name) != "ignore":
            raise _ambiguity(probe.name, tally.example, is_number)
        if choice == tally.spelling and (choice != "point" or "," in tally.example):
            option = "--decimal" if is_number else "--dates"
            probe.remark = f"{quote(tally.example)} read as {option} {choice} would"
        return choice if choice != tally.spelling else None

    def _proven(self, pair: set[str]) -> str | None:
        """The one of two rival spellings that other columns have proved, if they agree."""
        tallies = (probe.tally for probe in self.probes)
        found = {tally.spelling for tally in tallies if isinstance(tally, ValueTally) and tally.proven} & pair
        return found.pop() if len(found) == 1 else None

    def _earlier_choice(self, probe: Probe, pair: set[str]) -> str | None:
        """The spelling of the table that this one is read like, unless this file was plainly saved otherwise."""
        if self.like is None or self.like.layout.separator != self.cells.layout.separator:
            return None
        earlier = {column.name: column.spelling for column in self.like.columns}
        for other in self.probes:
            tally = other.tally
            if (
                isinstance(tally, ValueTally)
                and tally.proven
                and {tally.spelling, earlier[other.name]} == pair
            ):
                return None
        return earlier[probe.name] if earlier[probe.name] in pair else None

    def _choose_mark(self, tally: ValueTally) -> str | None:
        assert tally.doubtful is not None
        mark = "comma" if "," in tally.example else "point"
        separator = self.cells.layout.separator
        if (
            mark == "point" and separator is None
        ):  # The numbers of a workbook or a frame have no thousands marks.
            return "point"
        if proven := self._proven({"point", "comma"}):
            return proven
        if mark == "point" and separator != ";":
            return "point"
        if marks_thousands(tally.doubtful):
            return RIVALS[mark]
        return mark if separator in (";", "|") and marks_decimals(tally.doubtful) else None


def _ambiguity(name: str, cell: str, is_number: bool) -> ValueError:
    if is_number:
        doubt = "the mark may be a decimal mark or a thousands mark"
        remedy = "Name the decimal mark with --decimal point or --decimal comma"
    else:
        doubt = "the day or the month may come first"
        remedy = "Choose with --dates day-first or --dates month-first"
    return ValueError(
        f"Column {quote(name)} is ambiguous: in {quote(cell)} {doubt}, and no cell settles it. {remedy}."
    )
