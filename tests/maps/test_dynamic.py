"""What all dynamic maps promise, and what each finds."""

import hashlib
import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from somscape import load, maps
from somscape.engines import ArraySource
from somscape.maps import (
    EvolvingTree,
    GrowingCellStructures,
    GrowingNeuralGas,
    MultilayerSOM,
    TrainingCurve,
    readable_view,
)

MODELS = [GrowingNeuralGas, GrowingCellStructures, EvolvingTree, MultilayerSOM]
IRIS = load_iris().data
SQUARE = np.random.default_rng(0).random((2000, 2))

every_model = pytest.mark.parametrize("model", MODELS)
growing_models = pytest.mark.parametrize("model", MODELS[:3])


def honeycomb_error(units):
    """The least quantization error that so many units can have on the unit square."""
    return 0.377 / units**0.5


def pieces(fitted):
    count, piece = connected_components(fitted.geometry_.adjacency())
    return count, piece[fitted.labels_]


@parametrize_with_checks([model() for model in MODELS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_model
def test_the_defaults_fit_well(model):
    fitted = model().fit(SQUARE)
    assert 200 <= len(fitted.codebook_) <= 224
    assert fitted.quantization_error(SQUARE) < 1.2 * honeycomb_error(len(fitted.codebook_))
    assert fitted.trustworthiness(SQUARE) > 0.99


@pytest.mark.filterwarnings("error")
@every_model
@pytest.mark.parametrize(
    "rows",
    [
        np.random.default_rng(0).random((3, 50))[[0, 1, 2, 0, 1]],
        SQUARE[:50, :1],
        SQUARE[:1],
        np.full((30, 3), 7.0),
        np.column_stack([SQUARE[:50], np.full(50, 7.0)]),
        np.column_stack([SQUARE[:50], np.full(50, np.nan)]),
    ],
    ids=["wide", "one column", "one row", "all equal", "constant column", "empty column"],
)
def test_degenerate_rows_give_a_finite_map(model, rows):
    fitted = model().fit(rows)
    assert np.isfinite(np.column_stack([fitted.positions_, fitted.u_matrix()])).all()
    assert (np.isfinite(fitted.codebook_) == ~np.isnan(rows).all(axis=0)).all()
    constant = np.ptp(rows, axis=0) == 0
    np.testing.assert_allclose(fitted.codebook_[:, constant] - rows[0, constant], 0, atol=1e-12)
    assert fitted.hits_.sum() == len(rows)


@every_model
@pytest.mark.parametrize(("scale", "shift"), [(2.0**100, 0), (2.0**-100, 0), (1, 1e8)])
def test_scale_and_shift_do_not_matter(model, scale, shift):
    rows = SQUARE[:300] * scale + shift
    fitted = model().fit(rows)
    usual = model().fit(SQUARE[:300]).quantization_error(SQUARE[:300])
    assert fitted.quantization_error(rows) / scale == pytest.approx(usual, rel=0.1)


@every_model
def test_one_outlier_does_not_ruin_the_map(model):
    spoiled = model().fit(np.vstack([SQUARE, [1e9, 1e9]]))
    assert spoiled.quantization_error(SQUARE) < 1.3 * model().fit(SQUARE).quantization_error(SQUARE)


@every_model
def test_a_small_far_group_gets_a_unit(model):
    rows = np.vstack([SQUARE, SQUARE[:10] + 100])
    labels = model().fit(rows).labels_
    assert set(labels[-10:]).isdisjoint(labels[:-10])


@every_model
def test_sorted_rows_are_no_harder(model):
    fitted = model(max_units=50, epochs=1).fit(SQUARE[SQUARE[:, 0].argsort()])
    assert fitted.quantization_error(SQUARE) < 0.075
    assert (fitted.labels_ == fitted.predict(SQUARE[SQUARE[:, 0].argsort()])).all()


@every_model
def test_missing_values_are_filled_and_an_empty_row_has_no_unit(model):
    rows = np.repeat([[0.0, 0.0], [10.0, 10.0]], 20, axis=0) + SQUARE[:40] / 10
    rows[[1, 21], 0] = rows[5] = np.nan
    fitted = model().fit(rows)
    assert np.flatnonzero(fitted.labels_ < 0).tolist() == [5]
    assert fitted.impute([[np.nan, 9.99]])[0, 0] == pytest.approx(10, abs=0.15)
    assert np.isnan(fitted.transform(rows)[5]).all()


@every_model
def test_bad_rows_are_named(model):
    rows, fitted = IRIS.copy(), model().fit(IRIS)
    rows[17, 2] = np.inf
    for method in (model().fit, model().partial_fit, fitted.partial_fit, fitted.predict):
        with pytest.raises(ValueError, match="Row 17, column 2"):
            method(rows)
    with pytest.raises(ValueError, match="3 features"):
        fitted.partial_fit(IRIS[:, :3])
    with pytest.raises(ValueError, match="every value is missing"):
        model().fit(np.full((4, 2), np.nan))
    np.testing.assert_array_equal(fitted.codebook_, model().fit(IRIS).codebook_)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GrowingNeuralGas, {"max_units": 1}),
        (GrowingNeuralGas, {"epochs": 2, "steps": 5}),
        (GrowingNeuralGas, {"max_age": -1}),
        (GrowingNeuralGas, {"decay": 1}),
        (GrowingNeuralGas, {"winner_rate": 2}),
        (GrowingCellStructures, {"dimension": 0}),
        (GrowingCellStructures, {"max_units": 3, "dimension": 3}),
        (GrowingCellStructures, {"interval": 0}),
        (EvolvingTree, {"fanout": 1}),
        (EvolvingTree, {"rate": (1, 2, 3)}),
        (MultilayerSOM, {"shapes": [(2, 2), (3, 3)]}),
        (MultilayerSOM, {"shapes": 5}),
        (MultilayerSOM, {"rates": [0.5], "shapes": [9, 3]}),
        (MultilayerSOM, {"schedule": "steep"}),
    ],
)
def test_bad_parameters_are_named(model, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        model(**options).fit(IRIS)


@every_model
def test_frames_and_threads_give_the_same_bits_and_nothing_else_is_touched(model):
    rows, state = IRIS.copy(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    codebook = model(n_jobs=1).fit(rows).codebook_
    for table in (pd.DataFrame(rows), pl.DataFrame(rows), np.asfortranarray(rows)):
        np.testing.assert_array_equal(model(n_jobs=2).fit(table).codebook_, codebook)
    assert (rows == IRIS).all()
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
    assert not np.array_equal(model(random_state=1).fit(rows).codebook_, codebook)


@every_model
def test_a_stream_may_be_cut_anywhere_and_saved_on_the_way(model, tmp_path):
    rows = np.random.default_rng(0).normal(size=(9000, 3))
    rows[5::7, 1] = rows[100::97] = np.nan
    whole, cut = model(max_units=30).partial_fit(rows), model(max_units=30)
    for part in np.split(rows, [1, 100, 101, 4321]):
        cut.partial_fit(part).save(tmp_path / "model.somscape")
        cut = pickle.loads(pickle.dumps(load(tmp_path / "model.somscape")))
    np.testing.assert_array_equal(cut.codebook_, whole.codebook_)
    np.testing.assert_array_equal(cut.predict(rows), whole.labels_)
    assert len(cut.codebook_) > 25


def test_a_new_process_fits_and_predicts_the_same(tmp_path):
    fits = [model().fit(IRIS) for model in MODELS]
    for fitted in fits:
        fitted.save(tmp_path / f"{type(fitted).__name__}.somscape")
    script = """
import hashlib, sys, sklearn.datasets, somscape
X = sklearn.datasets.load_iris().data
for name in sys.argv[1:]:
    model = somscape.load(f"{name}.somscape")
    print(hashlib.sha1(model.predict(X).tobytes() + model.fit(X).codebook_.tobytes()).hexdigest())
"""
    command = [sys.executable, "-c", script, *(model.__name__ for model in MODELS)]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert printed.split() == [
        hashlib.sha1(f.labels_.tobytes() + f.codebook_.tobytes()).hexdigest() for f in fits
    ]


@pytest.mark.parametrize(
    ("name", "units"),
    [
        ("GrowingNeuralGas", [9, 0, 5, 2, 4]),
        ("GrowingCellStructures", [11, 0, 6, 3, 8]),
        ("EvolvingTree", [2, 4, 0, 0, 9]),
        ("MultilayerSOM", [0, 0, 8, 9, 7]),
    ],
)
def test_files_of_the_first_format_still_predict_and_learn(name, units):
    fitted = load(Path(__file__).parents[1] / f"fixtures/v1/{name}.somscape")
    assert type(fitted) is getattr(maps, name)
    assert fitted.predict(IRIS[::30]).tolist() == units
    assert fitted.partial_fit(IRIS[np.arange(150) * 49 % 150]).quantization_error(IRIS) < 0.7


@pytest.mark.parametrize(
    ("model", "spoil"),
    [
        (GrowingNeuralGas, lambda m: m.growth_.facts.fill(1)),
        (GrowingNeuralGas, lambda m: setattr(m.growth_, "edges", m.growth_.edges[:, ::-1])),
        (GrowingCellStructures, lambda m: m.simplices_.put(0, 999)),
        (GrowingCellStructures, lambda m: setattr(m.growth_, "simplices", m.simplices_[:3])),
        (EvolvingTree, lambda m: m.branches_.splits.put(1, 9)),
        (EvolvingTree, lambda m: setattr(m.branches_, "vectors", m.branches_.vectors[:, :2])),
        (MultilayerSOM, lambda m: m.layers_.reverse()),
    ],
)
def test_a_file_whose_parts_do_not_fit_is_refused(model, spoil, tmp_path):
    fitted = model().fit(IRIS)
    spoil(fitted)
    fitted.save(tmp_path / "model.somscape")
    with pytest.raises(ValueError, match=r"fit|outside|tree|shape"):
        load(tmp_path / "model.somscape")


@every_model
def test_a_weight_counts_as_so_many_rows(model):
    weights = np.select([SQUARE[:, 0] < 0.3, SQUARE[:, 0] < 0.7], [9, 1])
    weighted = model(max_units=60).fit(ArraySource(SQUARE, weights * 1e6))
    repeated = model(max_units=60).fit(SQUARE.repeat(weights, 0))
    assert weighted.codebook_[:, 0].max() < 0.7
    assert weighted.codebook_[:, 0].mean() == pytest.approx(repeated.codebook_[:, 0].mean(), abs=0.03)
    assert weighted.hits_.sum() == weights.sum() * 1e6
    assert model().partial_fit(ArraySource(SQUARE, weights)).codebook_[:, 0].max() < 0.7


@every_model
def test_a_million_rows_need_little_memory(model):
    rows = np.random.default_rng(0).random((1_000_000, 6), np.float32)
    tracemalloc.start()
    fitted = model(max_units=100).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert fitted.steps_ <= 25_000
    assert fitted.hits_.min() > 0


@every_model
def test_watching_changes_nothing_and_a_callback_can_stop(model):
    curve = TrainingCurve()
    watched = model().fit(IRIS, callbacks=[curve])
    np.testing.assert_array_equal(watched.codebook_, model().fit(IRIS).codebook_)
    assert curve.steps[-1] == watched.steps_
    assert curve.errors[-1] < curve.errors[0]
    seen = []
    stopped = model().fit(IRIS, callbacks=[lambda frame: seen.append(frame.codebook) or frame.progress > 0.2])
    np.testing.assert_array_equal(stopped.codebook_, seen[-1])
    assert len(seen) < 50
    assert stopped.hits_.sum() == 150


@growing_models
def test_frames_show_units_being_born(model):
    frames = []
    model(max_units=40).fit(IRIS, callbacks=[lambda f: frames.append((f.ids, f.codebook, f.geometry))])
    for ids, codebook, geometry in frames:
        assert len(set(ids)) == len(codebook) == len(geometry.positions) > geometry.edges.max(initial=0)
    assert len(frames[0][0]) <= 4 < 37 < len(frames[-1][0])
    (ids, _, before), (later_ids, _, after) = frames[100:102]
    _, kept, later = np.intersect1d(ids, later_ids, return_indices=True)
    assert np.linalg.norm(before.positions[kept] - after.positions[later], axis=1).mean() < 0.2


@pytest.mark.parametrize("model", MODELS[:2])
def test_growth_stops_at_the_target_error(model):
    fitted = model(target_error=0.06).fit(SQUARE)
    assert 30 < len(fitted.codebook_) < 70
    assert 0.045 < fitted.quantization_error(SQUARE) <= 0.06


@pytest.mark.parametrize("seed", range(3))
def test_the_gas_ends_as_two_linked_rings(seed):
    rng, ring = np.random.default_rng(seed), np.arange(1000) % 2
    angle = rng.uniform(0, 2 * np.pi, 1000)
    rows = np.column_stack([np.cos(angle) + ring, np.sin(angle) * ring, np.sin(angle) * (1 - ring)])
    gas = GrowingNeuralGas(60, random_state=seed).fit(rows + rng.normal(0, 0.04, rows.shape))
    count, piece = pieces(gas)
    assert (count, adjusted_rand_score(ring, piece)) == (2, 1)
    assert np.bincount(gas.edges_.ravel()).min() >= 2, "A ring has no loose end."


@pytest.mark.parametrize("seed", range(3))
def test_cells_with_removal_fall_into_one_piece_for_each_cluster(seed):
    centers = np.vstack([np.zeros(3), 3 * np.eye(3), -3 * np.eye(3)])
    rows, clusters = make_blobs(700, centers=centers, cluster_std=0.25, random_state=seed)
    count, piece = pieces(GrowingCellStructures(min_density=0.2, random_state=seed).fit(rows))
    assert (count, adjusted_rand_score(clusters, piece)) == (7, 1)
    assert pieces(GrowingCellStructures(random_state=seed).fit(rows))[0] == 1


@pytest.mark.parametrize("jumps", [False, True])
def test_the_gas_follows_clusters_that_move(jumps):
    rng, gas = np.random.default_rng(0), GrowingNeuralGas(40)
    for batch in range(40):
        shift = 20 * (batch >= 20) if jumps else batch / 2
        rows = rng.random((1000, 2)) + [shift, 0] + rng.integers(2, size=(1000, 1)) * [0, 5]
        gas.partial_fit(rows)
    assert gas.quantization_error(rows) < 0.13
    assert (cdist(gas.codebook_, rows).min(1) < 0.5).mean() > 0.8


def test_too_many_simplices_are_refused(monkeypatch):
    monkeypatch.setattr("somscape.maps.growth.MOST_SIMPLEX_CELLS", 2**20)
    with pytest.raises(ValueError, match="Lower dimension or max_units"):
        GrowingCellStructures(900, dimension=60, interval=2).fit(np.random.default_rng(0).random((500, 3)))


def test_copies_of_one_row_do_not_use_up_the_leaves():
    tree = EvolvingTree(100).fit(np.vstack([SQUARE, np.full((8000, 2), 2.0)]))
    assert (tree.hits_ == 0).sum() < 10
    assert tree.quantization_error(SQUARE) < 1.3 * honeycomb_error(len(tree.codebook_))


def test_the_trees_edges_cross_between_its_branches():
    tree = EvolvingTree().fit(SQUARE)
    assert pieces(tree)[0] == 1
    assert tree.topographic_error(SQUARE) == 0


@every_model
def test_predictions_read_the_codebook_afresh(model):
    fitted = model().fit(IRIS)
    unit = fitted.labels_[0]
    fitted.codebook_[unit] = 1000
    assert unit not in fitted.predict(IRIS)


def test_each_layer_is_a_map_of_the_winners_below():
    rows, clusters = make_blobs(600, centers=[[0, 0], [10, 0], [20, 5]], random_state=0)
    rows[-1] = np.nan
    pyramid = MultilayerSOM([(8, 8), (4, 4), (3, 1)]).fit(rows)
    chains, below = pyramid.predict_layers(rows), rows[:-1]
    assert adjusted_rand_score(clusters[:-1], chains[:-1, -1]) > 0.99
    assert chains[-1].tolist() == [-1, -1, -1]
    for layer, winners in zip(pyramid.layers_, chains.T, strict=True):
        assert (layer.predict(below) == winners[:-1]).all()
        assert (layer.labels_ == winners).all()
        assert layer.hits_.tolist() == np.bincount(winners[:-1], minlength=len(layer.u_matrix())).tolist()
        below = layer.codebook_[winners[:-1]]


def test_layers_may_be_cubes_and_chains_and_shrink_by_default():
    kinds = set()
    cube = MultilayerSOM([(3, 3, 3), 4]).fit(IRIS, callbacks=[lambda frame: kinds.add(frame.geometry.kind)])
    assert kinds == {cube.partial_fit(IRIS).geometry_.kind} == {"free"}
    assert [layer.shape_ for layer in MultilayerSOM().fit(SQUARE).layers_] == [
        (15, 14),
        (8, 7),
        (4, 4),
        (2, 2),
    ]


@growing_models
def test_the_readable_view_keeps_the_rows_and_their_order(model):
    table = pd.DataFrame(SQUARE, columns=["x", "y"])
    grown = model().fit(table)
    view = readable_view(grown)
    assert view.geometry_.kind == "hex"
    assert 50 < len(view.codebook_) <= len(grown.codebook_) / 3
    assert view.hits_.tolist() == np.bincount(view.labels_[grown.labels_], minlength=len(view.hits_)).tolist()
    assert view.trustworthiness(table) > 0.98
