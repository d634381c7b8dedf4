"""The pass over a whole source."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from somscape.engines.search import Search, UnmeasurableRow
from somscape.engines.sources import BLOCK_CELLS, Source
from somscape.engines.threads import in_order
from somscape.engines.totals import Totals, Want

DEVICES = ("cpu", "cuda")
SHARED_WORK = 2**25  # Multiply-adds that outweigh waking a thread
BLOCK_WORK = 2**29  # And that outweigh the Python between one block and the next


class Engine(NamedTuple):
    """Who runs the pass."""

    n_jobs: int | None = -1
    device: str = "cpu"

    def scan(self, source: Source, search: Search, want: Want) -> Totals:
        """Find every row's winner and add up what is wanted. Any number of threads gives the same bits."""

        def total(span: tuple[int, int]) -> Totals:
            return search.total(source.rows(*span), want, span[0])

        try:
            return combine(in_order(total, _spans(source, search), self.n_jobs), source.n_rows)
        except UnmeasurableRow:
            pass
        source.refuse_infinite()


def combine(parts: Iterable[Totals], n_rows: int) -> Totals:
    """Add up the totals of consecutive blocks, and join their results by row."""
    whole, starts = None, {"winners": 0, "distances": 0}
    for part in parts:
        for name, start in starts.items():
            if (values := getattr(part, name)) is not None and len(values) < n_rows:
                if whole is None:
                    setattr(part, name, np.empty(n_rows, values.dtype))
                getattr(whole or part, name)[start : start + len(values)] = values
                starts[name] += len(values)
        if whole is None:
            whole = part
        else:
            whole.add(part)
    assert whole is not None
    return whole


def _spans(source: Source, search: Search) -> list[tuple[int, int]]:
    """Even blocks whose bounds depend only on the sizes of the rows and the codebook."""
    rows, features = source.n_rows, source.n_features
    row_work = (len(search.codebook) + 64) * (features + 4)
    size = max(min(BLOCK_WORK // row_work, BLOCK_CELLS // features), search.least_block_rows)
    count = -(-rows // min(size, max(64, 4 * BLOCK_CELLS // features)))
    count += count % 2 if count > 1 or rows * row_work > SHARED_WORK else 0
    return list(pairwise([*sorted({rows * i // count // 64 * 64 for i in range(count)}), rows]))
