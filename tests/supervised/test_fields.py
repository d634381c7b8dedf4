import numpy as np
import pytest
from sklearn.datasets import load_iris

from somscape import maps
from somscape.supervised import MapClassifier, MapRegressor, output_fields


def chain(units):
    return maps.SOM(units, algorithm="batch", radius=0, start=np.arange(float(units))[:, None])


def test_units_hold_means_and_empty_ones_borrow_from_their_neighbors():
    som = chain(5).fit([[0.0], [0.0], [4.0], [np.nan]])
    fields = output_fields(som, np.array([[1, np.nan], [3, np.nan], [8, 5], [100, 100]]))
    np.testing.assert_allclose(fields, [[2, 5], [2, 5], [5, 5], [8, 5], [8, 5]])


def test_empty_units_and_empty_rows_have_probabilities():
    model = MapClassifier(chain(3), smooth=False, scale=False).fit(
        [[0.0], [0.0], [0.0], [2.0]], ["a", "a", "b", "c"]
    )
    expected = [[2 / 3, 1 / 3, 0], [0.5, 0.25, 0.25], [0, 0, 1], [0.5, 0.25, 0.25]]
    np.testing.assert_allclose(model.predict_proba([[0.0], [1.0], [2.0], [np.nan]]), expected, atol=1e-3)


@pytest.mark.parametrize(
    "name", ["SOM", "GrowingCellStructures", "GrowingNeuralGas", "EvolvingTree", "MultilayerSOM"]
)
def test_any_map_classifies_and_regresses(name):
    X, y = load_iris(return_X_y=True)
    unfitted = getattr(maps, name)()
    assert MapClassifier(unfitted).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.85
    assert MapRegressor(unfitted).fit(X[::2, :3], X[::2, 3]).score(X[1::2, :3], X[1::2, 3]) > 0.8
    assert not hasattr(unfitted, "codebook_")


def test_the_target_takes_no_part_in_training():
    X, y = load_iris(return_X_y=True)
    first, second = (MapClassifier().fit(X, labels).map_.codebook_ for labels in (y, y % 2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("kind", [MapClassifier, MapRegressor])
def test_units_are_smoothed_where_the_target_is_noisy_and_not_where_it_is_exact(kind):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(2400, 2))
    noisy = (rng.random(2400) < X[:, 0]).astype(int)
    smooth, plain = (
        kind(smooth=flag).fit(X[:400], noisy[:400]).score(X[400:], noisy[400:]) for flag in (True, False)
    )
    assert smooth > plain + 0.03
    x = np.repeat(np.arange(4.0), 5)[:, None]
    exact = kind(chain(4), scale=False).fit(x, x[:, 0] % 2)
    assert (exact.predict(x) == x[:, 0] % 2).all()
