"""The lab: train a model of a table, compare models fairly, and search for settings."""

from somscape.lab.clusters import ClusterClassifier
from somscape.lab.comparing import compare
from somscape.lab.comparison import Comparison, Verdict
from somscape.lab.drivers import Drivers
from somscape.lab.linear import LinearClassifier, LinearRegressor
from somscape.lab.perturbations import damaged
from somscape.lab.problem import Target
from somscape.lab.search import MapSearch, search_map
from somscape.lab.table_model import Predicted, TableModel
from somscape.lab.training import train

__all__ = [
    "ClusterClassifier",
    "Comparison",
    "Drivers",
    "LinearClassifier",
    "LinearRegressor",
    "MapSearch",
    "Predicted",
    "TableModel",
    "Target",
    "Verdict",
    "compare",
    "damaged",
    "search_map",
    "train",
]
