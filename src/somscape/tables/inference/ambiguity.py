"""Columns such as 1,234 or 01/02/2020, which two spellings read in full and differently."""

from dataclasses import dataclass

from somscape.config.settings import Settings
from somscape.tables.columns import TableSchema
from somscape.tables.formats.raw_table import RawTable
from somscape.tables.inference.numbers import marks_decimals, marks_thousands
from somscape.tables.inference.spelling import NUMBERS, RIVALS
from somscape.tables.inference.tallies import ColumnScan, ValueTally
from somscape.wording import quote


@dataclass
class FormatResolver:
    """Settles a column from an earlier reading or from the rest of the file, and otherwise asks the user."""

    probes: list[ColumnScan]
    cells: RawTable
    settings: Settings
    like: TableSchema | None

    def settle(self, probe: ColumnScan) -> str | None:
        """The spelling in which to convert the column again, if the present one is not the right one."""
        tally = probe.tally
        if not isinstance(tally, ValueTally) or tally.doubtful is None or probe.name in self.cells.pointed:
            return None
        is_number = tally.spelling in NUMBERS
        if self.settings.decimal if is_number else self.settings.dates:
            return None
        pair = {tally.spelling, RIVALS[tally.spelling]}
        choice = self._earlier_choice(probe, pair) or (
            self._decimal_mark(tally) if is_number else self._proven(pair)
        )
        cell = quote(tally.example)
        if choice is None and is_number:
            doubt = f"the mark in {cell} may be a decimal mark or a thousands mark"
            return give_up(
                probe, self.settings, doubt, "Name the decimal mark with --decimal point or --decimal comma"
            )
        if choice is None:
            doubt = f"the day or the month may come first in {cell}"
            return give_up(
                probe, self.settings, doubt, "Choose with --dates day-first or --dates month-first"
            )
        if choice != "point" or "," in tally.example:
            probe.remark = f"{cell} is read as with {'--decimal' if is_number else '--dates'} {choice}"
        return None if choice == tally.spelling else choice

    def _proofs(self) -> dict[str, str]:
        """The spelling of each column that has shown it beyond doubt."""
        typed = {probe.name: probe.tally for probe in self.probes if probe.name not in self.cells.pointed}
        return {
            name: tally.spelling
            for name, tally in typed.items()
            if isinstance(tally, ValueTally) and tally.proven
        }

    def _proven(self, pair: set[str]) -> str | None:
        """The one of two rival spellings that other columns have proved, if they agree."""
        found = set(self._proofs().values()) & pair
        return found.pop() if len(found) == 1 else None

    def _earlier_choice(self, probe: ColumnScan, pair: set[str]) -> str | None:
        """The spelling in the table that this one is read like, unless this file was plainly saved otherwise."""
        if self.like is None or self.like.layout.separator != self.cells.layout.separator:
            return None
        earlier = {column.name: column.spelling for column in self.like.columns}
        changed = any({spelling, earlier[name]} == pair for name, spelling in self._proofs().items())
        return earlier[probe.name] if earlier[probe.name] in pair and not changed else None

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


def give_up(probe: ColumnScan, settings: Settings, doubt: str, remedy: str) -> str:
    """Refuse an ambiguous column, unless nothing uses it: then its cells stay labels."""
    if settings.use_of(probe.name) != "ignore" or settings.prepare or probe.kind is not None:
        raise ValueError(f"Column {quote(probe.name)} is ambiguous: {doubt}. {remedy}.")
    probe.remark = doubt
    return "label"
