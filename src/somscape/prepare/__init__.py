"""Preparing data: scikit-learn transformers whose fitted state is plain arrays, and `[prepare]` settings."""

from somscape.prepare.aggregation import Aggregator
from somscape.prepare.bins import BinSmoother, Discretizer, band_names
from somscape.prepare.imputation import Imputer, Regressions, RegressionSmoother
from somscape.prepare.preparation import Preparation
from somscape.prepare.prepared import TablePreparation
from somscape.prepare.rows import TypedRows
from somscape.prepare.sampling import CompleteRows, OutlierFilter, RowSampler
from somscape.prepare.scales import Arcsinh, Projection, Rescaler
from somscape.prepare.selection import ColumnFilter, ColumnSelector
from somscape.prepare.stages import Stage

__all__ = [
    "Aggregator",
    "Arcsinh",
    "BinSmoother",
    "ColumnFilter",
    "ColumnSelector",
    "CompleteRows",
    "Discretizer",
    "Imputer",
    "OutlierFilter",
    "Preparation",
    "Projection",
    "RegressionSmoother",
    "Regressions",
    "Rescaler",
    "RowSampler",
    "Stage",
    "TablePreparation",
    "TypedRows",
    "band_names",
]
