import numpy as np
import pytest
from matplotlib.path import Path
from scipy.spatial import KDTree

from somscape import SOM
from somscape.explorer import Tiling
from somscape.explorer.map_view import BareMapView
from somscape.maps import Geometry
from somscape.maps.lattice import Lattice

RNG = np.random.default_rng(0)
FREE = {
    "cloud": RNG.normal(size=(300, 2)),
    "one unit": np.zeros((1, 2)),
    "coinciding": np.zeros((5, 2)),
    "on a line": np.column_stack([np.arange(20.0), np.zeros(20)]),
    "on a grid": np.indices((6, 6)).reshape(2, -1).T * 1.0,
    "far knots": np.vstack([RNG.normal(size=(30, 2)), 1e4 + RNG.normal(size=(30, 2))]),
    "huge": 1e30 * RNG.normal(size=(30, 2)),
    "tiny": 1e-30 * RNG.normal(size=(30, 2)),
}


def lattice(shape, kind="hex", wrap="none"):
    return Lattice.of(shape, kind, wrap).geometry()


def facing_pairs(tiling):
    return {(a, b) for a, b in zip(tiling.owners, tiling.across, strict=True) if b >= 0 and a != b}


@pytest.mark.parametrize("wrap", ["none", "cylinder", "torus"])
@pytest.mark.parametrize("kind", ["hex", "rect"])
@pytest.mark.parametrize("shape", [(4, 4), (4, 5), (2, 7), (8, 3), 5])
def test_cells_share_a_side_just_where_the_lattice_has_an_edge(shape, kind, wrap):
    geometry = lattice(shape, kind, wrap)
    assert facing_pairs(Tiling.of(geometry)) == {pair for a, b in geometry.edges for pair in [(a, b), (b, a)]}


@pytest.mark.parametrize("kind", ["hex", "rect"])
def test_a_side_lies_midway_between_its_two_units(kind):
    tiling = Tiling.of(lattice((3, 5), kind))
    inner = tiling.across >= 0
    midway = (tiling.centers[tiling.owners] + tiling.centers[tiling.across]) / 2
    np.testing.assert_allclose(tiling.sides.mean(axis=1)[inner], midway[inner], atol=1e-12)


@pytest.mark.parametrize("kind", ["hex", "rect"])
def test_a_segment_across_a_seam_has_no_border_there(kind):
    tiling = Tiling.of(lattice((4, 6), kind, "torus"))
    x = tiling.borders(np.tile([0, 0, 1, 1, 0, 0], 4))[..., 0]
    assert x.min() > 1.4 and x.max() < 4.1


def test_a_border_on_a_seam_shows_at_both_ends_and_no_edge_crosses_the_map():
    tiling = Tiling.of(lattice((4, 6), "rect", "cylinder"))
    assert set(tiling.borders(np.tile([0, 0, 0, 1, 1, 1], 4))[..., 0].round(6).ravel()) == {-0.5, 2.5, 5.5}
    assert len(tiling.edges) == len(lattice((4, 6), "rect").edges)


def test_a_name_goes_deep_inside_its_segment():
    groups = np.ones((7, 7), int)
    groups[2:5, 2:5] = 0
    inner, ring = Tiling.of(lattice((7, 7), "rect")).anchors(groups.ravel())
    assert inner == 24 and groups.ravel()[ring] == 1


@pytest.mark.parametrize("positions", FREE.values(), ids=FREE)
def test_free_cells_hold_their_units_and_agree_on_their_sides(positions):
    tiling = Tiling.of(Geometry(positions, np.empty((0, 2), int)))
    for center, polygon in zip(tiling.centers, tiling.polygons(), strict=True):
        around = (polygon - center) / tiling.spacing
        assert Path(around).contains_point((0, 0)) and np.abs(around).max() < 1.5
    assert np.abs(tiling.centers - positions).max() < 0.01 * tiling.spacing
    assert facing_pairs(tiling) == {(b, a) for a, b in facing_pairs(tiling)}
    inner = tiling.across >= 0
    near, far = (
        np.linalg.norm(tiling.sides[inner] - tiling.centers[units[inner], None], axis=2)
        for units in (tiling.owners, tiling.across)
    )
    np.testing.assert_allclose(near, far, atol=1e-6 * tiling.spacing)


@pytest.mark.parametrize("kind", ["hex", "rect"])
def test_the_full_u_matrix_has_each_edges_length_midway_between_its_units(kind):
    som = SOM.from_codebook(RNG.normal(size=(20, 3)), shape=(4, 5), lattice=kind)
    tiling, values = BareMapView(som).full_u_matrix()
    misses, cells = KDTree(tiling.centers).query(som.positions_[som.edges_].mean(axis=1))
    assert misses.max() < 1e-9
    np.testing.assert_allclose(
        values[cells], np.linalg.norm(np.subtract(*som.codebook_[som.edges_.T]), axis=1)
    )


def test_the_spanning_tree_of_a_curled_chain_is_that_chain_laid_straight():
    angles = RNG.permutation(30) / 6
    som = SOM.from_codebook(np.column_stack([np.cos(angles), np.sin(angles)]), shape=(5, 6))
    tiling = BareMapView(som).tiling("tree")
    np.testing.assert_allclose(abs(np.subtract(*angles[tiling.edges.T])), np.full(29, 1 / 6))
    assert np.linalg.norm(tiling.centers[angles.argmin()] - tiling.centers[angles.argmax()]) > 28


def test_equal_units_are_still_joined_by_the_tree():
    tiling = BareMapView(SOM.from_codebook(np.ones((6, 2)), shape=(2, 3))).tiling("tree")
    assert len(tiling.edges) == 5 and np.isfinite(tiling.corners).all()
