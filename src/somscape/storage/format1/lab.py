"""From format 1: the classes of its package `lab`."""

from somscape.storage.format1.supervised import predictor
from somscape.storage.nodes import Upgrade

UPGRADES: dict[str, Upgrade] = {
    "lab.ClusterClassifier": predictor("cluster-classifier"),
    "lab.LinearClassifier": predictor("linear-classifier"),
    "lab.LinearRegressor": predictor("linear-regressor"),
    "lab.TableModel": "table-model",
    "lab.Target": "target",
}
