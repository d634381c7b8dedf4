"""Pictures of a map in training, as `web/src/studio/news.ts` describes them."""

from math import ceil
from typing import Any

import numpy as np

from somscape.arrays import Array
from somscape.engines import ArraySource, Metric
from somscape.explorer import Tiling
from somscape.explorer.payload import tiling_payload
from somscape.maps import Geometry, views
from somscape.maps.lattice import Lattice
from somscape.maps.starts import SampleStatistics

MOST_DRAWN = 1000


class Scene:
    """What stays still while a map learns: some `rows` in a plane, and the map's lattice if it has one.

    Two features are their own plane. More are seen in the plane of their two leading components.
    """

    def __init__(self, rows: Array, geometry: Geometry, metric: Metric) -> None:
        self._metric = metric
        self._statistics = SampleStatistics(ArraySource(rows), Metric.euclidean(rows.shape[1]))
        self._mesh = _coarse_mesh(geometry)
        points = self._in_plane(rows)
        self.payload = {
            "points": points,
            "is_coarse": self._mesh is not None,
            "features": rows.shape[1],
            "kept": float(points.var(0).sum() / (rows.var(0).sum() or 1)),
            "lattice": None if geometry.kind == "free" else tiling_payload(Tiling.of(geometry)),
        }

    def picture(self, codebook: Array, geometry: Geometry, ids: Array | None = None) -> dict[str, Any]:
        """The units in the plane, their edges and U values, and the Sammon layout of a map with no lattice."""
        drawn, edges = self._mesh or (np.arange(len(codebook)), geometry.edges)
        return {
            "ids": drawn if ids is None else ids[drawn],
            "places": self._in_plane(codebook[drawn]),
            "edges": edges,
            "u": views.u_matrix(codebook, geometry, self._metric),
            "layout": geometry.positions * [1, -1] if geometry.kind == "free" else None,
        }

    def _in_plane(self, vectors: Array) -> Array:
        """With y running down, as the page has it."""
        leading = vectors if vectors.shape[1] <= 2 else self._statistics.project(vectors)[:, :2]
        places: Array = np.pad(leading, ((0, 0), (0, 2 - leading.shape[1]))) * [1, -1]
        return places


def _coarse_mesh(geometry: Geometry) -> tuple[Array, Array] | None:
    """Some rows and columns of a large lattice, and edges between them: all of it would be a slow blur."""
    if geometry.shape is None or len(geometry.positions) <= MOST_DRAWN:
        return None
    stride = (len(geometry.positions) / MOST_DRAWN) ** 0.5
    rows, columns = (np.linspace(0, n - 1, ceil(n / stride)).round().astype(int) for n in geometry.shape)
    edges = Lattice.of((len(rows), len(columns)), "rect", geometry.wrap).geometry().edges
    return (rows[:, None] * geometry.shape[1] + columns).ravel(), edges
