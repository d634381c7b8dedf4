"""The shapes of a map's cells and borders, worked out once for the page and for the plots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import Delaunay, KDTree

from somscape.arrays import Array
from somscape.maps import Geometry

SIDES = {"hex": 6, "rect": 4}
REACH = 0.65  # How far a free unit's cell extends into empty space, in spacings.
RING = 18


@dataclass(eq=False)
class Tiling:
    """A polygon for each unit, and the unit beyond each of its sides.

    A lattice has its hexagons or squares. A free map has the Voronoi cells of its positions, rounded off where
    they face empty space.

    Attributes
    ----------
    centers : ndarray of shape (units, 2)
    edges : ndarray of shape (edges, 2)
        The map's edges, less those that cross a seam.
    starts : ndarray of shape (units + 1,)
        Unit `u` has the corners from `starts[u]` up to `starts[u + 1]`.
    corners : ndarray of shape (corners, 2)
    across : ndarray of shape (corners,)
        The unit beyond the side that begins at each corner, over a seam too; -1 for none.
    spacing : float
        The usual distance between neighbors.
    free : bool
        Free maps are drawn with y upward, and lattices with row 0 on top.

    Examples
    --------
    >>> from somscape import SOM
    >>> tiling = Tiling.of(SOM.from_codebook([[0.0], [1.0], [2.0]], shape=3).geometry_)
    >>> tiling.borders(np.array([0, 0, 1])).round(1).tolist()
    [[[1.5, -0.5], [1.5, 0.5]], [[1.5, 0.5], [1.5, -0.5]]]
    """

    centers: Array
    edges: Array
    starts: Array
    corners: Array
    across: Array
    spacing: float = 1.0
    free: bool = False

    @classmethod
    def of(cls, geometry: Geometry) -> "Tiling":
        """The tiling of any map's geometry."""
        return _voronoi(geometry) if geometry.kind == "free" else _lattice(geometry)

    @classmethod
    def doubled(cls, geometry: Geometry) -> "Tiling":
        """The cells of a lattice's full U-matrix, row by row: the units, and the middles between neighbors."""
        assert geometry.shape is not None
        grid = geometry.positions.reshape(*geometry.shape, 2)
        rows, columns = np.indices([2 * side - 1 for side in geometry.shape])
        middles = (grid[rows // 2, columns // 2] + grid[(rows + 1) // 2, (columns + 1) // 2]) / 2
        centers = middles.reshape(-1, 2)
        sides = SIDES[geometry.kind]
        corners = (centers[:, None] + _outline(sides) / 2).reshape(-1, 2)
        starts = sides * np.arange(len(centers) + 1)
        return cls(centers, np.empty((0, 2), int), starts, corners, np.full(len(corners), -1))

    @cached_property
    def radii(self) -> Array:
        """The radius of a chart in each unit. Crowded units of a free map overlap, or theirs would be dots."""
        nearest = KDTree(self.centers).query(self.centers, k=[2])[0].ravel()
        radii: Array = np.clip(nearest / 2, 0.35 * self.spacing, 0.5 * self.spacing)
        return radii

    @cached_property
    def owners(self) -> Array:
        """The unit of each corner."""
        return np.repeat(np.arange(len(self.centers)), np.diff(self.starts))

    @cached_property
    def sides(self) -> Array:
        """The two ends of the side that begins at each corner, of shape (corners, 2, 2)."""
        following = np.arange(1, len(self.corners) + 1)
        following[self.starts[1:] - 1] = self.starts[:-1]
        return np.stack([self.corners, self.corners[following]], axis=1)

    def polygons(self, sizes: Array | None = None) -> list[Array]:
        """Each unit's corners; drawn toward its center if `sizes`, of shape (units,), are under 1."""
        middles = self.centers[self.owners]
        scale = 1.0 if sizes is None else sizes[self.owners, None]
        return np.split(middles + scale * (self.corners - middles), self.starts[1:-1])

    def borders(self, groups: Array) -> Array:
        """The lines between units of different `groups`, once from each side, of shape (lines, 2, 2)."""
        lines: Array = self.sides[self._parts(groups)]
        return lines

    def anchors(self, groups: Array) -> Array:
        """For each of the groups 0, 1, ..., the unit that lies deepest inside it: the place for its name."""
        steps = np.linalg.norm(self.centers[self.across] - self.centers[self.owners], axis=1)
        rim = (self.across < 0) | ((steps > 1.5) & (not self.free))
        outline = self.sides[self._parts(groups) | rim].mean(axis=1)
        depths = KDTree(outline).query(self.centers)[0] if len(outline) else np.zeros(len(groups))
        anchors = np.zeros(groups.max() + 1, np.int64)
        for group in np.unique(groups):
            units = np.flatnonzero(groups == group)
            off_center = np.linalg.norm(self.centers[units] - self.centers[units].mean(axis=0), axis=1)
            anchors[group] = units[np.argmax(depths[units] - 0.2 * off_center)]
        return anchors

    def _parts(self, groups: Array) -> Array:
        parts: Array = (self.across >= 0) & (groups[self.owners] != groups[self.across])
        return parts


def _lattice(geometry: Geometry) -> Tiling:
    centers = geometry.positions
    sides = SIDES[geometry.kind]
    facing = 2 * np.pi * np.arange(sides) / sides
    corners = centers[:, None] + _outline(sides)
    beyond = (centers[:, None] + _directions(facing)).reshape(-1, 2)
    for axis, period in enumerate(geometry.periods):
        if np.isfinite(period):
            beyond[:, axis] = (beyond[:, axis] + 0.25) % period - 0.25
    misses, across = KDTree(centers).query(beyond, distance_upper_bound=0.1)
    lengths = np.linalg.norm(np.subtract(*centers[geometry.edges.T]), axis=1)
    starts = sides * np.arange(len(centers) + 1)
    across = np.where(np.isfinite(misses), across, -1)
    return Tiling(centers, geometry.edges[lengths < 1.5], starts, corners.reshape(-1, 2), across)


def _outline(sides: int) -> Array:
    """The corners of a lattice's cell round the origin."""
    corners: Array = _directions(np.pi * (2 * np.arange(sides) - 1) / sides) / (2 * np.cos(np.pi / sides))
    return corners


def _voronoi(geometry: Geometry) -> Tiling:
    n_units = len(geometry.positions)
    origin = geometry.positions.mean(axis=0)
    spacing = _spacing(geometry.positions)
    # A slight shake parts coinciding units, and leaves no four points on one circle.
    shake = np.random.default_rng(0).normal(scale=1e-3, size=(n_units, 2))
    units = (geometry.positions - origin) / spacing + shake
    points = np.vstack([units, _fence(units)])
    triangles = Delaunay(points).simplices
    # Round a unit, the side facing a neighbor begins at the center of the triangle before that neighbor.
    own, before, neighbor = np.vstack([np.roll(triangles, turn, axis=1) for turn in range(3)]).T
    offsets = points[neighbor] - points[own]
    order = np.lexsort((np.arctan2(offsets[:, 1], offsets[:, 0]), own))[: np.count_nonzero(own < n_units)]
    own = own[order]
    before = before[order]
    neighbor = neighbor[order]
    corners = _circumcenters(points[own], points[before], points[neighbor])
    return Tiling(
        centers=units * spacing + origin,
        edges=geometry.edges,
        starts=np.searchsorted(own, np.arange(n_units + 1)),
        corners=corners * spacing + origin,
        across=np.where(neighbor < n_units, neighbor, -1),
        spacing=spacing,
        free=True,
    )


def _spacing(positions: Array) -> float:
    """The usual distance between near units, but enough for cells to be seen when the units lie in tight knots."""
    third = KDTree(positions).query(positions, k=[min(4, len(positions))])[0]
    extent = np.ptp(positions, axis=0).max()
    return float(max(np.median(third), extent / (2.5 * len(positions) ** 0.5))) or 1.0


def _fence(units: Array) -> Array:
    """Points round the units, wherever there is room, that close the outer cells."""
    ring = 2 * REACH * _directions(2 * np.pi * np.arange(RING) / RING)
    posts = (units[:, None] + ring).reshape(-1, 2)
    posts = posts[np.isinf(KDTree(units).query(posts, distance_upper_bound=1.96 * REACH)[0])]
    far = 4 * (np.abs(units).max() + 2) * _directions(np.arange(3) * 2 * np.pi / 3)
    return np.vstack([posts, far])


def _directions(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _circumcenters(a: Array, b: Array, c: Array) -> Array:
    arms = np.stack([b - a, c - a], axis=1)
    centers: Array = a + np.linalg.solve(2 * arms, (arms**2).sum(axis=2, keepdims=True))[:, :, 0]
    return centers
