"""Populations against markers, and samples against segments."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from somscape.plots.style import axes_or_new, colormap, literal, segment_color
from somscape.segments import Segmenter


def markers(model: Segmenter, *, cmap: str = "viridis", ax: Axes | None = None) -> Axes:
    """Draw the heat map of each population's median in each marker.

    Parameters
    ----------
    model : Segmenter
        Fitted on FCS files, or with the scale "arcsinh".
    cmap : str, default="viridis"
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Examples
    --------
    >>> cells = np.random.default_rng(0).exponential(50, (200, 2))
    >>> markers(Segmenter(3, prepare={"scale": "arcsinh"}).fit(cells)).get_title()
    'Marker medians'
    """
    if (medians := model.medians_) is None:
        raise ValueError('This model has no markers. Fit it on FCS files, or with the scale "arcsinh".')
    values = medians.drop("segment", "segment_name")
    ax = axes_or_new(ax, (4 + 0.4 * values.width, 1.6 + 0.3 * values.height))
    image = ax.imshow(values.to_numpy(), cmap=colormap(cmap), aspect="auto")
    ax.set_xticks(range(values.width), map(literal, values.columns), rotation=90)
    ax.set_yticks(range(values.height), [literal(f"{s.number} {s.name}", 60) for s in model.segments_])
    ax.set_title("Marker medians")
    ax.figure.colorbar(image, ax=ax, label="arcsinh")
    return ax


def samples(model: Segmenter, *, ax: Axes | None = None) -> Axes:
    """Draw how the rows of each file are shared among the segments.

    Parameters
    ----------
    model : Segmenter
        Fitted on several files.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Examples
    --------
    >>> samples(Segmenter().fit("*.fcs"))  # doctest: +SKIP
    """
    if (table := model.sample_shares_) is None:
        raise ValueError("This model has no samples. Fit it on several files.")
    names = table["sample"].unique(maintain_order=True)
    shares = table["share"].to_numpy().reshape(len(names), -1)
    starts = np.cumsum(shares, axis=1) - shares
    ax = axes_or_new(ax, (9, 1.2 + 0.3 * max(shares.shape)))
    for segment in model.segments_:
        number = segment.number
        label = literal(f"{number} {segment.name}", 60)
        ax.barh(
            range(len(names)),
            shares[:, number],
            left=starts[:, number],
            color=segment_color(number),
            label=label,
        )
    ax.set_yticks(range(len(names)), map(literal, names))
    ax.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="Share of the sample's rows")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
