"""From format 1: the classes of its package `prepare`."""

from somscape.storage.nodes import Upgrade

UPGRADES: dict[str, Upgrade] = {
    "prepare.Aggregator": "aggregator",
    "prepare.BinSmoother": "bin-smoother",
    "prepare.ColumnFilter": "column-filter",
    "prepare.ColumnSelector": "column-selector",
    "prepare.CompleteRows": "complete-rows",
    "prepare.Discretizer": "discretizer",
    "prepare.Field": "field",
    "prepare.Imputer": "imputer",
    "prepare.OutlierFilter": "outlier-filter",
    "prepare.Preparation": "preparation",
    "prepare.Projection": "projection",
    "prepare.RegressionSmoother": "regression-smoother",
    "prepare.Regressions": "regressions",
    "prepare.Rescaler": "rescaler",
    "prepare.RowSampler": "row-sampler",
    "prepare.Stage": "stage",
    "prepare.TablePreparation": "table-preparation",
}
