import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import special_ortho_group
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from somscape import SOM, ProgressBar, TrainingCurve, load
from somscape.maps import far_groups

ALGORITHMS = ["auto", "batch", "online"]
SQUARE = np.random.default_rng(0).random((3000, 2)) * [1.3, 1]


@parametrize_with_checks([SOM()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("start", ["pca", "rows", "random"])
@pytest.mark.parametrize(
    "rows",
    [
        np.random.default_rng(0).random((3, 50))[[0, 1, 2, 0, 1]],
        np.random.default_rng(0).random((3, 200))[[0, 1, 2, 0, 1]],
        np.arange(9.0)[:, None],
        np.array([[1.0, 2.0]]),
        np.full((8, 3), 7.0),
        np.c_[np.arange(9.0), 2 * np.arange(9.0)],
        np.c_[np.arange(9.0), np.full(9, np.nan)],
        np.random.default_rng(0).random((30, 3)) * 1e30,
        np.random.default_rng(0).random((30, 3)) * 1e-30,
    ],
)
def test_degenerate_rows_give_a_finite_map(rows, start, algorithm):
    som = SOM(algorithm=algorithm, start=start).fit(rows)
    assert (np.isfinite(som.codebook_) == ~np.isnan(rows).all(axis=0)).all()
    assert som.explained_variance(rows) > 0.6
    assert np.isfinite([*som.u_star_matrix(rows), som.topographic_error(rows), som.hit_entropy()]).all()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_constant_column_keeps_its_value(algorithm):
    assert_allclose(SOM(algorithm=algorithm).fit(np.c_[SQUARE, np.full(3000, 42)]).codebook_[:, 2], 42)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_empty_units_do_not_collapse(algorithm):
    rows = 100 + np.random.default_rng(0).normal(size=(10, 2))
    assert abs(SOM((30, 30), radius=(None, 0), algorithm=algorithm).fit(rows).codebook_ - 100).max() < 5


def test_the_start_and_the_sides_follow_the_leading_plane():
    rotation = special_ortho_group.rvs(3, random_state=0)
    rows = np.random.default_rng(0).normal(size=(1500, 3)) * [10, 3, 0.01] @ rotation + 100
    som = SOM(algorithm="online", steps=1, rate=0).fit(rows)
    assert abs((som.codebook_ - 100) @ rotation[2]).max() < 0.01
    assert_allclose(som.codebook_.mean(0), rows.mean(0))
    assert som.shape_[1] / som.shape_[0] == pytest.approx(10 / 3, rel=0.12)
    assert len(som.codebook_) == pytest.approx(5 * 1500**0.5, rel=0.05)
    assert len(SOM(max_units=50).fit(rows).codebook_) in range(44, 51)


@pytest.mark.parametrize(
    "parameters",
    [
        {"algorithm": "batch"},
        {"algorithm": "batch", "shortcut": True},
        {"algorithm": "online"},
        {"neighborhood": "mexican-hat", "radius": (None, 1.5)},
        {"neighborhood": "bubble", "radius": (None, 1)},
        {"start": "convex"},
        {"start": "rows", "radius": (8, 0.7)},
        {"start": "random", "radius": (8, 0.7)},
        {"metric": "cityblock"},
        {"lattice": "rect", "schedule": "inverse"},
    ],
    ids=str,
)
def test_the_map_orders(parameters):
    som = SOM((10, 13), **parameters).fit(SQUARE)
    assert som.topographic_error(SQUARE) < 0.05
    assert som.explained_variance(SQUARE) > 0.98
    assert (som.codebook_ > -0.01).all() and (som.codebook_ < 1.31).all()


def test_a_ring_closes_on_a_circle():
    angles = np.random.default_rng(0).random(3000) * 2 * np.pi
    som = SOM(60, wrap="cylinder").fit(np.c_[np.cos(angles), np.sin(angles)])
    assert som.u_matrix().max() < 1.5 * 2 * np.pi / 60


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("order", ["shuffled", "sorted"])
def test_auto_is_as_good_as_batch(order, wide):
    rows, groups = make_blobs(12_000, 150 if wide else 8, centers=12, random_state=0)
    rows = rows[np.argsort(groups)] if order == "sorted" else rows
    auto, batch = (
        SOM((11, 13), algorithm=name).fit(rows).quantization_error(rows) for name in ("auto", "batch")
    )
    assert auto < 1.03 * batch


def test_a_second_seed_lies_the_same_way_up():
    rows = np.random.default_rng(0).normal(size=(20_000, 2))
    first, second = (SOM((12, 12), random_state=seed).fit(rows).transform(rows) for seed in (0, 1))
    assert np.linalg.norm(first - second, axis=1).mean() < 1


@pytest.mark.parametrize("count", [150, 3000])
def test_one_outlier_does_not_ruin_the_map(count):
    rows = SQUARE[:count]
    clean, spoiled = (SOM((12, 15)).fit(X) for X in (rows, np.vstack([rows, [1e9, 1e9]])))
    assert spoiled.quantization_error(rows) < 1.3 * clean.quantization_error(rows)


@pytest.mark.parametrize("distance", [15, 500, 1e6])
def test_a_small_far_group_gets_units_of_its_own(distance):
    rows = np.random.default_rng(0).normal(size=(100_000, 8))
    rows[-500:] += distance
    som = SOM((20, 20)).fit(rows)
    assert som.quantization_error(rows[-500:]) < 4
    assert som.quantization_error(rows[:-500]) < 1.8


@pytest.mark.parametrize(
    ("features", "parameters"),
    [
        (8, {}),
        (2, {"algorithm": "batch", "epochs": 6}),
        (70, {}),
        (8, {"metric": "cityblock", "holdout": 0.1}),
    ],
)
def test_each_rare_far_group_gets_a_unit(features, parameters):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60_000, features)).astype(np.float32)
    rows[:12, 0] += 40
    rows[30_000:30_008] -= 300
    rows[:4, 1] = np.nan
    rows[100:140] *= 100  # Scattered outliers, which are no group
    som = SOM((15, 15), **parameters).fit(rows)
    assert_array_equal(som.labels_, som.predict(rows))
    assert_array_equal(som.hits_, np.bincount(som.labels_, minlength=225))
    for group in (rows[:12], rows[30_000:30_008]):
        assert som.quantization_error(group) < 1.3 * features ** (1 if "metric" in parameters else 0.5)
        assert not np.isin(som.labels_[140:30_000], som.predict(group)).any()


@pytest.mark.parametrize("tail", ["standard_normal", "standard_exponential"])
@pytest.mark.parametrize("features", [2, 6])
def test_a_tail_is_no_far_group(tail, features, monkeypatch):
    rows = getattr(np.random.default_rng(0), tail)(size=(50_000, features))
    fitted = SOM((15, 15)).fit(rows)
    monkeypatch.setattr(far_groups, "MOST_TRIES", 0)
    assert_array_equal(fitted.codebook_, SOM((15, 15)).fit(rows).codebook_)


def test_radius_zero_is_k_means():
    rows, _ = make_blobs(500, centers=4, random_state=0)
    som = SOM(6, algorithm="batch", radius=0, epochs=5, start=rows[:6]).fit(rows)
    assert_allclose(som.codebook_, KMeans(6, init=rows[:6], max_iter=5, tol=0).fit(rows).cluster_centers_)


def test_a_small_map_is_enlarged_and_refined():
    small = SOM((5, 6)).fit(SQUARE)
    large = SOM((20, 24), start=small, algorithm="batch", epochs=6, shortcut=True).fit(SQUARE)
    assert large.quantization_error(SQUARE) < small.quantization_error(SQUARE) / 3
    assert np.corrcoef(small.transform(SQUARE)[:, 0], large.transform(SQUARE)[:, 0])[0, 1] > 0.95


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_labels_are_those_of_the_final_codebook(algorithm):
    rows, state = SQUARE.copy(), np.random.get_state()[1].copy()  # noqa: NPY002
    som = SOM(algorithm=algorithm, epochs=1).fit(rows)
    assert_array_equal(som.labels_, som.predict(rows))
    assert_array_equal(som.hits_, np.bincount(som.labels_, minlength=len(som.hits_)))
    assert_array_equal(rows, SQUARE)
    assert_array_equal(state, np.random.get_state()[1])  # noqa: NPY002


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_missing_values_and_an_empty_row(algorithm):
    rows = SQUARE[:10].copy()
    rows[[1, 4, 5], [0, 1, 0]], rows[7] = np.nan, np.nan
    som = SOM(algorithm=algorithm).fit(rows)
    assert_array_equal(som.labels_ < 0, np.arange(10) == 7)
    assert_array_equal(np.isnan(som.impute(rows)).any(1), np.arange(10) == 7)
    assert np.isnan(som.transform(rows)[7]).all()


def test_impute_takes_the_winners_component():
    som = SOM.from_codebook([[0, 0], [10, 10]], 2)
    assert som.predict([[np.nan, 9]]) == 1
    assert som.impute([[np.nan, 9]]).tolist() == [[10, 9]]


@pytest.mark.parametrize(
    "convert",
    [pd.DataFrame, pl.DataFrame, sparse.csr_array, sparse.coo_matrix, np.asfortranarray, np.ndarray.tolist],
)
def test_any_form_of_the_rows_gives_the_same_map(convert):
    rows = load_digits().data
    assert_allclose(SOM((5, 6)).fit(convert(rows)).codebook_, SOM((5, 6)).fit(rows).codebook_, atol=1e-9)


def test_memory_does_not_hold_rows_by_units():
    rows = np.random.default_rng(0).random((300_000, 6), np.float32)
    som = SOM((50, 50)).fit(rows[:3000])
    measures = (
        som.fit,
        som.quantization_error,
        som.topographic_error,
        som.explained_variance,
        som.u_star_matrix,
    )
    tracemalloc.start()
    for measure in measures:
        measure(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) * 2500 / 10


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_callbacks_watch_without_changing_the_map(algorithm, capsys):
    curve, shapes = TrainingCurve(), set()
    callbacks = [curve, ProgressBar(), lambda frame: shapes.add((frame.codebook.shape, frame.geometry.shape))]
    som = SOM((9, 11), algorithm=algorithm).fit(SQUARE, callbacks=callbacks)
    assert_array_equal(som.codebook_, clone(som).fit(SQUARE).codebook_)
    assert shapes == {((99, 2), (9, 11))}
    assert curve.errors[0] > curve.errors[-1] == pytest.approx(som.quantization_error(SQUARE))
    assert curve.steps[-1] == som.n_steps_
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_stop_rules(algorithm):
    def steps(callbacks=(), **parameters):
        som = SOM((9, 11), algorithm=algorithm, **parameters).fit(SQUARE, callbacks=callbacks)
        assert_array_equal(som.labels_, som.predict(SQUARE))
        return som.n_steps_, som.quantization_error(SQUARE)

    whole, least = steps()
    assert steps([lambda frame: frame.progress > 0.3])[0] < 0.5 * whole
    early, error = steps(target_error=1.3 * least)
    assert early < whole and least < error <= 1.3 * least
    assert steps(target_error=1.3 * least, holdout=0.2)[0] < whole
    assert steps(tol=0.3, radius=1)[0] < 0.6 * whole


def test_held_out_rows_do_not_train():
    curve, rows = TrainingCurve(), np.random.default_rng(0).normal(size=(20, 30))
    som = SOM(100, radius=(None, 0), start="rows", holdout=0.25).fit(rows, callbacks=[curve])
    distances = som.scan(rows, distances=True).distances
    assert np.flatnonzero(distances > 1).tolist() == [0, 2, 5, 10, 13, 18]
    assert curve.errors[-1] == pytest.approx(distances[distances > 1].mean())


@pytest.mark.parametrize(
    "parameters", [{}, {"algorithm": "batch", "shortcut": True}, {"algorithm": "online"}], ids=str
)
def test_a_killed_fit_resumes_to_the_same_map(parameters, tmp_path):
    def kill(frame):
        if frame.progress > 0.6:
            raise KeyboardInterrupt

    som, seen = SOM((9, 11), checkpoint=tmp_path / "fit", **parameters), []
    som.fit(SQUARE, callbacks=[lambda frame: seen.append(frame.step)])
    expected, first = som.codebook_, seen[0]
    assert not any(tmp_path.iterdir())
    with pytest.raises(KeyboardInterrupt):
        som.fit(SQUARE, callbacks=[kill])
    with pytest.raises(ValueError, match="not a checkpoint of this fit"):
        som.fit(SQUARE + 1)
    seen.clear()
    assert_array_equal(som.fit(SQUARE, callbacks=[lambda frame: seen.append(frame.step)]).codebook_, expected)
    assert seen[0] > first


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"shape": (3, 0)}, "shape must be"),
        ({"shape": (2.5, 3)}, "shape must be"),
        ({"shape": (10**5, 10**5)}, "at most 1,000,000 units"),
        ({"shape": (3, 4), "wrap": "torus"}, "even number of rows"),
        ({"metric": "manhattan"}, "cityblock"),
        ({"radius": (1, 2, 3)}, "radius must be"),
        ({"radius": -1}, "radius must be"),
        ({"rate": (2, 0)}, "rate must be"),
        ({"epochs": 0}, "epochs must be"),
        ({"algorithm": "batch", "neighborhood": "mexican-hat"}, "online"),
        ({"algorithm": "batch", "start": "convex"}, "online"),
        ({"column_weights": [1]}, r"shape \(2,\)"),
        ({"column_weights": [1, -1]}, "not negative"),
        ({"shape": 4, "start": np.zeros((2, 4))}, r"shape \(4, 2\)"),
    ],
    ids=str,
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        SOM(**parameters).fit(SQUARE)


def test_bad_rows():
    with pytest.raises(ValueError, match=r"has 3 features.* expecting 2"):
        SOM().fit(SQUARE).predict([[1, 2, 3]])
    with pytest.raises(ValueError, match="every value is missing"):
        SOM().fit(np.full((5, 2), np.nan))


@pytest.mark.parametrize("shape", [(12, 3), (5, 2)])
def test_a_codebook_of_another_shape_is_refused(shape):
    som = SOM((3, 4)).fit(SQUARE)
    som.codebook_ = np.zeros(shape)
    with pytest.raises(ValueError, match=r"but the (units|lattice) ha"):
        som.predict(SQUARE)


def test_a_saved_map_goes_on_learning_as_it_would_have(tmp_path):
    som = SOM((4, 5), steps=500, column_weights=pd.Series([1.0, 2.0])).partial_fit(SQUARE[:200])
    som.save(tmp_path / "map")
    assert_array_equal(
        load(tmp_path / "map").partial_fit(SQUARE).codebook_, som.partial_fit(SQUARE).codebook_
    )


def test_the_version_1_file_opens():
    som = load(Path(__file__).parents[1] / "fixtures/v1/SOM.somscape")
    assert (som.shape_, som.wrap, som.feature_names_in_.tolist()) == ((2, 3), "cylinder", ["a", "b"])
    assert som.predict(pd.DataFrame({"a": [0.0, 5, 2], "b": [0.0, 50, np.nan]})).tolist() == [0, 5, 2]
