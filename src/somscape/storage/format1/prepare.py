"""From format 1: the classes of its package `prepare`."""

from somscape.storage.format1 import tables
from somscape.storage.nodes import Node, State, Upgrade


def _field(state: State) -> Node:
    """A field becomes a column whose counts choose the same levels for features. Its weight is among the parameters."""
    levels = state["levels"]
    marked = state["marked"]
    column = {
        "name": state["name"],
        "kind": state["kind"],
        "spelling": "label" if levels else "point",
        "label": state["name"],
        "levels": levels,
        "level_labels": levels,
        "counts": [int(code in marked) for code in range(len(levels))],
        "missing": int(marked == [0, 1]),  # Two levels had a feature each only if some cells were missing.
    }
    unknown = dict.fromkeys(["role", "why", "low", "high", "distinct"])
    return tables.column(column | unknown | {"missing_codes": [], "numeric_levels": False, "whole": False})


def _rescaler(state: State) -> Node:
    if "center_" in state:
        state["scaler_"] = tables.scaler(state.pop("center_"), state.pop("spread_"), state["method"] == "log")
    return Node("rescaler", state)


UPGRADES: dict[str, Upgrade] = {
    "prepare.Aggregator": "aggregator",
    "prepare.BinSmoother": "bin-smoother",
    "prepare.ColumnFilter": "column-filter",
    "prepare.ColumnSelector": "column-selector",
    "prepare.CompleteRows": "complete-rows",
    "prepare.Discretizer": "discretizer",
    "prepare.Field": _field,
    "prepare.Imputer": "imputer",
    "prepare.OutlierFilter": "outlier-filter",
    "prepare.Preparation": "preparation",
    "prepare.Projection": "projection",
    "prepare.RegressionSmoother": "regression-smoother",
    "prepare.Regressions": "regressions",
    "prepare.Rescaler": _rescaler,
    "prepare.RowSampler": "row-sampler",
    "prepare.Stage": "stage",
    "prepare.TablePreparation": "table-preparation",
}
