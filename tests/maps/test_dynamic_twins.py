"""The dynamic maps against their plain twins, and the invariants of their structures."""

from itertools import pairwise

import numpy as np
import plain_dynamic as plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_som import lattice_distances
from scipy.sparse.csgraph import connected_components

from somscape.kernels import mirror
from somscape.kernels.graph import ID
from somscape.maps import EvolvingTree, GrowingCellStructures, GrowingNeuralGas, MultilayerSOM

STEPS = 600
RATES = {"winner_rate": 0.2, "neighbor_rate": 0.02, "decay": 0.02}


def stream(missing, features=3):
    """Three clusters, of which the last is given up halfway."""
    rng = np.random.default_rng(1)
    clusters = np.append(rng.integers(3, size=STEPS // 2), rng.integers(2, size=STEPS // 2))
    rows = rng.normal(size=(STEPS, features)) + 8 * np.eye(3, features)[clusters]
    rows[1:, 1:][rng.random((STEPS - 1, features - 1)) < missing] = np.nan
    return rows


def in_step(model, rows, twin):
    """Yield the twin's state each time that the model has caught up: after single rows, and after long runs."""
    stops, done = [*range(1, 30), *range(30, STEPS, 57), STEPS], 0
    for step, state in enumerate(twin, 1):
        if step in stops:
            model.partial_fit(rows[done:step])
            done = step
            yield state


def assert_same_graph(model, vectors, counters):
    assert model.growth_.facts[:, ID].tolist() == list(vectors)
    np.testing.assert_allclose(model.codebook_, list(vectors.values()), atol=1e-12)
    np.testing.assert_allclose(model.growth_.counters, list(counters.values()), atol=1e-9)


def as_sets(model, numbers):
    return set(map(frozenset, model.growth_.facts[numbers, ID].tolist()))


@pytest.mark.parametrize(("missing", "patience", "max_age"), [(0, None, 3), (0.2, 2, 20), (0, 3, 1000)])
def test_the_gas_matches_its_twin(missing, patience, max_age):
    options = {
        "max_units": 40,
        "interval": 7,
        "max_age": max_age,
        "relief": 0.4,
        "patience": patience,
    } | RATES
    model, rows = GrowingNeuralGas(**options), stream(missing)
    for vectors, edges, errors in in_step(model, rows, plain.gas(rows, **options)):
        assert_same_graph(model, vectors, errors)
        assert as_sets(model, model.edges_) == edges
    assert model.growth_.born > len(model.codebook_) > 20, "Units were to be both inserted and removed."


@pytest.mark.parametrize(("missing", "dimension"), [(0, 1), (0.2, 2), (0, 3), (0, 5)])
def test_the_cells_match_their_twin(missing, dimension):
    options = {
        "max_units": 36,
        "dimension": dimension,
        "steps": STEPS,
        "interval": 10,
        "min_density": 0.09,
    } | RATES
    model, rows = GrowingCellStructures(**options), stream(missing)
    for vectors, simplices, counters in in_step(model, rows, plain.cells(rows, **options)):
        assert_same_graph(model, vectors, counters)
        assert as_sets(model, model.simplices_) == simplices
    assert model.growth_.born > len(model.codebook_), "Units were to be removed too."


@pytest.mark.parametrize(("missing", "fanout", "radius"), [(0, 4, 0.3), (0.2, 2, 1.5), (0, 3, 0)])
def test_the_tree_matches_its_twin(missing, fanout, radius):
    options = {"max_units": 40, "fanout": fanout, "threshold": 9, "radius": radius}
    model, rows = EvolvingTree(rate=(0.4, 0.05), steps=STEPS, **options), stream(missing, 11)
    for vectors, children in in_step(
        model, rows, plain.tree(rows, np.geomspace(0.4, 0.05, STEPS), **options)
    ):
        leaves = [node for node in vectors if node not in children]
        assert (model.branches_.splits.tolist(), model.branches_.leaves.tolist()) == (list(children), leaves)
        np.testing.assert_allclose(model.codebook_, [vectors[leaf] for leaf in leaves], atol=1e-12)
    np.testing.assert_allclose(model.branches_.vectors, [vectors[node] for node in children], atol=1e-12)
    assert len(leaves) > 40 - fanout
    path = model.branches_.path(7)
    assert (path[0], path[-1]) == (0, leaves[7])
    assert all(child in children[node] for node, child in pairwise(path))
    assert model.predict(rows).tolist() == [leaves.index(plain.descend(x, vectors, children)) for x in rows]


@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_multilayer_map_matches_its_twin(missing):
    shapes, rates, radii = (
        [(4, 5), (2, 3), (3, 1)],
        [(0.9, 0.05), (0.7, 0.02), (0.1, 0.01)],
        [(3, 1), (2, 0.5), (1, 0.4)],
    )
    model, rows = (
        MultilayerSOM(shapes, rates=rates, radii=radii, steps=STEPS, lattice="rect"),
        stream(missing),
    )
    schedules = ([np.geomspace(*ends, STEPS) for ends in values] for values in (rates, radii))
    twin = plain.multilayer(rows, [lattice_distances(shape, "rect") for shape in shapes], *schedules)
    for codebooks in in_step(model, rows, twin):
        for layer, codebook in zip(model.layers_, codebooks, strict=True):
            np.testing.assert_allclose(layer.codebook_, codebook, atol=1e-6)


@pytest.mark.parametrize("model", [GrowingNeuralGas, GrowingCellStructures])
@pytest.mark.parametrize(
    ("spread", "shift", "missing"), [(1, 0, 0), (0, 0, 0), (1, 1e4, 0), (1, 1e8, 0), (1, 0, 0.02)]
)
def test_the_mirror_changes_nothing(model, spread, shift, missing, monkeypatch):
    """With no spread many distances tie. One outlier leaves the mirror's frame."""
    rng = np.random.default_rng(0)
    codes = np.eye(12)[rng.integers(12, size=(500, 3))].reshape(500, -1)
    rows = np.column_stack([codes, spread * rng.normal(size=500) + shift])
    rows[rng.random(rows.shape) < missing] = np.nan
    rows = np.tile(rows, (12, 1))
    rows[5501] *= 100
    quick = model(300, interval=10).partial_fit(rows)
    monkeypatch.setattr(mirror, "LEAST_ROWS", np.inf)
    plain_way = model(300, interval=10).partial_fit(rows)
    assert quick.codebook_.size > 2 * mirror.LEAST_CELLS
    np.testing.assert_array_equal(quick.codebook_, plain_way.codebook_)
    np.testing.assert_array_equal(quick.edges_, plain_way.edges_)


def test_one_step_of_the_gas():
    gas = GrowingNeuralGas(winner_rate=0.2, neighbor_rate=0.1).partial_fit([[0.0, 0.0]])
    gas.codebook_[:] = [[0, 0], [2, 0]]
    np.testing.assert_allclose(gas.partial_fit([[0.0, 1.0]]).codebook_, [[0, 0.2], [1.8, 0.1]])


@st.composite
def tables(draw):
    """Clusters with, at times, many equal rows, missing and empty rows."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    count, features = draw(st.integers(1, 200)), draw(st.integers(1, 12))
    rows = rng.normal(size=(count, features)) + 10 * rng.integers(3, size=(count, 1))
    rows = (rows / 4).round() if draw(st.booleans()) else rows
    rows[1:][rng.random((count - 1, features)) < draw(st.sampled_from([0, 0.3]))] = np.nan
    return rows


examples = settings(max_examples=60, deadline=None)


@examples
@given(
    tables(), st.integers(1, 5), st.integers(6, 80), st.integers(1, 30), st.sampled_from([0, 0.09, 0.5, 1])
)
def test_cells_consist_only_of_simplices(rows, dimension, max_units, interval, min_density):
    model = GrowingCellStructures(
        max_units, dimension=dimension, interval=interval, steps=1500, min_density=min_density
    )
    simplices = model.fit(rows).simplices_.tolist()
    assert {len(set(simplex)) for simplex in simplices} == {dimension + 1}
    assert len(set(map(frozenset, simplices))) == len(simplices)
    assert set(map(frozenset, model.edges_.tolist())) == plain.edges_of(simplices)
    assert np.unique(simplices).tolist() == list(range(len(model.codebook_)))
    assert len(model.codebook_) <= max_units
    assert min_density or connected_components(model.geometry_.adjacency())[0] == 1


@examples
@given(
    tables(),
    st.integers(2, 80),
    st.integers(1, 30),
    st.sampled_from([0, 2, 50, 10**6]),
    st.sampled_from([1, 25]),
)
def test_the_gas_has_no_lone_unit(rows, max_units, interval, max_age, patience):
    model = GrowingNeuralGas(
        max_units, interval=interval, steps=1500, max_age=max_age, patience=patience
    ).fit(rows)
    assert np.unique(model.edges_).tolist() == list(range(len(model.codebook_)))
    assert 2 <= len(model.codebook_) <= max_units
    assert (model.edges_[:, 0] < model.edges_[:, 1]).all()
    assert len(np.unique(model.edges_, axis=0)) == len(model.edges_)


@examples
@given(tables(), st.integers(2, 6), st.integers(6, 80), st.integers(1, 30), st.sampled_from([0, 0.3, 3]))
def test_the_leaves_share_out_all_the_rows(rows, fanout, max_units, threshold, radius):
    model = EvolvingTree(max_units, fanout=fanout, threshold=threshold, steps=1500, radius=radius).fit(rows)
    usable, leaves = ~np.isnan(rows).all(1), len(model.codebook_)
    assert ((model.labels_ >= 0) == usable).all()
    assert np.bincount(model.labels_[usable], minlength=leaves).tolist() == model.hits_.tolist()
    assert leaves == 1 + (fanout - 1) * len(model.branches_.splits) <= max_units
    assert leaves == 1 or np.unique(model.edges_).tolist() == list(range(leaves))


def test_a_hub_may_have_any_number_of_edges():
    spokes = np.eye(60)
    rows = np.vstack([np.zeros((60, 60)), spokes])
    gas = GrowingNeuralGas(61, max_age=10**6, interval=200, neighbor_rate=0).fit(rows)
    assert np.bincount(gas.edges_.ravel()).max() > 40
    assert gas.topographic_error(spokes) == 0
