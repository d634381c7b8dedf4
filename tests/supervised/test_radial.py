import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.linear_model import Ridge

from somscape.supervised import GrowingRBFClassifier, GrowingRBFRegressor, RBFClassifier, RBFRegressor
from somscape.supervised.prototypes import training_order
from somscape.supervised.ridge import fit_ridge

X, Y = make_moons(400, noise=0.15, random_state=0)


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("basis", ["gaussian", "multiquadric"])
def test_outputs_follow_the_formula(basis, normalize):
    rbf = RBFRegressor(15, basis=basis, normalize=normalize, scale=False).fit(X, X[:, 0] * X[:, 1])
    ratios = (cdist(X, rbf.codebook_) / rbf.widths_) ** 2
    units = np.exp(-ratios) if basis == "gaussian" else np.sqrt(1 + ratios)
    units /= units.sum(axis=1, keepdims=True) if normalize else 1
    plain = rbf.target_.inverse_transform(rbf.weights_[0] + units @ rbf.weights_[1:]).ravel()
    np.testing.assert_allclose(rbf.predict(X), plain.clip(rbf.target_.low, rbf.target_.high), atol=1e-7)
    assert rbf.score(X, X[:, 0] * X[:, 1]) > 0.99


@pytest.mark.parametrize("output", ["ridge", "logistic"])
@pytest.mark.parametrize("centers", ["kmeans", "class", "map", "random"])
def test_every_kind_of_center_separates_the_moons(centers, output):
    rbf = RBFClassifier(14, centers=centers, output=output).fit(X[::2], Y[::2])
    assert rbf.codebook_.shape == (14, 2)
    assert rbf.score(X[1::2], Y[1::2]) > 0.95


def test_coinciding_centers_keep_the_least_width():
    rows = np.repeat([[-3.0], [3.0]], 50, axis=0)
    rbf = RBFRegressor(40, centers="random", least_width=0.2, scale=False).fit(rows, rows.ravel())
    np.testing.assert_allclose(rbf.widths_, 0.6)


def test_ridge_in_blocks_equals_ridge_in_one_piece():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(90, 40)) + 1e5
    targets = design[:, :2] + rng.normal(size=(90, 2))
    fit = fit_ridge(zip(np.split(design, 3), np.split(targets, 3), strict=True), 40)
    plain = Ridge(fit.penalty).fit(design, targets)
    np.testing.assert_allclose(fit.weights, np.vstack([plain.intercept_, plain.coef_.T]), rtol=1e-6)
    assert 5 < fit.penalty < 200


def plain_growing_rbf(rows, targets, start, interval, max_units):
    """As published, with triangles, eps_b 0.1, eps_n 0.01, rate 0.1 and alpha 0.005."""
    w, v, counters = start.copy(), np.zeros((3, targets.shape[1])), np.zeros(3)
    near = [{1, 2}, {0, 2}, {0, 1}]

    def width(j):
        return np.mean([np.linalg.norm(w[j] - w[i]) for i in near[j]])

    for step, (x, y) in enumerate(zip(rows, targets, strict=True), 1):
        squares = ((x - w) ** 2).sum(axis=1)
        D = np.exp(-squares / np.array([width(j) for j in range(len(w))]) ** 2)
        c, o = squares.argmin(), D @ v
        v += 0.1 * np.outer(D, y - o)
        w[list(near[c])] += 0.01 * (x - w[list(near[c])])
        w[c] += 0.1 * (x - w[c])
        counters[c] += ((y - o) ** 2).sum() if len(y) == 1 else o.argmax() != y.argmax()
        counters *= 1 - 0.005
        if step % interval or len(w) == max_units:
            continue
        q, new = counters.argmax(), len(w)
        f = max(near[q], key=lambda j: np.linalg.norm(w[q] - w[j]))
        before = {j: width(j) for j in {q, f} | (near[q] & near[f])}
        w, v, counters = np.vstack([w, (w[q] + w[f]) / 2]), np.vstack([v, 0 * y]), np.append(counters, 0)
        near[q].remove(f)
        near[f].remove(q)
        near.append(set(before))
        for j, old in before.items():
            near[j].add(new)
            share = np.clip(1 - (width(j) / old) ** 2, 0, 1)
            for held in (counters, v):
                held[new] += share * held[j]
                held[j] *= 1 - share
    return w, v, [width(j) for j in range(len(w))]


@pytest.mark.parametrize("classify", [False, True])
def test_growing_rbf_matches_its_twin(classify):
    y = Y if classify else X[:, 0] * X[:, 1]
    rates = {"winner_rate": 0.1, "neighbor_rate": 0.01, "output_rate": 0.1, "decay": 0.005}
    kind = GrowingRBFClassifier if classify else GrowingRBFRegressor
    model = kind(36, epochs=2, interval=20, **rates, refit=False, scale=False).fit(X, y)
    rng = np.random.default_rng(0)
    start, order = X[rng.permutation(400)[:3]], np.concatenate(list(training_order(X, 800, 36, rng)))
    targets = np.eye(2)[y] if classify else model.target_.transform(y[:, None])
    w, v, widths = plain_growing_rbf(X[order], targets[order], start, 20, 36)
    np.testing.assert_allclose(model.codebook_, w, atol=1e-9)
    np.testing.assert_allclose(model.weights_[1:], v, atol=1e-9)
    np.testing.assert_allclose(model.widths_, widths, atol=1e-9)


def test_units_grow_where_the_model_errs():
    rows = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    model = GrowingRBFClassifier(80, refit=False).fit(
        rows, (rows[:, 0] > 0.5) & (np.sin(12 * rows[:, 1]) > 0)
    )
    assert (model.codebook_[:, 0] > 0.3).mean() > 0.6
