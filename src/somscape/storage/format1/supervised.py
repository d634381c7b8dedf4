"""From format 1: the classes of its package `supervised`."""

import numpy as np

from somscape.storage.format1.tables import scaler
from somscape.storage.nodes import Node, State, Upgrade


def predictor(tag: str) -> Upgrade:
    """There were no class weights, shared networks or smoothed units, and nothing went past the training range."""

    def upgrade(state: State) -> Node:
        if tag.endswith("classifier"):
            state["class_weight"] = None
        if tag.startswith("map-"):
            state["smooth"] = False
        if "classes_" in state:
            state["class_weight_"] = np.ones(len(state["classes_"]))
        if "target_" in state:
            state["trend_"] = np.zeros(len(state["scaler_"].state["center"]))
        if "networks_" in state:
            state["readout_"] = None
        return Node(tag, state)

    return upgrade


UPGRADES: dict[str, Upgrade] = {
    "supervised.BackpropClassifier": predictor("backprop-classifier"),
    "supervised.BackpropRegressor": predictor("backprop-regressor"),
    "supervised.GAMEClassifier": predictor("game-classifier"),
    "supervised.GAMERegressor": predictor("game-regressor"),
    "supervised.GMDHClassifier": predictor("gmdh-classifier"),
    "supervised.GMDHRegressor": predictor("gmdh-regressor"),
    "supervised.GrowingRBFClassifier": predictor("growing-rbf-classifier"),
    "supervised.GrowingRBFRegressor": predictor("growing-rbf-regressor"),
    "supervised.LVQClassifier": predictor("lvq-classifier"),
    "supervised.MapClassifier": predictor("map-classifier"),
    "supervised.MapRegressor": predictor("map-regressor"),
    "supervised.Network": "network",
    "supervised.PerceptronClassifier": predictor("perceptron-classifier"),
    "supervised.PerceptronRegressor": predictor("perceptron-regressor"),
    "supervised.RBFClassifier": predictor("rbf-classifier"),
    "supervised.RBFRegressor": predictor("rbf-regressor"),
    "supervised.Scaler": lambda state: scaler(state["center"], state["scale"], others=state),
}
