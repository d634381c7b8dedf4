"""A small chart in each unit of a map."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb

from somscape.arrays import Array
from somscape.explorer import glyphs
from somscape.explorer.map_view import MapView, Model, view_of
from somscape.maps.views import class_shares
from somscape.plots.sheet import Options, Sheet
from somscape.plots.style import INK, PALETTE, axes_or_new, colormap, literal, segment_color

GROUND = "#f1f2f4"
FILL = 0.92
TINT = 0.25
ARC_POINTS = 25


def stars(
    model: Model,
    columns: Sequence[str | int] | None = None,
    *,
    ax: Axes | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Draw a star in each unit, with a wedge for each column that grows from the least unit's value to the greatest.

    Parameters
    ----------
    model : Map or Segmenter
    columns : sequence of str or int, default=None
        None is up to twelve of the most telling numbers.
    ax : Axes, default=None
        Where to draw. None makes a new figure.
    **options
        See `somscape.plots.Options`. ``layout="tree"`` gives FlowSOM's picture.

    Examples
    --------
    >>> from somscape import SOM
    >>> ax = stars(SOM((3, 4)).fit(np.random.default_rng(0).random((99, 5))), layout="tree")
    """
    view = view_of(model)
    return _draw(view, glyphs.star(view, columns), ax, options)


def lines(model: Model, *, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """Draw each unit's numbers as a line, in their order and on one scale, as suits a spectrum. See `stars`."""
    view = view_of(model)
    return _draw(view, glyphs.line(view), ax, options)


def pies(
    model: Model, classes: Any, X: Any = None, *, ax: Axes | None = None, **options: Unpack[Options]
) -> Axes:
    """Draw a pie in each unit, of the classes of its rows.

    Parameters
    ----------
    model : Map or Segmenter
    classes : str or array-like of shape (rows,)
        The name of one of a `Segmenter`'s categories, or a class for each training row or each row of `X`.
    X : array-like of shape (rows, features), default=None
        Rows to put on a map.
    ax : Axes, default=None
        Where to draw. None makes a new figure.
    **options
        See `somscape.plots.Options`.

    Examples
    --------
    >>> from somscape import SOM
    >>> ax = pies(SOM(2).fit([[0.0], [0.1], [1.0]]), ["a", "b", "b"])
    """
    view = view_of(model, X)
    if isinstance(classes, str):
        return _draw(view, glyphs.pie(view, classes), ax, options)
    names, shares = class_shares(view.winners, np.asarray(classes).astype(str), len(view.hits))
    return _draw(view, glyphs.pie_of("the classes", names.tolist(), shares * view.hits[:, None]), ax, options)


def _draw(view: MapView, charts: glyphs.Glyphs, ax: Axes | None, options: Options) -> Axes:
    sheet = Sheet(view, **options)
    ax = axes_or_new(ax, (8, 6))
    grounds: Any = [GROUND] * len(view.hits)
    if sheet.partition:
        grounds = [
            1 - TINT * (1 - np.array(to_rgb(segment_color(number)))) for number in sheet.partition.units
        ]
    sheet.ground(ax, grounds, charts.title)
    known = np.isfinite(charts.values).any(axis=1)
    centers = sheet.tiling.centers[known]
    # On a lattice y runs down.
    radii = (FILL * sheet.tiling.radii * sheet.sizes(slight=False))[known, None] * [
        1,
        1 if sheet.tiling.free else -1,
    ]
    values = charts.values[known]
    if charts.kind == "line":
        across = np.broadcast_to(np.linspace(-0.85, 0.85, values.shape[1]), values.shape)
        points = centers[:, None] + radii[:, None] * np.stack([across, 1.1 * (values - 0.5)], axis=2)
        ax.add_collection(LineCollection(list(points), colors=INK, linewidths=0.7, zorder=3, gid="charts"))
        return ax
    values = np.nan_to_num(values)
    is_pie = charts.kind == "pie"
    turns = values if is_pie else np.full(values.shape, 1 / values.shape[1])
    colors = _colors(values.shape[1])
    for part, (color, ends) in enumerate(zip(colors, turns.cumsum(axis=1).T, strict=True)):
        lengths = np.ones(len(values)) if is_pie else values[:, part]
        wedges = centers[:, None] + radii[:, None] * _wedges(ends - turns[:, part], ends, lengths)
        ax.add_collection(
            PolyCollection(list(wedges), facecolors=color, linewidths=0, zorder=3, gid="charts")
        )
    swatches = [ax.fill([], [], color=color)[0] for color in colors]
    names = [literal(name, 40) for name in charts.names]
    title = None if is_pie else "Clockwise from the top"
    ax.legend(
        swatches,
        names,
        title=title,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        title_fontsize="small",
    )
    return ax


def _wedges(starts: Array, ends: Array, lengths: Array) -> Array:
    """Outlines of shape (wedges, points, 2), from `starts` to `ends` in turns clockwise from the top."""
    angles = 2 * np.pi * np.linspace(starts, ends, ARC_POINTS, axis=1)
    arcs = lengths[:, None, None] * np.stack([np.sin(angles), np.cos(angles)], axis=2)
    return np.concatenate([np.zeros((len(arcs), 1, 2)), arcs], axis=1)


def _colors(count: int) -> list[Any]:
    if count <= len(PALETTE["levels"]):
        return list(PALETTE["levels"][:count])
    return list(colormap("turbo")(np.linspace(0.05, 0.95, count)))
