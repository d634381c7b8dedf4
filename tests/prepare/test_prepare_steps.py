from itertools import combinations

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from somscape import load
from somscape.prepare import (
    BinSmoother,
    ColumnFilter,
    ColumnSelector,
    CompleteRows,
    Discretizer,
    Imputer,
    OutlierFilter,
    Preparation,
    Projection,
    RegressionSmoother,
    Rescaler,
    RowSampler,
    band_names,
)
from somscape.prepare.bins import find_cuts

DEFAULTS = [
    BinSmoother(),
    ColumnFilter(),
    ColumnSelector(),
    CompleteRows(),
    Discretizer(),
    Imputer(),
    OutlierFilter(),
    Preparation(),
    Projection(),
    RegressionSmoother(),
    Rescaler(),
    RowSampler(),
]
VARIANTS = [
    *(Imputer(method) for method in ("median", "commonest", "constant", "class", "predict")),
    *(Discretizer(method) for method in ("width", "v-optimal", "maxdiff")),
    *(BinSmoother(by=by) for by in ("median", "boundary")),
    *(Rescaler(method) for method in ("minmax", "decimal", "robust", "log", "none")),
    *(ColumnSelector(method) for method in ("forward", "backward", "stepwise")),
    *(RowSampler(method) for method in ("stratified", "cluster")),
    Projection("ica"),
]
PRICES = np.array([4, 8, 15, 21, 21, 24, 25, 28, 34.0])[:, None]  # Han and Kamber's example


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("step", DEFAULTS, ids=repr)
def test_scikit_learn_accepts_it(step):
    check_estimator(step, on_skip=None)


@pytest.mark.parametrize("step", DEFAULTS + VARIANTS, ids=repr)
def test_awkward_columns_survive_a_model_file_and_the_input_is_untouched(step, rng, tmp_path):
    X = np.column_stack([rng.normal(size=(60, 2)), np.full(60, 7.0), np.full(60, np.nan)])
    X[::7, 0], X[:5, 3] = np.nan, 1 if isinstance(step, CompleteRows) else np.nan
    given, step = X.copy(), clone(step)
    step.fit_transform(X, np.arange(60) % 3)
    step.save(tmp_path / "step")
    np.testing.assert_array_equal(load(tmp_path / "step").transform(X), step.transform(X))
    np.testing.assert_array_equal(X, given)
    assert not np.isinf(step.transform(X)).any()


@pytest.mark.parametrize("step", DEFAULTS, ids=repr)
def test_a_masked_cell_is_missing(step, rng):
    X, y = rng.integers(9, size=(60, 3)), np.arange(60) % 3
    masked = np.ma.masked_equal(np.where(X == 0, -9999, X), -9999)
    expected = clone(step).fit_transform(np.where(X == 0, np.nan, X), y)
    np.testing.assert_array_equal(clone(step).fit_transform(masked, y), expected)


def test_class_means_fill_training_rows_only():
    X, y = np.array([[1.0], [3.0], [np.nan], [20.0], [np.nan], [np.nan]]), list("aaabbc")
    imputer = Imputer("class")
    assert imputer.fit_transform(X, y).ravel().tolist() == [1, 3, 2, 20, 20, 8]
    assert imputer.transform(X).ravel().tolist() == [1, 3, 8, 20, 8, 8]
    with pytest.raises(ValueError, match="needs classes"):
        imputer.fit(X, np.arange(6) / 2)


def test_a_gap_is_predicted_even_in_a_column_that_had_none(rng):
    a = rng.uniform(0, 10, 500)
    imputer = Imputer("predict").fit(np.column_stack([a, 1000 - 30 * a]))
    np.testing.assert_allclose(
        imputer.transform([[2, np.nan], [np.nan, 760]]), [[2, 940], [8, 760]], rtol=0.01
    )
    assert imputer.transform([[1e9, np.nan]])[0, 1] >= 700


def test_regression_removes_noise(rng):
    clean = np.outer(rng.normal(size=500), [1, 2, -1, 3, 1])
    noisy = clean + rng.normal(0, 0.5, clean.shape)
    assert (RegressionSmoother().fit_transform(noisy) - clean).std() < 0.8 * (noisy - clean).std()


@pytest.mark.parametrize(
    ("by", "smooth"),
    [
        ("mean", [9, 9, 9, 22, 22, 22, 29, 29, 29]),
        ("median", [8, 8, 8, 21, 21, 21, 28, 28, 28]),
        ("boundary", [4, 4, 15, 21, 21, 24, 25, 25, 34]),
    ],
)
def test_bins_of_equal_depth_smooth_as_in_the_textbook(by, smooth):
    assert BinSmoother(bins=3, by=by).fit_transform(PRICES).ravel().tolist() == smooth


def test_cuts_by_width_and_at_the_widest_gaps():
    assert find_cuts(PRICES[:, 0], "width", 3).tolist() == [14, 24]
    assert find_cuts(np.array([1, 2, 10, 11, 12, 30.0]), "maxdiff", 3).tolist() == [6, 21]


def test_no_cuts_have_less_variance_than_the_v_optimal_ones(rng):
    values = np.sort(rng.exponential(size=14))

    def variance(cuts):
        return sum(part.var() * len(part) for part in np.split(values, np.searchsorted(values, cuts)))

    least = min(variance(cuts) for cuts in combinations(values[1:], 3))
    assert variance(find_cuts(values, "v-optimal", 4)) == pytest.approx(least)


def test_v_optimal_bins_find_a_small_far_group_among_many_values(rng):
    (cut,) = find_cuts(np.r_[rng.uniform(size=20_000), 1000, 1001], "v-optimal", 2)
    assert 1 < cut < 1000


def test_bands_have_distinct_readable_names():
    assert band_names([0.5, 123456.7]) == ["under 0.5", "0.5 to under 123457", "123457 or more"]
    assert band_names([1.00001, 1.00002])[1] == "1.00001 to under 1.00002"
    with pytest.raises(ValueError, match="3 bins"):
        Discretizer(cuts=[30, 50], names=["young", "old"]).fit(PRICES)
    with pytest.raises(ValueError, match="rising"):
        Discretizer(cuts=[50, 30]).fit(PRICES)


@pytest.mark.parametrize(
    ("method", "twin"), [("zscore", StandardScaler), ("minmax", MinMaxScaler), ("robust", RobustScaler)]
)
def test_scales_equal_scikit_learns(method, twin, rng):
    X, new = rng.exponential(size=(2, 40, 3))
    np.testing.assert_allclose(Rescaler(method).fit(X).transform(new), twin().fit(X).transform(new))


def test_decimal_and_log_scales():
    assert Rescaler("decimal").fit_transform([[100, 0.05], [-3, 0.01]]).tolist()[0] == pytest.approx(
        [0.1, 0.5]
    )
    assert np.diff(Rescaler("log").fit_transform([[-9], [0], [9], [99]]).ravel(), 2) == pytest.approx([0, 0])


def test_components_equal_scikit_learns_and_ica_unmixes(rng):
    sources = rng.uniform(-1, 1, (2000, 2))
    X = sources @ [[1, 2, 0.5], [1, -0.5, 1]] + 100
    np.testing.assert_allclose(Projection(keep=2).fit_transform(X), PCA(2).fit_transform(X), atol=1e-8)
    unmixed = Projection("ica", 3).fit_transform(X)
    assert unmixed.shape == (2000, 2)
    assert abs(np.corrcoef(sources.T, unmixed.T)[:2, 2:]).max(axis=1).min() > 0.99


def test_useless_columns_are_dropped_each_for_its_reason(rng):
    a, b = rng.normal(size=(2, 100))
    X = np.column_stack([a, np.ones(100), np.where(np.arange(100) < 5, b, np.nan), -2 * a, b])
    dropped = {
        why: np.flatnonzero(~ColumnFilter(why).fit(X).support_) for why in ("constant", "empty", "redundant")
    }
    assert {why: list(columns) for why, columns in dropped.items()} == {
        "constant": [1],
        "empty": [2],
        "redundant": [3],
    }


@pytest.mark.parametrize("method", ["tree", "forward", "backward", "stepwise"])
@pytest.mark.parametrize("classes", [False, True])
def test_selection_finds_the_columns_behind_the_target(method, classes, rng):
    X = rng.normal(size=(1500, 5))
    y = X[:, 1] - X[:, 4]
    y = np.where(y > 0, "up", "down") if classes else y
    assert ColumnSelector(method).fit(X, y).get_support(indices=True).tolist() == [1, 4]


def test_stepwise_takes_back_a_column_that_forward_keeps(rng):
    a, b, noise, other = rng.normal(size=(4, 300))
    X, y = np.column_stack([a + b + 0.5 * noise, a, b, other]), a + b
    assert ColumnSelector("forward").fit(X, y).support_.tolist() == [True, True, True, False]
    assert ColumnSelector("stepwise").fit(X, y).support_.tolist() == [False, True, True, False]


def test_samples():
    X, y = np.arange(100.0)[:, None], np.arange(100) // 10
    assert len(set(RowSampler(size=30).fit(X).rows_)) == 30
    assert len(RowSampler(size=500).fit(X).rows_) == 100
    assert len(set(rows := RowSampler(size=1.0, replace=True).fit(X).rows_)) < len(rows) == 100
    assert np.bincount(RowSampler("stratified", 0.2).fit_resample(X, y)[1]).tolist() == [2] * 10
    assert (
        sorted(np.bincount(RowSampler("cluster", 0.3).fit_resample(X, y)[1], minlength=10))
        == [0] * 7 + [10] * 3
    )
    assert len(RowSampler(size=5).fit_transform(X)) == 100


def test_a_row_off_the_shape_of_the_data_is_an_outlier_though_in_range(rng):
    line = np.outer(rng.uniform(size=600), [1, 1, 1]) + rng.normal(0, 0.02, (600, 3))
    kept = OutlierFilter().fit(np.vstack([line, [0.9, 0.1, 0.9]])).rows_
    assert 600 not in kept
    assert len(kept) > 570
