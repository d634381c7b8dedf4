"""A sparse matrix that a model file can hold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from somscape.arrays import Array
from somscape.storage import check_array, check_indices
from somscape.storage.serialization import Record


@dataclass(eq=False)
class SparseRows(Record):
    """The parts of a CSR matrix: row `i` has `values` in `columns`, from `starts[i]` to `starts[i + 1]`."""

    values: Array
    columns: Array
    starts: Array
    width: int

    @classmethod
    def of(cls, matrix: sparse.sparray | Array) -> Self:
        """Take a matrix apart."""
        rows = sparse.csr_array(matrix)
        return cls(rows.data, rows.indices, rows.indptr, rows.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.width

    def tocsr(self) -> sparse.csr_array:
        """The matrix, which shares these arrays."""
        return sparse.csr_array((self.values, self.columns, self.starts), self.shape)

    def _check_loaded(self) -> None:
        check_array("values", self.values, (None,), np.number)
        check_indices("columns", self.columns, self.values.shape, self.width)
        check_indices("starts", self.starts, (None,), len(self.values) + 1)
        if not len(self.starts) or self.starts[0] or (self.starts[1:] < self.starts[:-1]).any():
            raise ValueError("the rows of a sparse matrix are out of order")
