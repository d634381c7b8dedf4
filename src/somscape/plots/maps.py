"""The map, colored by segment, by a measure or by a column."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes

from somscape.explorer.columns import Column, Plane
from somscape.explorer.map_view import MEASURES, Model, SegmenterView, view_of
from somscape.plots.sheet import Options, Sheet
from somscape.plots.style import PALETTE, axes_or_new, bin_name, grid_or_new, literal, segment_color
from somscape.segments import Segmenter


def segments(model: Segmenter, *, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """Draw the segments, with their borders and names. Units with no rows are drawn small.

    Parameters
    ----------
    model : Segmenter
    ax : Axes, default=None
        Where to draw. None makes a new figure.
    **options
        See `somscape.plots.Options`.

    Examples
    --------
    >>> ax = segments(Segmenter().fit(np.random.default_rng(0).random((200, 2))), n_segments=3)
    >>> len(ax.texts)
    3
    """
    view = SegmenterView(model)
    chosen: Options = {"names": True, **options}
    sheet = Sheet(view, **chosen)
    units = view.partition(sheet.n_segments).units
    return sheet.paint(axes_or_new(ax), [segment_color(number) for number in units], "Segments")


def values(
    model: Model, by_unit: Any, title: str = "", *, ax: Axes | None = None, **options: Unpack[Options]
) -> Axes:
    """Color the map by any numbers.

    Parameters
    ----------
    model : Map or Segmenter
    by_unit : array-like of shape (units,)
        NaN leaves a unit gray.
    title : str, default=""
    ax : Axes, default=None
        Where to draw. None makes a new figure.
    **options
        See `somscape.plots.Options`.

    Examples
    --------
    >>> from somscape import SOM
    >>> ax = values(SOM.from_codebook([[0.0], [1.0]], shape=2), [5, 7], "Anything")
    """
    view = view_of(model)
    numbers = np.asarray(by_unit, float)
    if numbers.shape != view.hits.shape:
        raise ValueError(
            f"by_unit must have one number for each of the {len(view.hits)} units, not {numbers.shape}."
        )
    return Sheet(view, **options).grade(axes_or_new(ax), numbers, title)


def u_matrix(
    model: Model, X: Any = None, *, full: bool = False, ax: Axes | None = None, **options: Unpack[Options]
) -> Axes:
    """Draw each unit's mean distance to its neighbors.

    Parameters
    ----------
    model : Map or Segmenter
    X : array-like of shape (rows, features), default=None
        Rows to put on a map. A `Segmenter` takes none: it has counted its own.
    full : bool, default=False
        On a lattice, add a cell between each two neighbors for their distance, which draws borders more sharply.
    ax : Axes, default=None
        Where to draw. None makes a new figure.
    **options
        See `somscape.plots.Options`.

    Examples
    --------
    >>> from somscape import SOM
    >>> ax = u_matrix(SOM.from_codebook([[0.0], [1.0]], shape=2), cmap="deductor")
    """
    if not full:
        return _measure("u", model, X, ax, options)
    view = view_of(model, X)
    cells, distances = view.full_u_matrix()
    return Sheet(view, **options, cells=cells).grade(axes_or_new(ax), distances, MEASURES["u"][0])


def p_matrix(model: Model, X: Any = None, *, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """Draw the density of rows round each unit. See `u_matrix`; a map needs `X`."""
    return _measure("p", model, X, ax, options)


def u_star_matrix(model: Model, X: Any = None, *, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """Draw the U-matrix, damped where rows are dense. See `u_matrix`; a map needs `X`."""
    return _measure("ustar", model, X, ax, options)


def hits(model: Model, X: Any = None, *, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """Draw the number of training rows, or of rows of `X`, on each unit. See `u_matrix`."""
    return _measure("hits", model, X, ax, options)


def errors(model: Model, X: Any = None, *, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """Draw each unit's mean quantization error. See `u_matrix`; a map needs `X`."""
    return _measure("error", model, X, ax, options)


def plane(
    model: Model,
    column: str | int,
    level: str | None = None,
    *,
    ax: Axes | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Draw one component plane, in the column's own units.

    Parameters
    ----------
    model : Map or Segmenter
    column : str or int
        Its name, or its position among the model's columns.
    level : str, default=None
        For a category, the level whose share to show. Without one, each unit shows its commonest level.
    ax : Axes, default=None
        Where to draw. None makes a new figure.
    **options
        See `somscape.plots.Options`.

    Examples
    --------
    >>> from somscape import SOM
    >>> plane(SOM.from_codebook([[0.0, 5.0], [1.0, 6.0]], shape=2), 1).get_title()
    'x1'
    """
    view = view_of(model)
    found = view.columns[view.find(column)]
    return _plane(
        Sheet(view, **options), axes_or_new(ax), found, None if level is None else found.find(level)
    )


def planes(
    model: Model, columns: Sequence[str | int] | None = None, *, ax: Any = None, **options: Unpack[Options]
) -> list[Axes]:
    """Draw the wall of component planes, with similar ones side by side and categories as shares.

    Parameters
    ----------
    model : Map or Segmenter
    columns : sequence of str or int, default=None
        The columns to show, in this order. By default, the explorer's wall.
    ax : array of Axes, default=None
        At least one for each plane.
    **options
        See `somscape.plots.Options`.

    Examples
    --------
    >>> from somscape import SOM
    >>> len(planes(SOM.from_codebook([[0.0, 5.0], [1.0, 6.0]], shape=2)))
    2
    """
    view = view_of(model)
    sheet = Sheet(view, **options)
    wall = (
        view.wall()
        if columns is None
        else [Plane(i, view.columns[i].telling_bins()[0]) for i in map(view.find, columns)]
    )
    if not wall:
        raise ValueError("There are no columns to draw.")
    across = math.ceil(math.sqrt(len(wall)))
    width, height = np.ptp(sheet.tiling.corners, axis=0)
    size = (2.4, 0.8 + 2.2 * min(height / width, 1.3))
    axes = grid_or_new(ax, math.ceil(len(wall) / across), across, len(wall), size)
    for each, (column, bin) in zip(axes, wall, strict=True):
        _plane(sheet, each, view.columns[column], bin).title.set_fontsize("small")
    return axes


def _measure(key: str, model: Model, X: Any, ax: Axes | None, options: Options) -> Axes:
    view = view_of(model, X)
    sheet = Sheet(view, **options)
    by_unit = view.measure(key)
    return sheet.grade(axes_or_new(ax), by_unit, MEASURES[key][0])


def _plane(sheet: Sheet, ax: Axes, column: Column, bin: int | None) -> Axes:
    names = [*column.bins, "missing"]
    if bin is not None:
        return sheet.grade(
            ax, column.on_units(bin), f"{column.label}: {names[bin]}", "{:.0%}".format, borrow=True
        )
    if column.plane is None:
        return _commonest(sheet, ax, column, names)
    words = None if column.kind == "number" else partial(bin_name, column)
    return sheet.grade(ax, column.plane, column.label, words, borrow=True)


def _commonest(sheet: Sheet, ax: Axes, column: Column, names: list[str]) -> Axes:
    counts = np.asarray(column.counts)
    commonest = counts.argmax(axis=1)[sheet.view.stand_ins]
    seen = [bin for bin in np.argsort(counts.sum(axis=0), kind="stable")[::-1] if bin in commonest]
    colors = {bin: PALETTE["levels"][min(rank, 8)] for rank, bin in enumerate(seen)}
    sheet.paint(ax, [colors[bin] for bin in commonest], column.label)
    words = (
        [literal(names[bin], 24) for bin in seen]
        if len(seen) <= 9
        else [*(literal(names[bin], 24) for bin in seen[:8]), "others"]
    )
    swatches = [ax.fill([], [], color=colors[bin])[0] for bin in seen[: len(words)]]
    ax.legend(swatches, words, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return ax
