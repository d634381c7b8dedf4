"""A table's cells as they were typed, whatever they came from."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from unicodedata import normalize

import polars as pl

from somscape.notes import Note
from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.wording import some


@dataclass
class RawTable:
    """Named columns that can be read from the top, in batches, any number of times.

    A batch holds text, or a format's own numbers and dates. `kinds` and `orders` are what the format itself
    declares, as are `levels`, among which NA is no marker, and `types`, a typed source's columns before `flat`.
    `pointed` names the text columns that were made from true numbers, whose decimal mark is
    therefore a point. `own_names` holds the file's names for columns that go by a model's. `notes` may
    grow during the first pass.
    """

    title: str
    names: list[str]
    batches: Callable[[], Iterator[pl.DataFrame]]
    layout: Layout
    notes: list[Note] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    orders: dict[str, list[str]] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)
    types: dict[str, pl.DataType] = field(default_factory=dict)
    pointed: set[str] = field(default_factory=set)
    own_names: dict[str, str] = field(default_factory=dict)
    index: pl.DataFrame | None = None  # A pandas frame's named index, which is only written back

    @classmethod
    def of_frame(cls, title: str, frame: pl.DataFrame, layout: Layout) -> "RawTable":
        """The cells of a frame that is in memory."""
        limits.check_width(frame.width, title)
        size = limits.batch_rows(frame.width)
        return cls(
            title, frame.columns, lambda: map(flat, frame.iter_slices(size)), layout, types=frame.schema
        )

    def renamed(self, names: dict[str, str]) -> "RawTable":
        """The same cells with some columns renamed, from old name to new."""
        if all(old == new for old, new in names.items()):
            return self
        return replace(
            self,
            names=[names.get(name, name) for name in self.names],
            own_names={new: old for old, new in names.items()} if self.layout.header else {},
            pointed={names.get(name, name) for name in self.pointed},
            batches=lambda: (batch.rename(names) for batch in self.batches()),
        )


def read_ahead(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The batches that have rows. Each is read on another thread while the one before it is in use."""
    following = partial(next, iter(batches), None)
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(following)
        while (batch := coming.result()) is not None:
            coming = reader.submit(following)
            if batch.height:
                yield batch


def unnamed(batch: pl.DataFrame, name: str) -> pl.Series:
    """A column without its name, which polars would take for a pattern if it were "*" or "^a$"."""
    return batch.get_column(name).alias("")


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with only text, numbers, dates and times in it."""
    odd = [name for name, dtype in frame.schema.items() if not _is_plain(dtype)]
    return frame.with_columns(_plain(unnamed(frame, name)).alias(name) for name in odd) if odd else frame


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
    reserved = set(wanted)
    repeats = dict[str, int]()
    for place, name in enumerate(wanted):
        if name in repeats:
            while wanted[place] in reserved:
                repeats[name] += 1
                wanted[place] = f"{name}_{repeats[name]}"
            reserved.add(wanted[place])
        repeats.setdefault(name, 1)
    return wanted


def match_names(wanted: Iterable[str], names: list[str]) -> dict[str, str]:
    """For each wanted name, the one among `names` that equals it, or does but for case and spacing."""
    wanted = list(wanted)
    exact = set(names)
    spare = {_loose(name): name for name in sorted(exact.difference(wanted))}
    found = {name: name if name in exact else spare.pop(_loose(name), None) for name in wanted}
    return {name: match for name, match in found.items() if match is not None}


def _loose(name: str) -> str:
    return tidy(name).casefold().replace("_", "").replace(" ", "")


def belong_together(names: list[str], others: list[str]) -> bool:
    """Whether two headers share enough names for their rows to make one table."""
    shared = len(match_names(names, others))
    return shared > 0 and shared >= 0.75 * max(len(names), len(others))


def joined(parts: list[RawTable], title: str) -> RawTable:
    """Several tables as one, with columns matched by name. A few columns may be absent from some."""
    names: list[str] = []
    aligned = []
    for part in parts:
        aligned.append(_aligned(part, parts[0], names))
        names = list(dict.fromkeys(names + aligned[-1].names))
    absent = [sorted(set(names) - set(part.names)) for part in aligned]
    notes = [
        Note("absent_columns", f"{p.title} lacks {some(lacking)}: read as missing there")
        for p, lacking in zip(parts, absent, strict=True)
        if lacking
    ]

    def batches() -> Iterator[pl.DataFrame]:
        for part, lacking in zip(aligned, absent, strict=True):
            for batch in part.batches():
                yield batch.with_columns(pl.lit(None, pl.String).alias(name) for name in lacking)[names]
            notes.extend(titled for note in part.notes if (titled := note.within(part.title)) not in notes)

    pointed = {name for part in aligned for name in part.pointed}
    layout = replace(parts[0].layout, sheet=None)
    return replace(
        parts[0],
        title=title,
        names=names,
        batches=batches,
        layout=layout,
        notes=notes,
        pointed=pointed,
        own_names={},
    )


def _aligned(part: RawTable, first: RawTable, names: list[str]) -> RawTable:
    """A part under the names of those before it."""
    unnamed = False in (part.layout.header, first.layout.header)
    if unnamed and len(part.names) == len(first.names):
        return part.renamed(dict(zip(part.names, first.names, strict=True)))
    if unnamed or not belong_together(part.names, first.names):
        differing = some(sorted(set(part.names) ^ set(first.names)))
        raise ValueError(f"{part.title} and {first.title} have different columns: only one has {differing}.")
    return part.renamed({theirs: ours for ours, theirs in match_names(names, part.names).items()})
