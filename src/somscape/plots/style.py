"""The page's colors and labels, for matplotlib."""

import json
import textwrap
from importlib.resources import files
from typing import Any

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap

from somscape.explorer.columns import Column

PALETTE = json.loads(files("somscape.explorer").joinpath("palette.json").read_text(encoding="utf-8"))
INK: str = PALETTE["ink"]
OVERALL = "#d6d8db"


def segment_color(number: int) -> str:
    return str(PALETTE["segments"][number % len(PALETTE["segments"])])


def colormap(cmap: str | Colormap) -> Colormap:
    """Any of matplotlib's color maps, or "deductor". Units with no value are pale gray."""
    if cmap == "deductor":
        cmap = LinearSegmentedColormap.from_list("deductor", PALETTE["deductor"])
    return colormaps.get_cmap(cmap).with_extremes(bad=PALETTE["empty"])


def literal(text: Any, length: int = 40) -> str:
    """Text from a table, shortened, in a form that matplotlib will not read as mathematics."""
    line = " ".join(str(text).split())
    return (line if len(line) <= length else line[: length - 1] + "…").replace("$", r"\$")


def wrapped(text: str) -> str:
    return textwrap.fill(literal(text, 54), 20)


def bin_name(column: Column, place: float) -> str:
    """The name of the bin at a tick; none between bins."""
    return literal(column.bins[int(place)], 16) if place % 1 == 0 and 0 <= place < len(column.bins) else ""


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.8)) -> Axes:
    return pyplot.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def grid_or_new(ax: Any, rows: int, columns: int, needed: int, size: tuple[float, float]) -> list[Axes]:
    """`needed` axes: the user's own, or a new grid whose cells have the given size. Any left over are hidden."""
    if ax is None:
        ax = pyplot.subplots(
            rows, columns, figsize=(size[0] * columns, size[1] * rows), layout="constrained"
        )[1]
    axes = list(np.ravel(ax))
    if len(axes) < needed:
        raise ValueError(f"This plot needs {needed} axes, but ax has {len(axes)}.")
    for spare in axes[needed:]:
        spare.set_axis_off()
    return axes[:needed]
