"""From a typed table to a matrix, and from a codebook back to the columns' own units."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from scipy.sparse.csgraph import connected_components

from somscape.arrays import Array
from somscape.config.settings import check_weights
from somscape.engines import Block, Source
from somscape.notes import Note
from somscape.storage.serialization import Record
from somscape.tables import limits
from somscape.tables.coders import Coder, OneHot, coder_for, given_scale
from somscape.tables.store import Rows
from somscape.tables.table import Table
from somscape.wording import some

_SAMPLE_CELLS = 4_000_000
_TWIN_ROWS = 4_000
_TWIN_FEATURES = 1_000
_TWIN_LIKENESS = 0.95
_CACHED_BYTES = 64 * 2**20


@dataclass
class Encoding(Record):
    """How some columns become the features that a map is trained on. Make one with `Encoding.fit`.

    A category is one-hot at 0 and 1, with "missing" as a level. A number is standardized, after a logarithm if
    it has a long tail. Beside categories, numbers are clipped at 3 and given variance 0.5, and columns that
    nearly repeat each other share one column's weight.

    Attributes
    ----------
    coders : list
        The step for each column.
    notes : list of str
        What the user should know.

    Examples
    --------
    >>> import polars as pl
    >>> from somscape.tables import as_table
    >>> table = as_table(pl.DataFrame({"age": [20, 40, 20, 40], "sex": ["f", "m", "m", "f"]}))
    >>> encoding = Encoding.fit(table, ["age", "sex"])
    >>> encoding.feature_names
    ['age', 'sex=f', 'sex=m']
    >>> encoding.decode(encoding.source(table).rows(0, 2).values)["age"].round()
    array([20., 40.])
    """

    coders: list[Coder]
    notes: list[str]

    @classmethod
    def fit(
        cls,
        table: Table,
        names: Iterable[str],
        weights: Mapping[str, float] | None = None,
        scales: Mapping[str, tuple[bool, float, float]] | None = None,
    ) -> "Encoding":
        """Work out the encoding of these columns. `weights` and `scales` are as in `Settings`."""
        scales = scales or {}
        columns = [table.column(name) for name in dict.fromkeys(names)]
        weights = {table.column(name).name: weight for name, weight in (weights or {}).items()}
        check_weights(weights)
        if not any(weights.get(column.name, 1) for column in columns):
            raise ValueError(f"{table.title} has no number or category to map. `somscape inspect` shows why.")
        mixed = any(column.kind == "category" for column in columns)
        sample = _spread_rows(table, max(_SAMPLE_CELLS // len(columns), _TWIN_ROWS))
        encoding = cls([], [])
        for column in columns:
            values = table.values(column.name, sample)
            scale = scales.get(column.name)
            encoding.coders.append(
                given_scale(column, values, *scale) if scale else coder_for(column, values, mixed)
            )
        if encoding.n_features > limits.MAX_FEATURES:
            raise ValueError(
                f"The columns make {encoding.n_features:,} features; the limit is {limits.MAX_FEATURES:,}. "
                "Leave out categories that have many levels."
            )
        shares = encoding._share_among_twins(table, mixed, {*weights, *scales})
        for coder in encoding.coders:
            coder.gain *= float(weights.get(coder.name, shares.get(coder.name, 1))) ** 0.5
        return encoding

    @property
    def names(self) -> list[str]:
        """The encoded columns."""
        return [coder.name for coder in self.coders]

    @property
    def n_features(self) -> int:
        """The width of the matrix."""
        return sum(coder.width for coder in self.coders)

    @property
    def feature_names(self) -> list[str]:
        """A name for each feature, such as "age" or "sex=f"."""
        return [name for coder in self.coders for name in coder.feature_names]

    @property
    def spans(self) -> dict[str, slice]:
        """The features of each column."""
        stops = accumulate(coder.width for coder in self.coders)
        return {
            coder.name: slice(stop - coder.width, stop)
            for coder, stop in zip(self.coders, stops, strict=True)
        }

    @property
    def category_share(self) -> float:
        """The share of the matrix's variance that categories carry."""
        variances = [(coder.variance * coder.gain**2, isinstance(coder, OneHot)) for coder in self.coders]
        return sum(v for v, is_category in variances if is_category) / (sum(v for v, _ in variances) or 1)

    def source(self, table: Table, clip: bool = True) -> "EncodedTable":
        """The table's rows as features. Without `clip`, far values stay far, which finds unusual rows."""
        return EncodedTable(self, table, clip)

    def decode(self, codebook: Array) -> dict[str, Array]:
        """`decode_column` for every column."""
        spans = self.spans
        return {
            coder.name: coder.decode(np.asarray(codebook[:, spans[coder.name]], float))
            for coder in self.coders
        }

    def decode_column(self, name: str, codebook: Array) -> Array:
        """One column of a codebook of shape (n_units, n_features), in that column's own terms.

        Returns
        -------
        ndarray
            Shape (n_units,) for a number, a date (seconds since 1970) or an ordered category (its place among
            the levels). Shape (n_units, n_levels) for a category: the share of each level, with one more
            column for "missing" if the category had missing cells.
        """
        return self.coders[self.names.index(name)].decode(np.asarray(codebook[:, self.spans[name]], float))

    def _share_among_twins(self, table: Table, mixed: bool, exempt: set[str]) -> dict[str, float]:
        shares: dict[str, float] = {}
        for twins in self._twins(table):
            sharing = [name for name in twins if name not in exempt] if mixed else []
            shares |= dict.fromkeys(sharing, 1 / len(twins))
            outcome = ", so they share one column's weight" if sharing else ""
            self.notes.append(Note("near_duplicates", f"{some(twins, 6)} say nearly the same{outcome}"))
        return shares

    def _twins(self, table: Table) -> list[list[str]]:
        """Groups of columns that nearly repeat each other, by the RV coefficient: r squared, for numbers."""
        if table.n_rows < 30 or self.n_features > _TWIN_FEATURES:
            return []
        sample = self.source(table).encode(_spread_rows(table, _TWIN_ROWS))
        observed = ~np.isnan(sample)
        centered = np.where(
            observed, sample - np.nansum(sample, 0) / np.maximum(observed.sum(0), 1), 0
        ).astype(float)
        starts = [span.start for span in self.spans.values()]
        overlap = np.add.reduceat(np.add.reduceat((centered.T @ centered) ** 2, starts, 0), starts, 1)
        size = np.sqrt(overlap.diagonal())
        # Columns that differ from their usual value in a row or two agree by chance.
        varied = np.add.reduceat((centered**2).sum(0), starts) > 4 * np.maximum.reduceat(
            (centered**2).max(0), starts
        )
        alike = (overlap > _TWIN_LIKENESS * np.outer(size, size)) & np.outer(varied, varied)
        groups = connected_components(alike, directed=False)[1]
        names = np.array(self.names, object)
        return [names[groups == group].tolist() for group in np.flatnonzero(np.bincount(groups) > 1)]

    def _check_loaded(self) -> None:
        if not all(isinstance(coder, Coder) for coder in self.coders):
            raise ValueError("an encoding holds something that is no coder")


class EncodedTable(Source):
    """A table as float32 features. Categories stay codes, and are expanded a block at a time.

    NaN marks a missing number, each feature of an unseen level, and the whole of a row with no values.
    """

    def __init__(self, encoding: Encoding, table: Table, clip: bool = True) -> None:
        self.n_rows = table.n_rows
        self.n_features = encoding.n_features
        self._table = table
        self._clip = clip
        self._parts = list(zip(encoding.coders, encoding.spans.values(), strict=True))
        self._matrix: Array | None = None

    def rows(self, start: int, stop: int) -> Block:
        """Consecutive rows."""
        return self._block(slice(start, stop))

    def take(self, indices: Array) -> Block:
        """The rows with these numbers."""
        return self._block(np.asarray(indices))

    def _block(self, rows: slice | Array) -> Block:
        if self.n_rows * self.n_features * 4 > _CACHED_BYTES:
            return Block(self.encode(self._table.store.locate(rows)))
        if self._matrix is None:
            self._matrix = self.encode(self._table.store.locate(slice(None)))
        return Block(self._matrix[rows])

    def encode(self, rows: Rows) -> Array:
        """The features of some located rows."""
        out = np.zeros((rows.size, self.n_features), np.float32)
        empty = np.ones(rows.size, bool)
        for coder, span in self._parts:
            values = self._table.values(coder.name, rows)
            coder.encode(values, out[:, span], self._clip)
            empty &= values < 0 if values.dtype == np.int32 else np.isnan(values)
        out[empty] = np.nan
        return out


def _spread_rows(table: Table, most: int) -> Rows:
    """All rows, or about `most` of them, the same in every run."""
    if table.n_rows <= most:
        return table.store.locate(slice(None))
    return table.store.locate(np.unique(np.random.default_rng(0).integers(table.n_rows, size=most)))
