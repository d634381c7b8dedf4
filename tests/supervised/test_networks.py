"""GMDH, GAME and their neurons."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from sklearn.datasets import load_iris, make_friedman1

import somscape
from somscape import load
from somscape.kernels.neurons import fire, fit_neurons
from somscape.kernels.pairs import judge_pairs
from somscape.supervised import GAMEClassifier, GAMERegressor, GMDHClassifier, GMDHRegressor
from somscape.supervised.evolution import Evolution
from somscape.supervised.network import KINDS, Layer, grow, n_weights

X, Y = make_friedman1(400, n_features=8, noise=0.5, random_state=0)


def plain_neuron(kind, a, b, w):
    linear = w[0] + w[1] * a + w[2] * b

    def bend(t):
        return w[t] * np.tanh(w[t + 1] + w[t + 2] * a + w[t + 3] * b)

    return {
        "linear": lambda: linear,
        "polynomial": lambda: linear + w[3] * a * a + w[4] * a * b + w[5] * b * b,
        "sigmoid": lambda: w[0] + bend(1),
        "gaussian": lambda: w[0] + w[1] * np.exp(-((w[2] * a + w[3]) ** 2) - (w[4] * b + w[5]) ** 2),
        "perceptron": lambda: linear + bend(3) + bend(7),
    }[kind]()


def run(formulas, x):
    names = {"x": x, "clip": np.clip, "tanh": np.tanh, "exp": np.exp}
    exec(formulas, names)
    return names


@pytest.mark.parametrize("kind", KINDS)
def test_a_neuron_responds_as_written_and_reaches_the_least_squares_fit(kind):
    rng = np.random.default_rng(0)
    signals, size = rng.normal(size=(3, 700)), n_weights(KINDS.index(kind), 2)
    b, _, a = signals
    truth = rng.normal(size=size)
    y = plain_neuron(kind, a, b, truth) + rng.normal(0, 0.05, 700)
    weights, out = (truth + rng.normal(0, 0.1, size))[None], np.empty((1, 700))
    best = least_squares(lambda w: np.r_[plain_neuron(kind, a, b, w) - y, 0.5 * w[1:]], weights[0]).x
    neuron = np.array([KINDS.index(kind)]), np.array([[2, 0, -1]]), weights
    fit_neurons(signals, y, *neuron, 0.25, 60)
    fire(signals, *neuron, -np.inf, np.inf, out)
    np.testing.assert_allclose(out[0], plain_neuron(kind, a, b, weights[0]), atol=1e-7)
    np.testing.assert_allclose(out[0], plain_neuron(kind, a, b, best), atol=5e-3)


def test_pairs_are_fitted_on_one_part_and_judged_on_the_other():
    signals, pairs, weights = X.T.copy(), np.array([[0, 1], [4, 2], [3, 3]]), np.empty((3, 6))
    judge_pairs(signals, Y, 250, pairs, 0.1, weights, errors := np.zeros(3))
    for (a, b), w, error in zip(signals[pairs], weights, errors, strict=True):
        terms = np.column_stack([a**0, a, b, a * a, a * b, b * b])
        plain = np.linalg.solve(
            terms[:250].T @ terms[:250] + np.diag([0] + [0.1] * 5), terms[:250].T @ Y[:250]
        )
        np.testing.assert_allclose(w, plain, rtol=1e-8)
        assert error == pytest.approx(((terms @ plain - Y)[250:] ** 2).sum())


@pytest.mark.parametrize(("patience", "depth"), [(2, 2), (3, 5)])
def test_growth_gets_by_a_local_minimum_and_goes_back_to_the_best(patience, depth):
    layers = (Layer(None, None, None, error) for error in [9, 5, 6, 7, 3, 4, 4, 4, 1])
    assert len(grow(layers, 30, patience)) == depth


@pytest.mark.parametrize("folds", [1, 3])
def test_gmdh_recovers_a_quadratic_in_a_wide_table(folds):
    wide = np.random.default_rng(0).uniform(1, 5, size=(300, 150))
    y = 3 + 2 * wide[:, 140] * wide[:, 7] - wide[:, 140] ** 2
    model = GMDHRegressor(folds=folds).fit(wide, y)
    assert model.networks_[0][0].columns.tolist() == [7, 140]
    np.testing.assert_allclose(model.predict(wide), y, atol=1e-3)


def test_only_break_through_lets_a_neuron_mix_layers():
    def mixes(model):
        inputs = model.fit(X, Y).networks_[0][0].inputs
        return ((inputs >= 8).any(axis=1) & ((inputs >= 0) & (inputs < 8)).any(axis=1)).any()

    assert mixes(GMDHRegressor())
    assert not mixes(GMDHRegressor(break_through=False))


@pytest.mark.parametrize("model", [GMDHRegressor(), GAMERegressor(4)], ids=repr)
def test_every_neuron_feeds_the_output_and_the_inputs_are_ranked(model):
    for network in model.fit(X, Y).networks_[0]:
        assert set(range(8, 8 + len(network.kinds) - 1)) <= set(network.inputs.ravel())
    assert set(model.feature_importances_.argsort()[-5:]) == {0, 1, 2, 3, 4}


@pytest.mark.parametrize("model", [GMDHRegressor(), *(GAMERegressor(2, kinds=[k]) for k in KINDS)], ids=repr)
def test_formulas_compute_the_prediction(model):
    table = pd.DataFrame(X * 10 - 7, columns=["it's", "a + -b", "x]", "věk", "z0", "n1", "(- c", "y"])
    new = table * 1.5
    np.testing.assert_allclose(run(model.fit(table, Y).formulas(12), new)["y"], model.predict(new), atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", [GMDHClassifier(), GAMEClassifier(2)], ids=repr)
def test_formulas_compute_the_shares(model, n_classes):
    rows, y = load_iris(return_X_y=True)
    shares = run(model.fit(rows, np.minimum(y, n_classes - 1)).formulas(12), rows.T)["share"]
    shares = np.column_stack([shares[label] for label in range(n_classes)])
    np.testing.assert_allclose(
        shares / shares.sum(axis=1, keepdims=True), model.predict_proba(rows), atol=1e-3
    )


def test_a_neuron_has_at_most_as_many_inputs_as_its_layers_number():
    evolution = Evolution(X.T.copy(), Y / Y.std(), np.arange(5), 18, np.random.default_rng(0))
    most = [(evolution.next_layer(3, 12, 3).inputs >= 0).sum(axis=1).max() for _ in range(6)]
    assert (np.array(most) <= np.arange(1, 7)).all() and max(most) > 2


def test_evolution_beats_its_first_generation():
    def error(generations, seed):
        evolution = Evolution(X.T.copy(), Y / Y.std(), np.arange(5), 12, np.random.default_rng(seed))
        return [evolution.next_layer(3, 8, generations) for _ in range(4)][-1].error

    assert sum(error(8, seed) for seed in range(5)) < 0.9 * sum(error(0, seed) for seed in range(5))


def test_the_spread_is_wide_where_no_rows_were():
    rng = np.random.default_rng(0)
    rows = rng.uniform(-1, 1, (300, 1)) + rng.normal(0, 0.05, (300, 2))
    game = GAMERegressor().fit(rows, np.sin(3 * rows[:, 0]) * rows[:, 1] + rng.normal(0, 0.05, 300))
    assert game.spread([[-0.8, 0.8], [0.8, -0.8]]).min() > 3 * np.median(game.spread(rows))


def test_threads_do_not_change_the_model():
    one, two = (GAMERegressor(4, n_jobs=n_jobs).fit(X, Y).predict(X) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_a_rare_class_survives_sampling():
    rows = np.random.default_rng(0).normal(size=(5000, 2))
    rows[:5, 0] = 8
    model = GMDHClassifier(max_rows=200).fit(rows, np.arange(5000) < 5)
    assert model.predict(rows[:10]).tolist() == [True] * 5 + [False] * 5


@pytest.mark.parametrize(
    "harm",
    [
        lambda net: replace(net, inputs=net.inputs + 1000),
        lambda net: replace(net, inputs=net.inputs[::-1].copy()),
        lambda net: replace(net, weights=net.weights[:, :3].copy()),
        lambda net: replace(net, kinds=net.kinds + 9),
        lambda net: replace(net, n_features=9),
    ],
)
def test_a_damaged_network_is_refused(harm, tmp_path):
    model = GMDHRegressor().fit(X, Y)
    model.networks_ = [[harm(model.networks_[0][0])]]
    model.save(tmp_path / "model.somscape")
    with pytest.raises(ValueError, match="damaged"):
        somscape.load(tmp_path / "model.somscape")


@pytest.mark.parametrize("model", [GMDHClassifier(class_weight={0: 3}), GAMEClassifier(6)], ids=repr)
def test_many_classes_share_their_networks(model, tmp_path):
    rows = np.random.default_rng(0).uniform(-1, 1, (1500, 4))
    y = (np.hypot(rows[:, 0], rows[:, 1]) * 4).astype(int).clip(0, 4) * 5 + (2.5 * (rows[:, 2] + 1)).astype(
        int
    )
    model.fit(rows[:1000], y[:1000]).save(tmp_path / "model")
    new = rows[1000:]
    probabilities = load(tmp_path / "model").predict_proba(new)
    accuracy = model.score(new, y[1000:])
    assert len(model.networks_) == 1 and accuracy > 0.7  # A linear model gets a quarter right.
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)
    shares = np.column_stack(list(run(model.formulas(12), new.T)["share"].values()))
    np.testing.assert_allclose(shares / shares.sum(axis=1, keepdims=True), probabilities, atol=5e-3)


@pytest.mark.parametrize("model", [GMDHRegressor(max_layers=4), GAMERegressor(4)], ids=repr)
def test_the_few_columns_that_matter_are_found_among_thousands(model):
    wide = np.random.default_rng(0).normal(size=(300, 3000))
    y = wide[:, 2999] + wide[:, 1500] ** 2
    assert model.fit(wide[:200], y[:200]).score(wide[200:], y[200:]) > 0.8
