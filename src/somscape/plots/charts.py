"""The segments against columns, outcomes and time, and the error during training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from somscape.arrays import Array
from somscape.explorer.columns import Column, ratio
from somscape.explorer.map_view import SegmenterView
from somscape.maps import TrainingCurve
from somscape.plots.style import (
    INK,
    OVERALL,
    axes_or_new,
    bin_name,
    grid_or_new,
    literal,
    segment_color,
    wrapped,
)
from somscape.segments import Segmenter
from somscape.segments.findings import Partition, Segment

PROFILED_COLUMNS = 8


def training_curve(curve: TrainingCurve, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the quantization error against the rows presented. Draw several on one `ax` to compare runs.

    Parameters
    ----------
    curve : TrainingCurve
        The callback that was passed to `fit`.
    label : str, default=None
        The run's name in the legend.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Examples
    --------
    >>> from somscape import SOM
    >>> curve = TrainingCurve()
    >>> som = SOM(epochs=5).fit([[0.0], [1.0], [2.0]], callbacks=[curve])
    >>> training_curve(curve).get_ylabel()
    'Quantization error'
    """
    if not curve.steps:
        raise ValueError("The curve is empty: pass it to fit(callbacks=[curve]) first.")
    ax = axes_or_new(ax, (6.4, 3.6))
    ax.plot(curve.steps, curve.errors, label=label, color=segment_color(len(ax.lines)))
    ax.set(xlabel="Rows presented", ylabel="Quantization error")
    ax.spines[["top", "right"]].set_visible(False)
    if label:
        ax.legend(frameon=False)
    return ax


def profiles(
    model: Segmenter, columns: Sequence[str] | None = None, *, n_segments: int | None = None, ax: Any = None
) -> Array:
    """Draw segments against columns: each segment's histogram over the table's, with its significance.

    Parameters
    ----------
    model : Segmenter
    columns : sequence of str, default=None
        By default the eight most important.
    n_segments : int, default=None
        Another number of segments than the chosen one.
    ax : array of Axes, of shape (columns, segments), default=None

    Returns
    -------
    ndarray of Axes, of shape (columns, segments)

    Examples
    --------
    >>> profiles(Segmenter().fit(np.random.default_rng(0).random((200, 2))), n_segments=3).shape
    (2, 3)
    """
    view = SegmenterView(model)
    partition = view.partition(n_segments)
    ranked = np.argsort(-partition.importance, kind="stable")[:PROFILED_COLUMNS]
    chosen = [view.find(name) for name in columns] if columns else list(ranked)
    shape = len(chosen), len(partition.segments)
    axes = np.reshape(np.array(grid_or_new(ax, *shape, shape[0] * shape[1], (1.7, 1.15)), object), shape)
    for row, index in zip(axes, chosen, strict=True):
        column = view.columns[index]
        counts = _by_segment(column, partition)
        for each, segment in zip(row, partition.segments, strict=True):
            _histogram(each, column, counts, segment.number)
            each.text(
                1,
                1,
                f"{segment.significance[index]:.0f}",
                transform=each.transAxes,
                ha="right",
                va="top",
                size="small",
            )
        row[0].set_ylabel(wrapped(column.label), rotation=0, ha="right", va="center", size="small")
    for each, segment in zip(axes[0], partition.segments, strict=True):
        each.set_title(wrapped(f"{segment.number} {segment.name}"), size="small")
    return axes


def outcomes(
    model: Segmenter,
    column: str,
    level: str | None = None,
    *,
    n_segments: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a column that was kept out of training: each segment's mean or share, with its 95% interval.

    Parameters
    ----------
    model : Segmenter
    column : str
        One of the columns named in `describe`.
    level : str, default=None
        For a category, the level whose share to show; by default the first that was profiled.
    n_segments : int, default=None
        Another number of segments than the chosen one.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Examples
    --------
    >>> model = Segmenter(describe=["x2"]).fit(np.random.default_rng(0).random((200, 3)))
    >>> outcomes(model, "x2").get_xlabel()
    'Mean x2'
    """
    view = SegmenterView(model)
    found = view.columns[view.find(column)]
    listed = view.partition(n_segments).segments
    offered = listed[0].outcomes
    which = next(
        (i for i, o in enumerate(offered) if o.column == found.name and level in (None, o.level)), None
    )
    if which is None:
        names = (
            ", ".join(o.column if o.level is None else f"{o.column} = {o.level}" for o in offered) or "none"
        )
        raise ValueError(
            f"There is no such outcome. Name columns in `describe`; this model's outcomes are: {names}."
        )
    ax = axes_or_new(ax, (6.4, 1.2 + 0.35 * len(listed)))
    for segment in listed:
        outcome = segment.outcomes[which]
        color = segment_color(segment.number)
        ax.plot([outcome.low, outcome.high], [segment.number] * 2, color=color, linewidth=3, alpha=0.55)
        ax.plot(outcome.value, segment.number, "o", color=color)
    ax.axvline(outcome.overall, color=INK, linewidth=0.8, linestyle=":")
    ax.set_yticks(range(len(listed)), [_name(segment) for segment in listed])
    title = f"Mean {found.label}" if outcome.level is None else f"Share of {found.label}: {outcome.level}"
    if outcome.level is not None:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel=literal(title, 70), ylim=(len(listed) - 0.5, -0.5))
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def over_time(
    model: Segmenter,
    column: str,
    *,
    shares: bool = False,
    n_segments: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the segments' rows in each period of a date, stacked.

    Parameters
    ----------
    model : Segmenter
    column : str
        A date; any other column is drawn by its bins.
    shares : bool, default=False
        Stack shares of each period, not numbers of rows.
    n_segments : int, default=None
        Another number of segments than the chosen one.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Examples
    --------
    >>> ax = over_time(Segmenter().fit(np.random.default_rng(0).random((200, 2))), "x0", shares=True)
    """
    view = SegmenterView(model)
    found = view.columns[view.find(column)]
    partition = view.partition(n_segments)
    counts = _by_segment(found, partition)[:, :-1]
    heights = np.nan_to_num(ratio(counts, counts.sum(axis=0))) if shares else counts
    ax = axes_or_new(ax, (8, 4))
    places = np.arange(len(found.bins))
    bars = [
        ax.bar(places, height, 0.86, bottom=top - height, color=segment_color(number))
        for number, (height, top) in enumerate(zip(heights, heights.cumsum(axis=0), strict=True))
    ]
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.xaxis.set_major_formatter(lambda place, _: bin_name(found, place))
    ax.tick_params(axis="x", labelrotation=45)
    ax.set(xlabel=literal(found.label), ylabel="Share of rows" if shares else "Rows", xmargin=0.01)
    ax.spines[["top", "right"]].set_visible(False)
    names = [_name(segment) for segment in partition.segments]
    ax.legend(bars, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return ax


def _by_segment(column: Column, partition: Partition) -> Array:
    """Rows in each bin, of shape (segments, bins + 1)."""
    counts: Array = np.eye(len(partition.segments))[:, partition.units] @ np.asarray(column.counts)
    return counts


def _histogram(ax: Axes, column: Column, counts: Array, number: int) -> None:
    names = [*column.bins, "missing"][: len(column.bins) + counts[:, -1].any()]
    overall, here = (rows[: len(names)] / max(rows.sum(), 1) for rows in (counts.sum(axis=0), counts[number]))
    ax.bar(range(len(names)), overall, 0.95, color=OVERALL)
    ax.bar(range(len(names)), here, 0.55, color=segment_color(number))
    ticks = _ticks(column, names, int(here.argmax()))
    ax.set_xticks(list(ticks), [literal(text, 28 // len(ticks)) for text in ticks.values()], size="xx-small")
    ax.set(yticks=[], ylim=(0, 1.25 * max(overall.max(), here.max())))
    ax.tick_params(length=2, pad=1)
    ax.spines[["top", "right", "left"]].set_visible(False)


def _ticks(column: Column, names: list[str], peak: int) -> dict[int, str]:
    """The ends of an axis; a category's levels if they are few, and else its commonest."""
    if column.kind == "category":
        return dict(enumerate(names)) if len(names) <= 3 else {peak: names[peak]}
    return {0: column.bins[0].split(" to ")[0], len(column.bins) - 1: column.bins[-1].split(" to ")[-1]}


def _name(segment: Segment) -> str:
    return literal(f"{segment.number} {segment.name}")
