"""How the rows of each sample are shared among the segments."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.segments.findings import Segment
from somscape.tables import Table
from somscape.tables.samples import sample_codes


def count_samples(table: Table, labels: Array, n_segments: int) -> Array:
    """The rows of each sample in each segment, of shape (samples, segments)."""
    sizes = list(table.source.samples.values())
    width = n_segments + 1

    def count(part: Table, first: int, labels: Array) -> Array:
        cells = (
            sample_codes(sizes, first + span.start, first + span.stop) * width + labels[span] + 1
            for span in part.spans()
        )
        return np.asarray(sum(np.bincount(each, minlength=len(sizes) * width) for each in cells))

    return np.reshape(table.reduce(count, lambda parts: np.sum(parts, axis=0), labels), (-1, width))[:, 1:]


def share_table(samples: Sequence[str], counts: Array, segments: Sequence[Segment]) -> pl.DataFrame:
    """A row for each sample and segment: the number of rows, and their share of the sample."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return pl.DataFrame(
        {
            "sample": [name for name in samples for _ in segments],
            "segment": [segment.number for segment in segments] * len(samples),
            "segment_name": [segment.name for segment in segments] * len(samples),
            "rows": counts.ravel().astype(np.int64),
            "share": shares.ravel(),
        }
    )
