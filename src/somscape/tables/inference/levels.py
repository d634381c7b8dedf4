"""From the different cells of a column to the levels of a category."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.tables.columns import MISSING, UNSEEN
from somscape.tables.formats.raw_table import tidy
from somscape.tables.inference.spelling import MISSING_MARKERS
from somscape.wording import number_text

_NUMBER = re.compile(r"[-+]?[0-9]{1,15}(?:[.,][0-9]+)?")
_NEEDLESS_ZEROS = re.compile(r"(?<=[0-9])[.,]0{1,2}$")


class Levels(NamedTuple):
    """A category's levels in order, each as it was most often typed, and those also typed in another case."""

    names: list[str]
    counts: Array
    merged: list[str]


def level_text(cell: object) -> str:
    """A cell without extra spaces, and an integer without its ".0"."""
    text = tidy(str(cell))
    return _NEEDLESS_ZEROS.sub("", text) if _NUMBER.fullmatch(text) else text


def as_number(level: str) -> float | None:
    """The number that a level spells, if any."""
    return float(level.replace(",", ".")) if _NUMBER.fullmatch(level) else None


def find_levels(
    cells: list[str], counts: Array, missing_codes: Iterable[str], use_markers: bool = True
) -> Levels:
    """Merge cells that differ only in case and spaces, and leave out those that mean "missing"."""
    texts = [level_text(cell) for cell in cells]
    markers = _markers(set(texts)) if use_markers else {""}
    codes = _keys(missing_codes)
    spellings: dict[str, Counter[str]] = {}
    for text, n in zip(texts, counts.tolist(), strict=True):
        if text not in markers and not (codes and _loose(text) in codes):
            spellings.setdefault(text.casefold(), Counter())[text] += n
    groups = [spellings[key] for key in sorted(spellings, key=_natural_order)]
    names = [min(group, key=lambda text: (-group[text], text)) for group in groups]
    merged = [name for name, group in zip(names, groups, strict=True) if len(group) > 1]
    return Levels(names, np.array([group.total() for group in groups], np.int64), merged)


def level_codes(cells: Iterable[object], levels: list[str], missing_codes: Iterable[str] = ()) -> Array:
    """The level of each cell, or `MISSING` or `UNSEEN`. A spreadsheet's 7 still finds the level 007."""
    exact = {level.casefold(): code for code, level in enumerate(levels)}
    loose = {_loose(level): code for code, level in reversed(list(enumerate(levels)))}
    codes = _keys(missing_codes)
    names = set(levels)

    def code_of(text: str) -> int:
        if text not in names and (text in MISSING_MARKERS or _loose(text) in codes):
            return MISSING
        return exact.get(text.casefold(), loose.get(_loose(text), UNSEEN))

    return np.array([code_of(level_text(cell)) for cell in cells], np.int32)


def _markers(texts: set[str]) -> frozenset[str]:
    """The markers of missing values, less those that the other cells show to be real."""
    others = texts - MISSING_MARKERS
    real = {"-", "--"} if "+" in others else set()
    if (
        len(others) > 1
        and all(re.fullmatch("[A-Z]{2,5}", text) for text in others)
        and min(map(len, others)) == 2
    ):
        real.add("NA")  # Namibia, or North America.
    return MISSING_MARKERS - real


def _keys(cells: Iterable[str]) -> set[str]:
    return {_loose(level_text(cell)) for cell in cells}


def _loose(text: str) -> str:
    number = as_number(text)
    return text.casefold() if number is None else number_text(number)


def _natural_order(key: str) -> tuple[bool, float, str]:
    number = as_number(key)
    return number is None, number or 0.0, re.sub("[0-9]+", lambda digits: digits[0].zfill(20), key) + key
