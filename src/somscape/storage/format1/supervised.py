"""From format 1: the classes of its package `supervised`."""

from somscape.storage.format1.tables import scaler
from somscape.storage.nodes import Upgrade

UPGRADES: dict[str, Upgrade] = {
    "supervised.BackpropClassifier": "backprop-classifier",
    "supervised.BackpropRegressor": "backprop-regressor",
    "supervised.GAMEClassifier": "game-classifier",
    "supervised.GAMERegressor": "game-regressor",
    "supervised.GMDHClassifier": "gmdh-classifier",
    "supervised.GMDHRegressor": "gmdh-regressor",
    "supervised.GrowingRBFClassifier": "growing-rbf-classifier",
    "supervised.GrowingRBFRegressor": "growing-rbf-regressor",
    "supervised.LVQClassifier": "lvq-classifier",
    "supervised.MapClassifier": "map-classifier",
    "supervised.MapRegressor": "map-regressor",
    "supervised.Network": "network",
    "supervised.PerceptronClassifier": "perceptron-classifier",
    "supervised.PerceptronRegressor": "perceptron-regressor",
    "supervised.RBFClassifier": "rbf-classifier",
    "supervised.RBFRegressor": "rbf-regressor",
    "supervised.Scaler": lambda state: scaler(state["center"], state["scale"], others=state),
}
