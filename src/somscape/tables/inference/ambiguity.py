"""Columns such as 1,234 or 01/02/2020, which two spellings read in full and differently."""

from dataclasses import dataclass

import polars as pl

from somscape.config.settings import Settings
from somscape.notes import AmbiguousError, Note
from somscape.tables.columns import Column, TableSchema
from somscape.tables.formats.raw_table import RawTable
from somscape.tables.inference.numbers import marks_decimals, marks_thousands
from somscape.tables.inference.spelling import NUMBERS, RIVALS, parse
from somscape.tables.inference.tallies import ColumnScan, ValueTally
from somscape.wording import quote


@dataclass
class FormatResolver:
    """Settles a column from an earlier reading or from the rest of the file, and otherwise asks the user."""

    scans: list[ColumnScan]
    cells: RawTable
    settings: Settings
    like: TableSchema | None

    def settle(self, scan: ColumnScan) -> str | None:
        """The spelling in which to convert the column again, if the present one is not the right one."""
        tally = scan.tally
        if not isinstance(tally, ValueTally) or tally.doubtful is None or scan.name in self.cells.pointed:
            return None
        is_number = tally.spelling in NUMBERS
        if self.settings.decimal if is_number else self.settings.dates:
            return None
        pair = {tally.spelling, RIVALS[tally.spelling]}
        choice = self._earlier_choice(scan, pair) or (
            self._decimal_mark(tally) if is_number else self._proven(pair)
        )
        if choice is None:
            doubt = (
                "its mark may be a decimal mark or a thousands mark"
                if is_number
                else "the day or the month may come first"
            )
            return give_up(scan, self.settings, doubt, tally.example)
        if choice != "point" or "," in tally.example:
            message = f"read as with {'--decimal' if is_number else '--dates'} {choice}"
            scan.why = Note("spelling", message, examples=[tally.example])
        return None if choice == tally.spelling else choice

    def _proofs(self) -> dict[str, str]:
        """The spelling of each column that has shown it beyond doubt."""
        typed = {scan.name: scan.tally for scan in self.scans if scan.name not in self.cells.pointed}
        return {
            name: tally.spelling
            for name, tally in typed.items()
            if isinstance(tally, ValueTally) and tally.proven
        }

    def _proven(self, pair: set[str]) -> str | None:
        """The one of two rival spellings that other columns have proved, if they agree."""
        found = set(self._proofs().values()) & pair
        return found.pop() if len(found) == 1 else None

    def _earlier_choice(self, scan: ColumnScan, pair: set[str]) -> str | None:
        """The spelling in the table that this one is read like, unless this file was plainly saved otherwise."""
        if self.like is None or self.like.layout.separator != self.cells.layout.separator:
            return None
        earlier = {column.name: column.spelling for column in self.like.columns}
        changed = any({spelling, earlier[name]} == pair for name, spelling in self._proofs().items())
        return earlier[scan.name] if earlier[scan.name] in pair and not changed else None

    def _decimal_mark(self, tally: ValueTally) -> str | None:
        assert tally.doubtful is not None
        mark = "comma" if "," in tally.example else "point"
        separator = self.cells.layout.separator
        if mark == "point" and self.cells.layout.format == "json":
            return mark
        if proven := self._proven({"point", "comma"}):
            return proven
        if (mark == "comma" or separator in (";", "|", "\t")) and marks_thousands(tally.doubtful):
            return RIVALS[mark]
        if mark == "point" and separator != ";":
            return mark
        return mark if separator in (";", "|") and marks_decimals(tally.doubtful) else None


def give_up(scan: ColumnScan, settings: Settings, doubt: str, cell: str) -> str:
    """Refuse an ambiguous column, unless nothing uses it: then its cells stay labels."""
    if settings.use_of(scan.name) != "ignore" or settings.prepare or scan.kind is not None:
        cause = f"Column {quote(scan.name)} is ambiguous: {doubt}, as in {quote(cell)}."
        if scan.tally.spelling in NUMBERS:
            raise AmbiguousError(cause, "decimal", _readings(cell, "number", ("point", "comma")))
        raise AmbiguousError(cause, "dates", _readings(cell, "date", ("day-first", "month-first")))
    scan.why = Note("ambiguous", doubt, examples=[cell])
    return "label"


def _readings(cell: str, kind: str, spellings: tuple[str, str]) -> dict[str, str]:
    """What the cell is in each spelling."""
    values = {spelling: parse(pl.Series([cell]), spelling)[0] for spelling in spellings}
    show = Column("", kind, whole=True).show
    return {spelling: "missing" if value is None else show(value) for spelling, value in values.items()}
