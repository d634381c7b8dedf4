"""What must hold for every public estimator, however it is used."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

import somscape

PUBLIC = [getattr(somscape, name) for name in somscape.__all__ if name != "WEBSOM"]
CLASSES = [item for item in PUBLIC if isinstance(item, type) and issubclass(item, BaseEstimator)]
Y = np.repeat([0, 1], 20)
X = np.random.default_rng(0).normal(size=(40, 3)) + 6 * Y[:, None]
DEGENERATE = {
    "more columns than rows": np.tile(X[[0, 1, -1]], (2, 17))[:5],
    "one column": X[:, :1],
    "equal rows": np.ones((10, 3)),
    "a constant column": np.c_[X, np.full(40, 7)],
    "near 1e30": (X * 1e30).astype(np.float32),
    "near 1e-30": X * 1e-30,
}

every_estimator = pytest.mark.parametrize("kind", CLASSES, ids=lambda kind: kind.__name__)


def small(kind):
    cheap = {"n_models": 1, "generations": 1, "max_layers": 2}
    return kind(**{name: value for name, value in cheap.items() if name in kind().get_params()})


def answers(model, rows=X):
    return (model.predict if hasattr(model, "predict") else model.transform)(rows)


def fitted_answers(kind):
    return answers(small(kind).fit(X, Y))


@pytest.fixture(scope="module")
def expected():
    return {kind: fitted_answers(kind) for kind in CLASSES}


@every_estimator
def test_frames_clones_and_pickles_give_the_same_answers(kind, expected):
    for frame in (pd.DataFrame(X, range(40, 0, -1), list("abc")), pl.DataFrame(X, list("abc"))):
        model = pickle.loads(pickle.dumps(clone(small(kind)).fit(frame, Y)))
        np.testing.assert_allclose(answers(model, frame), expected[kind])


@every_estimator
@pytest.mark.filterwarnings("error")
def test_degenerate_rows_give_finite_answers_that_a_file_keeps(kind, tmp_path):
    for name, rows in DEGENERATE.items():
        model = small(kind).fit(rows, np.arange(len(rows)) * 2 // len(rows))
        model.save(tmp_path / "model")
        assert np.isfinite(found := answers(model, rows)).all(), name
        assert np.array_equal(answers(somscape.load(tmp_path / "model"), rows), found), name


@every_estimator
def test_a_failed_fit_leaves_the_earlier_one_whole(kind, expected):
    model, infinite = small(kind), np.c_[X, np.full(40, np.inf)]
    with pytest.raises(ValueError):
        model.fit(infinite, Y)
    with pytest.raises(NotFittedError):
        answers(model)
    with pytest.raises(ValueError):
        model.fit(X, Y).fit(infinite, Y)
    assert np.array_equal(answers(model), expected[kind])


@pytest.mark.parametrize(
    "name", ["GrowingNeuralGas", "GrowingCellStructures", "EvolvingTree", "MultilayerSOM"]
)
def test_rows_whose_squared_distances_underflow_are_refused(name):
    with pytest.raises(ValueError, match="too small to measure"):
        getattr(somscape, name)().fit(X * 1e-170)


def test_an_interrupted_fit_leaves_the_earlier_one_whole(expected):
    def interrupt(_):
        raise KeyboardInterrupt

    som = somscape.SOM().fit(X)
    with pytest.raises(KeyboardInterrupt):
        som.fit(np.tile(X, (9, 2)), callbacks=[interrupt])
    assert np.array_equal(som.predict(X), expected[somscape.SOM])


@every_estimator
def test_a_parameter_of_the_wrong_type_is_a_value_error(kind):
    # Text is a path to the first two, and preparation needs a seed only for some steps.
    spared = {"checkpoint", "settings", *["random_state"] * (kind is somscape.Preparation)}
    for name in kind().get_params(deep=False).keys() - spared:
        with pytest.raises(ValueError):
            small(kind).set_params(**{name: "nonsense"}).fit(X, Y)
            pytest.fail(f"{name} was accepted")


def test_a_network_does_not_answer_with_weights_that_were_fitted_to_another_basis():
    model = somscape.RBFClassifier().fit(X, Y)
    assert np.array_equal(model.set_params(basis="gaussian", n_units=3).predict(X), Y)
    with pytest.raises(NotFittedError):
        model.set_params(basis="multiquadric").predict(X)


def test_fits_on_several_threads_give_the_same_bits(expected):
    kinds = [kind for kind in CLASSES for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        for kind, found in zip(kinds, pool.map(fitted_answers, kinds), strict=True):
            assert np.array_equal(found, expected[kind]), kind


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fits_after_a_fork_give_the_same_bits_or_say_why_not(expected):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for kind in set(CLASSES) - {somscape.Segmenter}:
            assert np.array_equal(pool.apply_async(fitted_answers, [kind]).get(60), expected[kind]), kind
        with pytest.raises(RuntimeError, match="spawn"):
            pool.apply_async(fitted_answers, [somscape.Segmenter]).get(60)
