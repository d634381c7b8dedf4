"""The text files of SOM_PAK and LVQ_PAK: rows (``.dat``) and codebooks (``.cod``)."""

import math
import re
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.decoding import decode
from somscape.storage.atomic import replacing
from somscape.wording import number_text

KINDS = {"hexa": "hex", "rect": "rect", "lvq": "lvq"}
NEIGHBORHOODS = ("bubble", "gaussian")
_QUALIFIER = re.compile("weight=|fixed=")
_WEIGHT = re.compile(r"(?:[0-9]{1,20}\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_UNIT = re.compile("([0-9]{1,9}),([0-9]{1,9})")


class File(NamedTuple):
    """The content of a file.

    Attributes
    ----------
    values : ndarray of shape (rows, features)
        NaN is missing. A map's units run row by row.
    labels : a list of words for each row, or None
    names : the columns' names, or None
    kind : {"hex", "rect", "lvq"}, or None for plain rows
    shape : (rows, columns) of a map, or None
    neighborhood : {"bubble", "gaussian"}
    weights : ndarray of shape (rows,), or None
        From ``weight=2``; 1 where a row has none.
    fixed : for each row, the (row, column) of the unit that ``fixed=x,y`` ties it to, or None; or None for all
    """

    values: Array
    labels: Sequence[Sequence[str]] | None = None
    names: Sequence[str] | None = None
    kind: str | None = None
    shape: tuple[int, int] | None = None
    neighborhood: str = "bubble"
    weights: Array | None = None
    fixed: Sequence[tuple[int, int] | None] | None = None


class _Row(NamedTuple):
    values: list[float]
    labels: list[str]
    weight: float
    fixed: tuple[int, int] | None


def read(path: str | PathLike[str]) -> File:
    """Read a ``.dat`` or ``.cod`` file.

    Examples
    --------
    >>> X = read("ex.dat").values  # doctest: +SKIP
    """
    return parse(decode(Path(path).read_bytes(), title=str(path)) or "", path)


def parse(text: str, source: object = "The file") -> File:
    """Read the text of a file. Messages name it as `source`."""
    lines = [
        (number, line)
        for number, line in enumerate(re.split(r"\r\n?|\n", text.rstrip("\x1a")), 1)
        if line.strip()
    ]
    names = next((line.split()[1:] for _, line in lines if line.split()[0] == "#n" and line[0] == "#"), None)
    lines = [(number, line) for number, line in lines if line[0] != "#"]
    if len(lines) < 2:
        raise ValueError(f"{source} has no SOM_PAK rows.")
    features, kind, shape, neighborhood = _header(lines[0][1].split(), f"{source}, line {lines[0][0]}")
    rows = [_row(line.split(), features, f"{source}, line {number}") for number, line in lines[1:]]
    values, labels, weights, fixed = map(list, zip(*rows, strict=True))
    if shape is not None and math.prod(shape) != len(values):
        raise ValueError(f"{source} promises {math.prod(shape):,} units, but holds {len(values):,}.")
    return File(
        np.array(values),
        labels if any(labels) else None,
        names if names is not None and len(names) == features else None,
        kind,
        shape,
        neighborhood,
        np.array(weights) if set(weights) != {1} else None,
        fixed if any(fixed) else None,
    )


def write(path: str | PathLike[str], file: File) -> None:
    """Write a file with its header on the very first line, as SOM Toolbox needs. Spaces in a word become ``_``.

    Examples
    --------
    >>> write("rows.dat", File(np.eye(2), labels=[["a"], ["b"]]))  # doctest: +SKIP
    """
    values = np.asarray(file.values, np.float64)
    labels = [()] * len(values) if file.labels is None else file.labels
    if values.ndim != 2 or len(labels) != len(values):
        raise ValueError("A SOM_PAK file needs a 2-D array, and labels for every row or none.")
    header = [str(values.shape[1]), *(word for word, kind in KINDS.items() if kind == file.kind)]
    if file.shape is not None:
        header += [str(file.shape[1]), str(file.shape[0]), file.neighborhood]
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as out:
        print(*header, file=out)
        if file.names is not None:
            print("#n", *_words(file.names), file=out)
        for place, (row, words) in enumerate(zip(values, labels, strict=True)):
            numbers = ("x" if math.isnan(value) else value for value in row.tolist())
            print(*numbers, *_words(words), *_qualifiers(file, place), file=out)


def _qualifiers(file: File, row: int) -> Iterator[str]:
    if file.weights is not None and file.weights[row] != 1:
        yield f"weight={number_text(file.weights[row])}"
    if file.fixed is not None and (unit := file.fixed[row]):
        yield f"fixed={unit[1]},{unit[0]}"


def _words(texts: Sequence[str]) -> list[str]:
    words = ("_".join(str(text).split()) for text in ([texts] if isinstance(texts, str) else texts))
    return [f"_{word}" if not word or _QUALIFIER.match(word) else word for word in words]


def _header(words: list[str], where: str) -> tuple[int, str | None, tuple[int, int] | None, str]:
    counts = [int(word) if word.isascii() and word.isdigit() and len(word) < 10 else 0 for word in words]
    kind = KINDS.get(words[1].lower()) if len(words) > 1 else None
    neighborhood = words[4].lower() if len(words) > 4 else "bubble"
    if counts[0] and (len(words) == 1 or kind == "lvq"):
        return counts[0], kind, None, "bubble"
    if counts[0] and kind and len(words) > 3 and counts[2] and counts[3] and neighborhood in NEIGHBORHOODS:
        return counts[0], kind, (counts[3], counts[2]), neighborhood
    raise ValueError(
        f"{where}: a SOM_PAK file begins with 'dim' or 'dim hexa|rect xdim ydim bubble|gaussian'."
    )


def _row(words: list[str], features: int, where: str) -> _Row:
    if len(words) < features:
        raise ValueError(f"{where}: {len(words)} values, but the header says {features}.")
    labels = [word for word in words[features:] if not _QUALIFIER.match(word)]
    given = dict(word.split("=", 1) for word in words[features:] if _QUALIFIER.match(word))
    try:
        values = [math.nan if word in ("x", "X") else float(word) for word in words[:features]]
    except ValueError as error:
        raise ValueError(f"{where}: {str(error)[:80]}.") from None
    weight = _WEIGHT.fullmatch(given.get("weight", "1"))
    unit = _UNIT.fullmatch(given.get("fixed", ""))
    if not weight or ("fixed" in given and not unit):
        raise ValueError(f"{where}: qualifiers are written as weight=2 and fixed=2,5.")
    return _Row(values, labels, float(weight[0]), (int(unit[2]), int(unit[1])) if unit else None)
