"""Several files or sheets as one table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

import polars as pl

from somscape.notes import Note
from somscape.tables import limits
from somscape.tables.formats.raw_table import RawTable, match_names
from somscape.tables.formats.vector_cells import Vectors
from somscape.wording import some


def belong_together(names: list[str], others: list[str]) -> bool:
    """Whether two headers share enough names for their rows to make one table."""
    shared = len(match_names(names, others))
    return shared > 0 and shared >= 0.75 * max(len(names), len(others))


def with_constants(cells: RawTable, constants: Mapping[str, str | None]) -> RawTable:
    """The cells with more columns, each the same in every row. The table's own columns win."""
    added = {name: value for name, value in constants.items() if name not in cells.names}
    if not added:
        return cells
    columns = [pl.lit(value, pl.String).alias(name) for name, value in added.items()]
    return replace(
        cells,
        names=[*cells.names, *added],
        batches=lambda: (batch.with_columns(columns) for batch in cells.batches()),
    )


def joined(parts: list[RawTable], title: str, samples: Sequence[str] = ()) -> RawTable:
    """Several tables as one, with columns matched by name. A few columns may be absent from some.

    `samples` names the sample that each part belongs to, if they are files.
    """
    names: list[str] = []
    aligned = []
    for part in parts:
        aligned.append(_aligned(part, parts[0], names))
        names = list(dict.fromkeys(names + aligned[-1].names))
    notes = [
        Note("absent_columns", f"{part.title} lacks {some(absent)}: read as missing there")
        for part in aligned
        if (absent := sorted(set(names) - set(part.names)))
    ]
    whole = [with_constants(part, dict.fromkeys(names)) for part in aligned]

    sizes: dict[str, int] = {}

    def ordered() -> Iterator[pl.DataFrame]:
        counted = Counter[str]()
        for part, sample in zip_longest(whole, samples):
            for batch in part.batches():
                counted[sample] += batch.height
                yield batch if batch.columns == names else batch[names]
        sizes.update((sample, counted[sample]) for sample in samples if counted[sample])

    def batches() -> Iterator[pl.DataFrame]:
        yield from _merged(ordered(), limits.batch_rows(len(names)))
        notes.extend([note for note in _notes_of(parts) if note not in notes])

    return replace(
        parts[0],
        title=title,
        names=names,
        batches=batches,
        layout=replace(parts[0].layout, sheet=None, cofactor=parts[-1].layout.cofactor),
        notes=notes,
        kinds={name: kind for part in reversed(aligned) for name, kind in part.kinds.items()},
        pointed={name for part in aligned for name in part.pointed},
        markers={name for part in aligned for name in part.markers},
        context={name: why for part in aligned for name, why in part.context.items()},
        samples=sizes,
        vectors={
            name: Vectors.stacked(name, [part.vectors.get(name) for part in aligned])
            for name in names
            if any(name in part.vectors for part in aligned)
        },
        own_names={},
        index=None,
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


def _merged(batches: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """Small batches put together, up to `size` rows: each batch has a cost for every column, however short."""
    waiting: list[pl.DataFrame] = []
    n_rows = 0
    for batch in batches:
        if waiting and (n_rows + batch.height > size or batch.dtypes != waiting[0].dtypes):
            yield pl.concat(waiting, rechunk=len(waiting) > 1)
            waiting = []
            n_rows = 0
        waiting.append(batch)
        n_rows += batch.height
    if waiting:
        yield pl.concat(waiting, rechunk=len(waiting) > 1)


def _notes_of(parts: list[RawTable]) -> list[Note]:
    """The parts' notes. One that holds for all is said once."""
    times = Counter(note for part in parts for note in set(part.notes))
    said = (
        note if times[note] == len(parts) else note.within(part.title)
        for part in parts
        for note in part.notes
    )
    return list(dict.fromkeys(said))
