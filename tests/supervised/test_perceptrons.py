import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.datasets import load_wine
from sklearn.neural_network import MLPClassifier, MLPRegressor

from somscape.supervised import BackpropClassifier, BackpropRegressor, PerceptronClassifier

X, Y = load_wine(return_X_y=True)


@pytest.mark.parametrize(
    ("hidden", "sizes"), [("2n+1", [27, 3]), ("mean", [8, 3]), ("classes", [3, 3]), (0, [3])]
)
def test_presets_have_the_published_sizes(hidden, sizes):
    assert [layer.shape[1] for layer in PerceptronClassifier(hidden).fit(X, Y).weights_] == sizes


@pytest.mark.parametrize(
    ("model", "y"),
    [(PerceptronClassifier(0), Y), (BackpropClassifier(epochs=9), Y == 1), (BackpropRegressor(epochs=9), Y)],
)
def test_plain_arrays_answer_as_scikit_learn_does(model, y, monkeypatch):
    peer, fitted = MLPClassifier if is_classifier(model) else MLPRegressor, []
    fit = peer.fit
    monkeypatch.setattr(peer, "fit", lambda self, *rows: fitted.append(fit(self, *rows)))
    Z = model.fit(X, y).scaler_.transform(X)
    if is_classifier(model):
        np.testing.assert_allclose(model.predict_proba(X), fitted[0].predict_proba(Z), atol=3e-4)
    else:
        np.testing.assert_allclose(model.predict(X), (fitted[0].predict(Z) * y.std() + y.mean()).clip(0, 2))
