"""A table's cells as they were typed, whatever they came from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from unicodedata import normalize

import polars as pl

from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.tables.wording import some


@dataclass
class Cells:
    """Named columns that can be read from the top, in batches, any number of times.

    A batch holds text, or a format's own numbers and dates. `kinds` and `orders` are what the format itself
    declares. `notes` may grow during the first pass.
    """

    title: str
    names: list[str]
    batches: Callable[[], Iterator[pl.DataFrame]]
    layout: Layout
    notes: list[str] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    orders: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, title: str, frame: pl.DataFrame, layout: Layout) -> "Cells":
        """The cells of a frame that is in memory."""
        limits.check_width(frame.width, title)
        size = limits.batch_rows(frame.width)
        return cls(title, frame.columns, lambda: map(flat, frame.iter_slices(size)), layout)

    def renamed(self, names: dict[str, str]) -> "Cells":
        """The same cells with some columns renamed, from old name to new."""
        if not names:
            return self
        return replace(
            self,
            names=[names.get(name, name) for name in self.names],
            batches=lambda: (batch.rename(names) for batch in self.batches()),
        )


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with only text, numbers, dates and times in it."""
    odd = [column for column in frame if not _is_plain(column.dtype)]
    return frame.with_columns(map(_plain, odd)) if odd else frame


def _is_plain(dtype: pl.DataType) -> bool:
    return dtype == pl.String or dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Time)


def _plain(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return pl.Series(column.name, [None if c is None else str(c) for c in column.to_list()], pl.String)
    return column.cast(pl.String)


def tidy(text: str) -> str:
    """Text in composed form, with single spaces and none at the ends."""
    return " ".join(normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "").split())


def unique_names(names: Iterable[str | None]) -> list[str]:
    """Column names made whole and different: "column_3" for an empty one, "age_2" for a second "age"."""
    wanted = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    reserved, repeats = set(wanted), dict[str, int]()
    for place, name in enumerate(wanted):
        if name in repeats:
            while wanted[place] in reserved:
                repeats[name] += 1
                wanted[place] = f"{name}_{repeats[name]}"
            reserved.add(wanted[place])
        repeats.setdefault(name, 1)
    return wanted


def match_names(wanted: Iterable[str], names: list[str]) -> dict[str, str]:
    """For each wanted name, the one among `names` that equals it, or does but for case and spaces."""
    exact = set(names)
    loose = {tidy(name).casefold(): name for name in reversed(names)}
    found = {name: name if name in exact else loose.get(tidy(name).casefold()) for name in wanted}
    return {name: match for name, match in found.items() if match == name or (match and match not in found)}


def joined(parts: list[Cells], title: str) -> Cells:
    """Several tables as one. Their columns must have the same names, in any order."""
    first = parts[0]
    aligned = [_aligned(part, first) for part in parts]
    notes: list[str] = []

    def batches() -> Iterator[pl.DataFrame]:
        for part in aligned:
            yield from (batch[first.names] for batch in part.batches())
            prefix = "" if part.title == title else f"{part.title}: "
            notes.extend(prefix + note for note in part.notes if prefix + note not in notes)

    return replace(first, title=title, batches=batches, notes=notes)


def _aligned(part: Cells, first: Cells) -> Cells:
    if False in (part.layout.header, first.layout.header) and len(part.names) == len(first.names):
        return part.renamed(dict(zip(part.names, first.names, strict=True)))
    found = match_names(first.names, part.names)
    differing = [name for name in first.names if name not in found]
    if differing := differing or sorted(set(part.names) - set(found.values())):
        raise ValueError(
            f"{part.title} and {first.title} have different columns: only one has {some(differing)}."
        )
    return part.renamed({theirs: ours for ours, theirs in found.items() if ours != theirs})
