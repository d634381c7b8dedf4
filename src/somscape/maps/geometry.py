"""Where a map's units lie, and which of them touch."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from somscape.arrays import Array
from somscape.storage import check_array, check_indices
from somscape.storage.serialization import Record

ROW_HEIGHT = {"hex": 3**0.5 / 2, "rect": 1.0}


@dataclass(eq=False)
class Geometry(Record):
    """All that a view needs to know about the layout of a map.

    Attributes
    ----------
    positions : ndarray of shape (units, 2)
        Each unit's (x, y). On a lattice x is the column, and y grows with the row.
    edges : ndarray of shape (edges, 2)
        Pairs of joined units, each once, the lower number first.
    kind : {"hex", "rect", "free"}
        The shape of the cells. A free map has none, and is drawn as points and edges.
    shape : (rows, columns), or None for a free map
        A chain has one row.
    wrap : {"none", "cylinder", "torus"}
        A cylinder joins the last column to the first; a torus joins the rows too.
    corners : ndarray of shape (pairs, 2), or None
        Pairs that touch with no edge between them: a rectangular lattice's diagonal neighbors.
    """

    positions: Array
    edges: Array
    kind: str = "free"
    shape: tuple[int, int] | None = None
    wrap: str = "none"
    corners: Array | None = None

    @property
    def touching(self) -> Array:
        """The pairs of units that count as neighbors for the topographic error."""
        return self.edges if self.corners is None else np.vstack([self.edges, self.corners])

    @property
    def periods(self) -> tuple[float, float]:
        """The way round in x and in y; infinite where the map does not wrap."""
        if self.shape is None or self.wrap == "none":
            return np.inf, np.inf
        return self.shape[1], self.shape[0] * ROW_HEIGHT[self.kind] if self.wrap == "torus" else np.inf

    def adjacency(self, pairs: Array | None = None) -> sparse.csr_array:
        """A symmetric 0/1 matrix of the edges, or of other `pairs`."""
        pairs = self.edges if pairs is None else pairs
        ends = np.vstack([pairs, pairs[:, ::-1]]).T
        return sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), (len(self.positions),) * 2)

    def _check_loaded(self) -> None:
        check_array("positions", self.positions, (None, 2))
        check_indices("edges", self.touching, (None, 2), len(self.positions))
        is_lattice = self.kind in ROW_HEIGHT and np.prod(self.shape or 0) == len(self.positions)
        if not is_lattice and (self.kind, self.shape) != ("free", None):
            raise ValueError("the lattice does not fit the units")


def distinct_pairs(pairs: Array) -> Array:
    """Pairs of two different units, each once, the lower number first, sorted."""
    low = np.minimum(*pairs.T).astype(np.int64)
    high = np.maximum(*pairs.T)
    keys = np.sort((low << 32 | high)[low != high])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])
