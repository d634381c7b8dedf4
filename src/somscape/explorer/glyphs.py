"""A small chart for each unit: a star of its columns, a line for a spectrum, or a pie of classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from somscape.arrays import Array
from somscape.explorer.columns import Column, ratio
from somscape.explorer.map_view import MapView

MOST_RAYS = 12
MOST_POINTS = 64
MOST_SLICES = 8
FEWEST_POINTS = 3


@dataclass
class Glyphs:
    """The charts of all units.

    Attributes
    ----------
    kind : {"star", "line", "pie"}
    title : str
    names : list of str
        Of the rays, the points or the slices.
    values : ndarray of shape (units, names)
        From 0 to 1: a ray's length, a point's height or a slice's share. NaN where a unit has no value.
    """

    kind: Literal["star", "line", "pie"]
    title: str
    names: list[str]
    values: Array


def star(view: MapView, columns: Sequence[str | int] | None = None) -> Glyphs:
    """A ray for each of `columns`, by default the most telling inputs, from its least unit to its greatest."""
    if columns is None:
        indices = sorted([i for i in view.ranking if _is_numeric_input(view.columns[i])][:MOST_RAYS])
    else:
        indices = [view.find(column) for column in columns]
    chosen = [view.columns[i] for i in indices]
    return Glyphs("star", "Stars", [column.label for column in chosen], _to_unit_range(_planes(chosen), 0))


def line(view: MapView) -> Glyphs:
    """The numeric inputs in the table's order, on one scale. Of more than 64, neighbors are averaged."""
    chosen = list(filter(_is_numeric_input, view.columns))
    planes = _planes(chosen)
    starts = np.arange(0, len(chosen), -(-len(chosen) // MOST_POINTS))
    sums = np.add.reduceat(np.nan_to_num(planes), starts, axis=1)
    means = ratio(sums, np.add.reduceat(np.isfinite(planes), starts, axis=1, dtype=float))
    return Glyphs("line", "Lines", [chosen[i].label for i in starts], _to_unit_range(means, None))


def pie(view: MapView, column: str | int) -> Glyphs:
    """The shares of a category's levels among each unit's rows. The rarest are joined as "others"."""
    chosen = view.columns[view.find(column)]
    if chosen.counts is None or chosen.kind not in ("category", "ordered"):
        raise ValueError(f"A pie needs a column of classes, and {chosen.name!r} is not one.")
    return pie_of(chosen.label, [*chosen.bins, "missing"], chosen.counts)


def pie_of(label: str, classes: Sequence[str], counts: Array) -> Glyphs:
    """The pies of `counts`, of shape (units, classes)."""
    totals = counts.sum(axis=0)
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    names = [classes[i] for i in order]
    slices = counts[:, order]
    if len(order) > MOST_SLICES + 1:
        names = [*names[:MOST_SLICES], "others"]
        slices = np.add.reduceat(slices, np.arange(MOST_SLICES + 1), axis=1)
    return Glyphs("pie", f"Pies of {label}", names, ratio(slices, slices.sum(axis=1, keepdims=True)))


def all_glyphs(view: MapView, most_pies: int) -> list[Glyphs]:
    """The charts that suit the model's columns. Pies of the columns that did not form the map come first."""
    has_numbers = sum(map(_is_numeric_input, view.columns)) >= FEWEST_POINTS
    classes = [int(i) for i in view.ranking if view.columns[i].kind in ("category", "ordered")]
    classes.sort(key=lambda i: view.columns[i].role == "input")
    pies = [pie(view, i) for i in classes[:most_pies]]
    return [star(view), line(view), *pies] if has_numbers else pies


def _is_numeric_input(column: Column) -> bool:
    return column.role == "input" and column.kind in ("number", "ordered")


def _planes(columns: list[Column]) -> Array:
    if not columns or any(column.plane is None for column in columns):
        raise ValueError("A star or a line needs columns of numbers.")
    return np.column_stack([column.on_units() for column in columns])


def _to_unit_range(values: Array, axis: int | None) -> Array:
    low = np.fmin.reduce(values, axis)
    span = np.fmax.reduce(values, axis) - low
    scaled: Array = (values - low) / np.where(span > 0, span, 1)
    return scaled
