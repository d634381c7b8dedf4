"""From format 1: the classes of its package `lab`."""

import numpy as np

from somscape.storage.format1.supervised import predictor
from somscape.storage.nodes import Node, State, Upgrade


def _table_model(state: State) -> Node:
    """No typical values were kept, so a row is explained against one whose values are all missing."""
    n_inputs = len(state["preparation"].state["inputs_"])
    return Node("table-model", state | {"background": np.full((1, n_inputs), np.nan)})


UPGRADES: dict[str, Upgrade] = {
    "lab.ClusterClassifier": predictor("cluster-classifier"),
    "lab.LinearClassifier": predictor("linear-classifier"),
    "lab.LinearRegressor": predictor("linear-regressor"),
    "lab.TableModel": _table_model,
    "lab.Target": "target",
}
