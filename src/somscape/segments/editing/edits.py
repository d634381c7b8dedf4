"""A division of the units as a person wants it, and the small file that carries one."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from somscape.arrays import Array
from somscape.config.map_config import MOST_SEGMENTS, Method
from somscape.maps import Map
from somscape.maps.parameters import check_count
from somscape.segments.findings import Partition
from somscape.segments.partition.grouping import Grouping
from somscape.wording import quote

VERSION = 1
MOST_FILE_BYTES = 2**24


@dataclass(frozen=True)
class Edits:
    """Each unit's segment, and the names that a person gave. Every method returns a new one.

    Attributes
    ----------
    units : ndarray of shape (units,)
    names : dict of int to str
    hits : ndarray of shape (units,)
    """

    units: Array
    names: dict[int, str]
    hits: Array

    def __post_init__(self) -> None:
        if len(self.sizes) > MOST_SEGMENTS:
            raise ValueError(f"There can be at most {MOST_SEGMENTS} segments.")
        for number in np.flatnonzero(self.sizes == 0).tolist():
            raise ValueError(f"Segment {number} would hold no rows.")
        names = list(self.names.values())
        for number, name in self.names.items():
            self._check_number(number)
            if not isinstance(name, str) or not name.strip():
                raise ValueError(f"A segment's name must be some text, not {name!r}.")
            if names.count(name) > 1:
                raise ValueError(
                    f"Two segments would be called {quote(name)}. Merge them, or take another name."
                )

    @classmethod
    def of(cls, partition: Partition, hits: Array) -> "Edits":
        return cls(partition.units, {s.number: s.name for s in partition.segments if s.named}, hits)

    @classmethod
    def read(cls, source: Mapping[str, Any] | str | PathLike[str], fingerprint: str, hits: Array) -> "Edits":
        """The edits in a file, or in what `to_dict` gave, if they are of the map with that `fingerprint`."""
        title = "The dict" if isinstance(source, Mapping) else source
        document = source if isinstance(source, Mapping) else _read_json(Path(source))
        if not isinstance(document, Mapping) or document.get("somscape_edits") != VERSION:
            raise ValueError(f"{title} holds no edits that this version of somscape can read.")
        if document.get("map") != fingerprint:
            raise ValueError(
                f"{title} holds edits of another map. Apply them to the results whose report made them."
            )
        units = document.get("units")
        names = document.get("names", {})
        is_whole = isinstance(units, list) and len(units) == len(hits) and isinstance(names, Mapping)
        if not is_whole or not all(_is_below(number, MOST_SEGMENTS) for number in document["units"]):
            raise ValueError(
                f"{title} is damaged: it must give a segment for each of the {len(hits):,} units."
            )
        if not all(str(number).isdecimal() for number in names):
            raise ValueError(f"{title} is damaged: its names must be listed by their segments' numbers.")
        return cls(np.array(units), {int(number): name for number, name in names.items()}, hits)

    def to_dict(self, fingerprint: str) -> dict[str, Any]:
        names = {str(number): name for number, name in self.names.items()}
        return {"somscape_edits": VERSION, "map": fingerprint, "units": self.units.tolist(), "names": names}

    @property
    def sizes(self) -> Array:
        return np.bincount(self.units, self.hits)

    def unit_of(self, segment: int) -> int:
        """One of a segment's units."""
        return int(np.argmax(self.units == self._check_number(segment)))

    def renamed(self, segment: int, name: str) -> "Edits":
        self._check_number(segment)
        return Edits(self.units, self.names | {int(segment): name}, self.hits)

    def merged(self, segments: Iterable[int], name: str | None = None) -> "Edits":
        """Join segments under the lowest of their numbers. A part with most of the rows keeps its given name."""
        numbers = sorted(set(map(self._check_number, _as_list(segments))))
        if len(numbers) < 2:
            raise ValueError("Name at least two segments to merge, as in [0, 2].")
        sizes = self.sizes[numbers]
        if name is None and 2 * sizes.max() > sizes.sum():
            name = self.names.get(numbers[sizes.argmax()])
        names = {number: kept for number, kept in self.names.items() if number not in numbers}
        names |= {} if name is None else {numbers[0]: name}
        return self._without_empty(np.where(np.isin(self.units, numbers), numbers[0], self.units), names)

    def split(self, segment: int, n: int, fitted: Map) -> "Edits":
        """Divide a segment's units by k-means. The largest part keeps the number, and the others come last."""
        inside = self.units == self._check_number(segment)
        check_count("n", n, 2, MOST_SEGMENTS)
        grouping = Grouping(fitted, Method("kmeans"), self.hits * inside)
        if n > grouping.most:
            raise ValueError(
                f"Segment {segment} cannot be split in {n}: its rows fall on only {grouping.most} of the units."
            )
        numbers = np.array([segment, *range(len(self.sizes), len(self.sizes) + n - 1)])
        return Edits(np.where(inside, numbers[grouping.split(n)], self.units), self.names, self.hits)

    def assigned(self, units: Iterable[int], name: str | None, names_in_use: list[str]) -> "Edits":
        """Make some units a new, last segment; or add them to the segment of that name."""
        chosen = _as_list(units)
        if len(chosen) == len(self.units) and all(isinstance(unit, bool | np.bool_) for unit in chosen):
            chosen = np.flatnonzero(chosen).tolist()
        for unit in (unit for unit in chosen if not _is_below(unit, len(self.units))):
            raise ValueError(f"There is no unit {unit!r}: they are numbered from 0 to {len(self.units) - 1}.")
        if not self.hits[chosen].any():
            raise ValueError("These units hold no rows, so they can be no segment.")
        number = [*names_in_use, name].index(name)
        moved = self.units.copy()
        moved[chosen] = number
        return self._without_empty(moved, self.names | ({} if name is None else {number: name}), heir=number)

    def _without_empty(self, units: Array, names: dict[int, str], heir: int = 0) -> "Edits":
        """Close up the numbers. The empty units that are left of a segment with no rows go to `heir`."""
        has_rows = np.bincount(units, self.hits, len(self.sizes)) > 0
        numbers = has_rows.cumsum() - 1
        kept = {int(numbers[number]): name for number, name in names.items() if has_rows[number]}
        return Edits(np.where(has_rows, numbers, numbers[heir])[units], kept, self.hits)

    def _check_number(self, segment: Any) -> int:
        if not _is_below(segment, len(self.sizes)):
            raise ValueError(
                f"There is no segment {segment!r}: they are numbered from 0 to {len(self.sizes) - 1}."
            )
        return int(segment)


def _is_below(number: Any, stop: int) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool) and 0 <= int(number) < stop


def _as_list(numbers: Any) -> list[Any]:
    return list(numbers) if np.iterable(numbers) else [numbers]


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.stat().st_size <= MOST_FILE_BYTES else None
    except (ValueError, RecursionError):
        return None
