import numpy as np
import plain_som
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.manifold import trustworthiness

from somscape import SOM


def flat(shape, lattice="hex", **parameters):
    """A map whose vectors are its units' places."""
    return SOM.from_codebook(plain_som.places(shape, lattice)[:, ::-1], shape, lattice=lattice, **parameters)


@pytest.mark.parametrize(
    ("shape", "count"), [((3, 3), 16), ((4, 4), 33), ((1, 1), 0), ((1, 4), 3), ((4, 1), 3)]
)
def test_hexagonal_edges(shape, count):
    assert len(flat(shape).edges_) == count


def test_an_inner_hexagon_has_six_neighbors():
    positions = flat((5, 5)).positions_
    assert_allclose(np.sort(cdist(positions[12:13], positions)[0])[1:8], [1] * 6 + [3**0.5])


@pytest.mark.parametrize("wrap", ["none", "cylinder", "torus"])
@pytest.mark.parametrize(
    ("shape", "lattice"),
    [((4, 5), "hex"), ((2, 2), "hex"), ((3, 5), "rect"), (6, "rect"), ((3, 4, 2), "rect")],
)
def test_edges_join_the_units_one_step_apart(shape, lattice, wrap):
    one_apart = np.isclose(plain_som.lattice_distances(shape, lattice, wrap), 1)
    assert_array_equal(flat(shape, lattice, wrap=wrap).edges_, np.argwhere(np.triu(one_apart)))


@pytest.mark.parametrize("shape", [(4, 4), (4, 5), (11, 7), (7, 11)])
def test_a_flat_hexagonal_map(shape):
    som = flat(shape)
    assert_allclose(som.codebook_, som.positions_)
    assert_allclose(som.u_matrix(), 1)
    assert_allclose(som.u_matrix(full=True), 1)
    assert som.topographic_error(som.codebook_[som.edges_].mean(1)) == 0


def test_u_matrix_of_a_chain():
    assert_allclose(flat(5).u_matrix(), 1)
    assert_allclose(SOM.from_codebook([[0], [1], [4]], 3).u_matrix(full=True), [[1, 1, 2, 3, 3]])


@pytest.mark.parametrize("lattice", ["hex", "rect"])
def test_full_u_matrix(lattice):
    assert_allclose(flat((6, 4), lattice).u_matrix(full=True), np.ones((11, 7)))


def test_only_rectangular_diagonals_touch():
    codebook, row = [[0], [50], [60], [1]], [[0.4]]
    assert SOM.from_codebook(codebook, (2, 2), lattice="rect").topographic_error(row) == 0
    assert SOM.from_codebook(codebook, (2, 2), lattice="hex").topographic_error(row) == 1
    assert SOM.from_codebook(codebook, 4, wrap="cylinder").topographic_error(row) == 0


def test_quantization_error():
    assert SOM.from_codebook([[1, 2, 3, 4]], 1).quantization_error([[5, 6, 7, 8]]) == 8
    assert SOM.from_codebook([[0, 0, 0, 0]], 1).quantization_error([[3, np.nan, np.nan, np.nan]]) == 6


def test_all_rows_on_one_unit():
    som, rows = flat((3, 5), "rect"), [[1.1, 0.0]] * 4
    assert_array_equal(som.transform(rows), [[1, 0]] * 4)
    assert som.scan(rows).hits.reshape(3, 5)[0, 1] == 4
    assert_allclose(som.unit_errors(rows), [np.nan, 0.1] + [np.nan] * 13)
    classes, shares = som.class_shares(rows, list("abbb"))
    assert (classes.tolist(), shares[1].tolist(), shares.sum()) == (["a", "b"], [0.25, 0.75], 1)


def test_p_and_u_star_matrices():
    rows = np.random.default_rng(0).normal(size=(3000, 3))
    som = SOM((7, 6)).fit(rows)
    assert_array_equal(som.p_matrix(rows, 0.8), (cdist(rows, som.codebook_) <= 0.8).sum(0))
    p, ratio = som.p_matrix(rows), som.u_star_matrix(rows) / som.u_matrix()
    assert_allclose(p, som.p_matrix(rows, np.percentile(pdist(rows), 18)), rtol=0.1)
    assert ratio[p.argmax()] == 0
    assert_array_equal(ratio > 1, p < p.mean())


def test_explained_variance_and_evenness():
    rows = np.array([[0.0], [2], [10], [12]]) + 1e9
    som = SOM(2, radius=0).fit(rows)
    assert som.explained_variance(rows) == pytest.approx(1 - 1 / 26)
    assert som.hit_entropy() == pytest.approx(1)
    assert SOM(3).fit(rows[:1]).hit_entropy() == 0


def test_trustworthiness_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 4))
    som = SOM.from_codebook(rows, (3, 4, 5))  # Its positions have no ties.
    assert som.trustworthiness(rows) == pytest.approx(trustworthiness(rows, som.positions_))


def test_a_twist_is_flagged():
    som = flat((12, 12), "rect")
    assert not som.is_twisted()
    x, y = (som.codebook_ - 5.5).T
    assert SOM.from_codebook(np.c_[x, y * x / 5.5], (12, 12), lattice="rect").is_twisted()
    assert not SOM((12, 12)).fit(np.random.default_rng(0).random((4000, 2))).is_twisted()
