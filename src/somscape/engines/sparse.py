"""The pass over very sparse rows, whose cost follows their nonzero values and not their columns."""

import numpy as np
from scipy import sparse

from somscape.arrays import Array
from somscape.engines.search import Search
from somscape.engines.sources import BLOCK_CELLS, LARGEST_VALUE, ArraySource
from somscape.engines.threads import in_order
from somscape.engines.totals import Totals, Want, add_up

DENSEST = 0.02  # Past this share of nonzero values, the dense search is quicker.
DOUBT = 1e-10  # Scores come from inner products, which cancel. Closer ones than this are left to the dense search.


def suits(source: ArraySource, search: Search) -> bool:
    """Whether these are sparse rows with no missing values, for a plain search by inner products."""
    if not sparse.issparse(source.values):
        return False
    plain = (
        type(search) is Search and search.shortcut is None and search.metric.name in ("euclidean", "cosine")
    )
    data = source.values.data
    return (
        plain
        and len(data) <= DENSEST * source.n_rows * source.n_features
        and (abs(data) <= np.float64(LARGEST_VALUE)).all()
    )


def scan(source: ArraySource, search: Search, want: Want, n_jobs: int | None) -> Totals:
    units = len(search.codebook)
    step = max(1, BLOCK_CELLS // len(search.codebook))
    weighted = np.ascontiguousarray((search.codebook * search.metric.weights).T)
    lengths = np.einsum("ij,ji->i", search.codebook, weighted)

    def find(start: int) -> tuple[Array, ...]:
        return _find(
            sparse.csr_array(source.values[start : start + step], dtype=np.float64), search, weighted, lengths
        )

    winners, runners_up, distances = map(
        np.concatenate, zip(*in_order(find, range(0, source.n_rows, step), n_jobs), strict=True)
    )
    weights = np.ones(source.n_rows) if source.weights is None else source.weights
    totals = add_up(winners, runners_up, distances, weights, units, want)
    if want.sums:
        won = sparse.csr_array((weights, (winners, np.arange(source.n_rows))), (units, source.n_rows))
        totals.sums = (won @ source.values).toarray()
    return totals


def _find(rows: sparse.csr_array, search: Search, weighted: Array, lengths: Array) -> tuple[Array, ...]:
    own = rows.power(2) @ search.metric.weights
    scores = rows @ weighted
    every = np.arange(rows.shape[0])
    if cosine := search.metric.name == "cosine":
        scores = 1 - scores / np.outer(
            *(np.sqrt(np.where(squares > 0, squares, 1)) for squares in (own, lengths))
        )
    else:
        scores = own[:, None] + lengths - 2 * scores
    winners = scores.argmin(1).astype(np.int32)
    best = scores[every, winners]
    scores[every, winners] = np.inf
    runners_up = scores.argmin(1).astype(np.int32)
    margin = DOUBT * (1 if cosine else own + lengths[winners])
    doubtful = np.flatnonzero((scores[every, runners_up] - best <= margin) | (best <= margin))
    distances = best if cosine else np.sqrt(abs(best))
    for part in np.array_split(doubtful, 1 + len(doubtful) * rows.shape[1] // BLOCK_CELLS):
        if len(part):
            values = rows[part].toarray()
            winners[part], runners_up[part] = search.find(values, ranked=True)[:2]
            distances[part] = search.metric.distances(values, search.codebook, winners[part])
    return winners, runners_up, distances
