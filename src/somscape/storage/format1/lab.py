"""From format 1: the classes of its package `lab`."""

from somscape.storage.nodes import Upgrade

UPGRADES: dict[str, Upgrade] = {
    "lab.ClusterClassifier": "cluster-classifier",
    "lab.LinearClassifier": "linear-classifier",
    "lab.LinearRegressor": "linear-regressor",
    "lab.TableModel": "table-model",
    "lab.Target": "target",
}
