"""The text files of SOM_PAK and LVQ_PAK: rows (``.dat``) and codebooks (``.cod``)."""

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.decoding import decode
from somscape.storage.atomic import replacing

KINDS = {"hexa": "hex", "rect": "rect", "lvq": "lvq"}
NEIGHBORHOODS = ("bubble", "gaussian")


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
    """

    values: Array
    labels: Sequence[Sequence[str]] | None = None
    names: Sequence[str] | None = None
    kind: str | None = None
    shape: tuple[int, int] | None = None
    neighborhood: str = "bubble"


def read(path: str | PathLike[str]) -> File:
    """Read a ``.dat`` or ``.cod`` file.

    Examples
    --------
    >>> X = read("ex.dat").values  # doctest: +SKIP
    """
    return parse(decode(Path(path).read_bytes(), title=str(path)) or "", path)


def parse(text: str, source: object = "The file") -> File:
    """Read the text of a file. Messages name it as `source`."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    names = next((line.split()[1:] for _, line in lines if line.split()[0] == "#n" and line[0] == "#"), None)
    lines = [(number, line) for number, line in lines if line[0] != "#"]
    if len(lines) < 2:
        raise ValueError(f"{source} has no SOM_PAK rows.")
    features, kind, shape, neighborhood = _header(lines[0][1].split(), f"{source}, line {lines[0][0]}")
    values, labels = zip(
        *(_row(line.split(), features, source, number) for number, line in lines[1:]), strict=True
    )
    if shape is not None and math.prod(shape) != len(values):
        raise ValueError(f"{source} promises {math.prod(shape):,} units, but holds {len(values):,}.")
    names = names if names is not None and len(names) == features else None
    return File(np.array(values), list(labels) if any(labels) else None, names, kind, shape, neighborhood)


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
        for row, words in zip(values, labels, strict=True):
            print(*("x" if math.isnan(value) else value for value in row.tolist()), *_words(words), file=out)


def _words(texts: Sequence[str]) -> list[str]:
    return ["_".join(str(text).split()) or "_" for text in ([texts] if isinstance(texts, str) else texts)]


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


def _row(words: list[str], features: int, source: object, number: int) -> tuple[list[float], list[str]]:
    if len(words) < features:
        raise ValueError(f"{source}, line {number}: {len(words)} values, but the header says {features}.")
    try:
        return [math.nan if word in ("x", "X") else float(word) for word in words[:features]], words[
            features:
        ]
    except ValueError as error:
        raise ValueError(f"{source}, line {number}: {str(error)[:80]}.") from None
