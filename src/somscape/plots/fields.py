"""Gridded fields: each unit's or segment's pattern, and how the patterns follow each other in time."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from somscape.arrays import Array
from somscape.explorer.fields import Fields
from somscape.explorer.map_view import MapView, Model, SegmenterView, view_of
from somscape.fields import Axis, Panel, Timeline
from somscape.plots.style import INK, axes_or_new, colormap, grid_or_new, literal, segment_color, wrapped

MONTHS = np.array(["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"])
MOST_PATTERNS = 150
MOST_WRITTEN = 300  # Cells of a table that have room for their numbers
LEVELS = 14


def fields(
    model: Model,
    layer: str | None = None,
    *,
    anomalies: bool = True,
    by_unit: bool = False,
    n_segments: int | None = None,
    cmap: Any = None,
    ax: Any = None,
) -> list[Axes]:
    """Draw the field, image or curve of each unit of a map, or of each segment of a `Segmenter`.

    Parameters
    ----------
    model : Map or Segmenter
        Fitted on a field.
    layer : str, default=None
        The variable to draw, such as "msl" or "z, level 500". None is the first.
    anomalies : bool, default=True
        Color a field by its departure from the mean of all rows, with contours of its values on a geographic grid.
    by_unit : bool, default=False
        Draw a `Segmenter`'s units, not its segments.
    n_segments : int, default=None
        Another number of segments than the chosen one.
    cmap : str or Colormap, default=None
        None is "RdBu_r" for anomalies, and else "viridis".
    ax : array of Axes, default=None
        At least one for each pattern. None lays units out as on their lattice.

    Examples
    --------
    >>> from somscape import SOM
    >>> len(fields(SOM((2, 3)).fit(np.random.default_rng(0).random((50, 4, 7)))))
    6
    """
    view = view_of(model)
    found = _fields_of(view)
    panel = _panel(found, layer)
    groups, names = _patterns(view, n_segments, by_unit)
    values = panel.values if groups is None else found.by_group(panel, groups)
    sizes = found.hits if groups is None else np.bincount(groups, found.hits)
    shown = values - found.overall(panel) if anomalies and panel.y else values
    shape = view.map.geometry_.shape if groups is None else None
    across = shape[1] if shape and shape[1] <= 15 else math.ceil(math.sqrt(len(names)))
    size = (2.5, 0.6 + 2.2 * panel.aspect)
    axes = grid_or_new(ax, math.ceil(len(names) / across), across, len(names), size)
    reach = np.nanmax(abs(shown)) or 1.0
    norm = (
        Normalize(-reach, reach) if anomalies and panel.y else Normalize(np.nanmin(shown), np.nanmax(shown))
    )
    colors = colormap(cmap or ("RdBu_r" if anomalies else "viridis"))
    contours = MaxNLocator(LEVELS).tick_values(np.nanmin(values), np.nanmax(values))
    for at, each in enumerate(axes):
        each.set_title(wrapped(f"{names[at]} · {sizes[at] / (sizes.sum() or 1):.0%}"), size="small")
        if panel.y is None:
            _curve(each, panel, values[at, 0], found.overall(panel)[0], norm)
            continue
        mesh = _mesh(each, panel, shown[at], cmap=colors, norm=norm)
        if panel.x.kind and panel.y.kind and np.ptp(contours):
            each.contour(panel.x.places, panel.y.places, values[at], contours, colors=INK, linewidths=0.4)
        each.tick_params(labelleft=at % across == 0, labelbottom=at + across >= len(axes))
    units = f" ({panel.units})" if panel.units else ""
    if panel.y is None:
        axes[0].set_ylabel(literal(panel.title + units), size="small")
    else:
        label = literal(f"{panel.title}{' anomaly' if anomalies else ''}{units}", 80)
        axes[0].figure.colorbar(mesh, ax=axes, orientation="horizontal", label=label, shrink=0.6, aspect=40)
    return axes


def label_image(
    model: Model, X: Any = None, *, n_segments: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the pixels of an image cube in their places, colored by segment, or for a map by unit.

    A map may be given another cube as `X`. `n_segments` and `ax` are as for `fields`.
    """
    view = view_of(model, X)
    if (image := _fields_of(view).image()) is None:
        raise ValueError("This plot needs a field whose samples are the pixels of an image.")
    groups, names = _patterns(view, n_segments)
    units = image.values[0]
    labels = np.ma.masked_array(units if groups is None else groups[units], units < 0)
    colors = [segment_color(number) for number in range(len(names))]
    ax = axes_or_new(ax)
    _mesh(ax, image, labels, cmap=colormap(ListedColormap(colors)), vmin=-0.5, vmax=len(names) - 0.5)
    swatches = [ax.fill([], [], color=color)[0] for color in colors]
    words = [wrapped(name) for name in names]
    ax.legend(swatches, words, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return ax


def frequencies(
    model: Model, by: str = "month", *, n_segments: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each unit's or segment's share of the rows of each month, or ``by="year"``.

    The `model` was fitted on a series of fields. `n_segments` and `ax` are as for `fields`.
    """
    timeline, names = _timeline(model, n_segments)
    periods, shares = timeline.frequencies(by)
    columns = MONTHS[periods - 1] if by == "month" else periods.astype(str)
    return _shares(ax, shares, names, list(columns), f"Share of each {by}")


def transitions(model: Model, *, n_segments: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the chance that each unit or segment is followed by each. The parameters are those of `frequencies`."""
    timeline, names = _timeline(model, n_segments)
    ax = _shares(
        ax, timeline.transitions(), names, list(map(str, range(len(names)))), "Chance at the next step"
    )
    ax.set_xlabel("Followed by")
    return ax


def persistence(model: Model, *, n_segments: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw how long each unit or segment lasts on average. The parameters are those of `frequencies`."""
    timeline, names = _timeline(model, n_segments)
    ax = axes_or_new(ax, (6.4, 1.2 + 0.3 * len(names)))
    colors = [segment_color(number if not names[0].isdigit() else 0) for number in range(len(names))]
    bars = ax.barh(range(len(names)), np.nan_to_num(timeline.persistence()), color=colors)
    ax.bar_label(bars, fmt="%.1f", padding=3, size="small")
    ax.set_yticks(range(len(names)), [literal(name, 60) for name in names])
    ax.set(xlabel=f"Mean spell, in {timeline.step_name}", ylim=(len(names) - 0.5, -0.5))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _fields_of(view: MapView) -> Fields:
    if (found := Fields.of(view)) is None:
        raise ValueError("This plot needs a model that was fitted on a gridded field, an image or curves.")
    return found


def _panel(found: Fields, layer: str | None) -> Panel:
    for panel in found.panels:
        if layer in (None, panel.title, panel.title.partition(",")[0]):
            return panel
    raise ValueError(
        f"There is no layer {layer!r}. The model has: {'; '.join(p.title for p in found.panels)}."
    )


def _patterns(view: MapView, n_segments: int | None, by_unit: bool = False) -> tuple[Array | None, list[str]]:
    """Each unit's segment, or None if the units themselves are the patterns; and the patterns' names."""
    if isinstance(view, SegmenterView) and not by_unit:
        partition = view.partition(n_segments)
        return partition.units, [f"{segment.number} {segment.name}" for segment in partition.segments]
    if len(view.hits) > MOST_PATTERNS:
        raise ValueError(
            f"A map of {len(view.hits):,} units has too many to draw each; the limit is {MOST_PATTERNS}. "
            "Fit a small one, such as SOM((3, 4)), or a Segmenter."
        )
    return None, [str(unit) for unit in range(len(view.hits))]


def _timeline(model: Model, n_segments: int | None) -> tuple[Timeline, list[str]]:
    view = view_of(model)
    groups, names = _patterns(view, n_segments)
    return _fields_of(view).timeline(groups), names


def _mesh(ax: Axes, panel: Panel, values: Array, **colors: Any) -> Any:
    assert panel.y is not None
    smooth = panel.x.kind and not np.ma.is_masked(values) and values.dtype.kind == "f"
    shading = "gouraud" if smooth and np.isfinite(values).all() else "nearest"
    mesh = ax.pcolormesh(panel.x.places, panel.y.places, values, shading=shading, rasterized=True, **colors)  # type: ignore[arg-type]
    ax.yaxis.set_inverted(bool(panel.y.places[0] < panel.y.places[-1]))
    ax.set_box_aspect(panel.aspect)
    ax.tick_params(labelsize="x-small", length=2)
    for side, axis in ((ax.xaxis, panel.x), (ax.yaxis, panel.y)):
        side.set_major_locator(MaxNLocator(4, steps=[1, 2, 3, 5, 10]))
        if axis.kind:
            side.set_major_formatter(_degrees(axis))
    return mesh


def _degrees(axis: Axis) -> FuncFormatter:
    return FuncFormatter(lambda value, _: Axis(axis.name, 1, np.array([value]), axis.kind).label(0))


def _curve(ax: Axes, panel: Panel, values: Array, overall: Array, norm: Normalize) -> None:
    ax.plot(panel.x.places, overall, color="0.75", linewidth=1)
    ax.plot(panel.x.places, values, color=segment_color(0))
    ax.update_datalim(np.array([(panel.x.places[0], end) for end in (norm.vmin, norm.vmax)]))
    ax.autoscale_view()
    ax.set_xlabel(literal(panel.x.name), size="small")
    ax.tick_params(labelsize="x-small", length=2)
    ax.spines[["top", "right"]].set_visible(False)


def _shares(ax: Axes | None, shares: Array, rows: list[str], columns: list[str], title: str) -> Axes:
    width = 2 + min(0.5 * len(columns), 10) + 0.07 * min(max(map(len, rows)), 60)
    ax = axes_or_new(ax, (width, 1.2 + 0.33 * len(rows)))
    mesh = ax.imshow(shares, cmap=colormap("Blues"), vmin=0, aspect="auto")
    every = math.ceil(len(columns) / 20)
    ax.set_xticks(range(0, len(columns), every), columns[::every], size="small")
    ax.set_yticks(range(len(rows)), [literal(row, 60) for row in rows], size="small")
    ax.figure.colorbar(mesh, ax=ax, label=title, format=PercentFormatter(1, 0))
    if shares.size <= MOST_WRITTEN and len(columns) <= 20:
        for row, column in np.argwhere(shares >= 0.005):
            color = "white" if shares[row, column] > 0.6 * np.nanmax(shares) else INK
            ax.text(
                column,
                row,
                f"{100 * shares[row, column]:.0f}",
                ha="center",
                va="center",
                size="x-small",
                color=color,
            )
    return ax
