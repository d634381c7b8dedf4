"""New rows on a fitted map: their segments, their drift from the training rows, and their gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import chdtrc

from somscape.arrays import Array
from somscape.engines import Block, Source
from somscape.maps import Map
from somscape.segments.findings import Segment
from somscape.segments.partition.nodes import nearest
from somscape.segments.validate.outliers import OutlierScorer
from somscape.tables import MISSING, Column, Encoding, Table
from somscape.tables.formats.raw_table import unnamed
from somscape.wording import count, quote

LEAST_SHIFT = 0.05
LEAST_WORSENING = 1.15
CHANCE = 0.001


@dataclass
class Drift:
    """How new rows differ from the training rows. A drift is called only if it is both large and beyond chance.

    Attributes
    ----------
    shares, shares_before : ndarray of shape (segments,)
    shift : float
        The share of rows that would have to change segment to restore the earlier mix.
    fit : float
        The rows' mean distance from the map, over what is expected of new rows like the training rows.
    mix_drifted, fit_drifted : bool
    """

    shares: Array
    shares_before: Array
    shift: float
    fit: float
    mix_drifted: bool
    fit_drifted: bool


@dataclass
class Scored:
    """New rows, placed on the map.

    Attributes
    ----------
    labels, units : ndarray of shape (rows,)
        Each row's segment and unit; -1 for a row with no values.
    distances, far : ndarray of shape (rows,)
        Each row's distance from its unit, and whether the row is far from the map.
    unseen : dict
        For each column, the number of cells with a category that training never saw. They were ignored.
    drift : Drift
    """

    labels: Array
    units: Array
    distances: Array
    far: Array
    unseen: dict[str, int]
    drift: Drift

    def lines(self, segments: Sequence[Segment]) -> list[str]:
        """A summary to print."""
        drift = self.drift
        unplaced = int(np.count_nonzero(self.units < 0))
        lines = [
            f"{segment.number:>2}  {segment.name}: {now:.1%} now, {before:.1%} before"
            for segment, now, before in zip(segments, drift.shares, drift.shares_before, strict=True)
        ]
        mix = "has drifted" if drift.mix_drifted else "shows no clear drift"
        fit = "has drifted" if drift.fit_drifted else "shows no clear drift"
        lines += [
            f"The mix of segments {mix}: it moved by {drift.shift:.1%} of the rows.",
            f"The fit {fit}: rows lie {drift.fit:.2f} times as far from the map as expected.",
            f"Far from the map: {count(int(self.far.sum()), 'row')} of {len(self.far):,}.",
        ]
        lines += [
            f"Unseen categories in {quote(name)}: {count(n, 'cell')}." for name, n in self.unseen.items() if n
        ]
        return lines + [f"No values, and so no segment: {count(unplaced, 'row')}."] * bool(unplaced)


def judge(
    table: Table, labels: Array, units: Array, distances: Array, yardstick: OutlierScorer, sizes_before: Array
) -> Scored:
    """Flag far rows, and measure the drift."""
    far = np.empty(len(units), bool)
    sizes = np.zeros(len(sizes_before))
    moments = np.zeros(2)
    for span in table.spans():
        scores = yardstick.scores(units[span], distances[span] / np.float32(yardstick.optimism))
        far[span] = scores > yardstick.limit
        placed = units[span] >= 0
        capped = np.minimum(scores[placed], yardstick.limit, dtype=float) / max(yardstick.mean, 0.1)
        sizes += np.bincount(labels[span][placed], minlength=len(sizes))
        moments += capped.sum(), capped @ capped
    return Scored(labels, units, distances, far, dict(table.unseen), _drift(sizes, sizes_before, moments))


def _drift(sizes: Array, before: Array, moments: Array) -> Drift:
    rows = sizes.sum()
    shares_before = before / before.sum()
    if not rows:
        return Drift(sizes, shares_before, 0.0, 1.0, False, False)
    change = sizes / rows - shares_before
    pooled = (sizes + before) / (rows + before.sum())
    chi_squared = (change**2 / pooled).sum() / (1 / rows + 1 / before.sum())
    shift = float(abs(change).sum() / 2)
    fit = float(moments[0] / rows)
    error = np.sqrt(max(moments[1] / rows - fit**2, 0.1) / rows)
    mix_drifted = shift > LEAST_SHIFT and chdtrc(len(sizes) - 1, chi_squared) < CHANCE
    return Drift(
        sizes / rows,
        shares_before,
        shift,
        fit,
        bool(mix_drifted),
        bool(fit > max(LEAST_WORSENING, 1 + 3 * error)),
    )


class Filler:
    """Values for the gaps in a table: those of the unit that best matches each row's filled cells."""

    def __init__(self, table: Table, encoding: Encoding, fitted: Map, columns: Sequence[Column]) -> None:
        self.table = table
        self.units = fitted.predict(_WithoutMissingLevels(table, encoding))
        self.by_unit = {
            column.name: _unit_values(column, encoding, fitted.codebook_)
            for column in columns
            if column.name in encoding.names and column.kind != "date" and column.spelling != "time"
        }

    def values(self, rows: slice) -> dict[str, pl.Series]:
        """For each column, the value that each of these rows would be given; null for a row with no unit."""
        return {name: values.gather(self.units[rows]) for name, values in self.by_unit.items()}

    def frame(self) -> pl.DataFrame:
        """The typed table with its gaps filled. An unseen category stays as it was typed."""
        frame = self.table.to_frame()
        for name, values in self.values(slice(None)).items():
            cells = unnamed(frame, name)
            if self.table.unseen.get(name):
                unseen = pl.Series(self.table.values(name) < MISSING)
                cells = self.table.text(name).alias("").zip_with(unseen, cells.cast(pl.String))
            elif cells.dtype.is_integer() and values.dtype.is_float():
                cells = cells.cast(pl.Float64)
            frame = frame.with_columns(cells.fill_null(values.cast(cells.dtype)).alias(name))
        return frame


def _unit_values(column: Column, encoding: Encoding, codebook: Array) -> pl.Series:
    """A value for each unit, and a last null for the rows that have none."""
    decoded = encoding.decode_column(column.name, codebook)
    if column.kind == "category":
        places = _likeliest_levels(
            decoded[:, : len(column.levels)], np.delete(codebook, encoding.spans[column.name], 1)
        )
    elif column.kind == "ordered":
        places = decoded.round().clip(0, len(column.levels) - 1).astype(int)
    else:
        values = decoded.clip(column.low or 0.0, column.high or 0.0).tolist()
        digits = 5 + max(0, int(np.log10(max(map(abs, values)) / (np.ptp(values) or np.inf) + 1)))
        rounded = [round(v) if column.whole and abs(v) < 2**53 else float(f"{v:.{digits}g}") for v in values]
        return pl.Series([*rounded, None], strict=False)
    return pl.Series([*(column.levels[place] for place in places), None])


def _likeliest_levels(shares: Array, other_features: Array) -> Array:
    """A unit whose rows mostly lack the category takes its level from the most similar unit whose rows have it."""
    places = shares.argmax(axis=1)
    known = shares.sum(axis=1) >= shares.sum(axis=1).max() / 2
    places[~known] = places[known][nearest(other_features[~known], other_features[known])]
    return np.asarray(places)


class _WithoutMissingLevels(Source):
    """Encoded rows in which a missing category is masked, where training took it for a level."""

    def __init__(self, table: Table, encoding: Encoding) -> None:
        self.table = table
        self.source = encoding.source(table)
        self.n_rows = self.source.n_rows
        self.n_features = self.source.n_features
        self.spans = {
            name: span for name, span in encoding.spans.items() if table.column(name).kind == "category"
        }

    def rows(self, start: int, stop: int) -> Block:
        return self._masked(self.source.rows(start, stop), slice(start, stop))

    def take(self, indices: Array) -> Block:
        return self._masked(self.source.take(indices), indices)

    def _masked(self, block: Block, rows: slice | Array) -> Block:
        values = block.values.copy()
        for name, span in self.spans.items():
            values[self.table.values(name, rows) == MISSING, span] = np.nan
        return Block(values)
