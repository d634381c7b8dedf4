"""All the steps of a `[prepare]` part of the settings, as one transformer of mixed tables."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import narwhals as nw
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from somscape.arrays import Array, Seed, unmasked
from somscape.config.settings import check_weights
from somscape.fitting import all_or_nothing
from somscape.notes import Note
from somscape.prepare.base import checked_target
from somscape.prepare.rows import TypedRows, group_codes, new_column
from somscape.prepare.scales import Rescaler
from somscape.prepare.stages import Stage
from somscape.prepare.step_specs import SCALED, STEPS, StepSpec, read_specs
from somscape.storage import Stored
from somscape.tables import Column, Encoding, Table, TableSchema, as_table, choose_roles
from somscape.tables.coders import FOR_PREDICTORS
from somscape.wording import count, some, unknown


class Preparation(Stored, TransformerMixin, BaseEstimator):
    """Turn a mixed table into a matrix by the steps that are asked for, in the order of the parameters.

    A step setting is True for its defaults, the name of a method, a number, a dict of its transformer's parameters
    with perhaps ``columns``, or a list of those. Categories end up one-hot. Values that no step fills stay NaN.

    Parameters
    ----------
    sample : step setting, default=None
        Train on a sample, by `RowSampler`. A number is the size. ``by`` names the column of the strata or clusters.
    drop : step setting, default=None
        Drop useless columns, by `ColumnFilter`.
    missing : step setting, default=None
        Fill missing values, by `Imputer`. A number is the constant. The method "drop" leaves out the training rows
        that have one.
    outliers : step setting, default=None
        Train without outliers, by `OutlierFilter`. A number is their share.
    smooth : step setting, default=None
        Smooth numbers, by `BinSmoother`. The method "regression" is `RegressionSmoother`.
    discretize : step setting, default=None
        Cut numbers into bins, by `Discretizer`.
    select : step setting, default=None
        Keep the columns that predict the target, by `ColumnSelector`.
    scale : step setting, default=None
        Scale numbers, by `Rescaler`. With `scale`, `weights` or `project`, a number that is given no scale becomes a
        z-score.
    weights : dict, default=None
        Some columns' shares in squared distances.
    project : step setting, default=None
        Replace the columns by components, by `Projection`.
    random_state : int, Generator or None, default=0
        Seeds every step that draws.

    Attributes
    ----------
    stages_ : list of Stage
        The fitted steps, each with its columns.
    inputs_, outputs_ : list of Column
        The columns before and after the steps.
    notes_ : list of str
        The rows and columns that were left out.

    Examples
    --------
    >>> X = [[0.0, 7.0], [np.nan, 7.0], [10.0, 7.0]]
    >>> Preparation(drop="constant", missing="mean", scale="minmax").fit_transform(X).ravel()
    array([0. , 0.5, 1. ])
    """

    reading_: TableSchema | None = None
    inputs_: list[Column]
    stages_: list[Stage]
    outputs_: list[Column]
    notes_: list[str]

    def __init__(
        self,
        *,
        sample: Any = None,
        drop: Any = None,
        missing: Any = None,
        outliers: Any = None,
        smooth: Any = None,
        discretize: Any = None,
        select: Any = None,
        scale: Any = None,
        weights: dict[str, float] | None = None,
        project: Any = None,
        random_state: Seed = 0,
    ) -> None:
        self.sample = sample
        self.drop = drop
        self.missing = missing
        self.outliers = outliers
        self.smooth = smooth
        self.discretize = discretize
        self.select = select
        self.scale = scale
        self.weights = weights
        self.project = project
        self.random_state = random_state

    @classmethod
    def of(cls, prepare: Mapping[str, Any], random_state: Seed = 0) -> Self:
        """The preparation for the keys of a `[prepare]` part."""
        for key in prepare.keys() - {*STEPS, "weights"}:
            raise ValueError(f"[prepare]: {unknown('step', key, ['aggregate', *STEPS, 'weights'])}")
        return cls(**prepare, random_state=random_state)

    @property
    def scales(self) -> bool:
        """Whether the matrix has a scale of the user's choosing, which a model should keep."""
        return bool(self.scale or self.weights or self.project)

    @property
    def encoding(self) -> Encoding:
        """How the prepared columns become the matrix."""
        return Encoding.unscaled(self.outputs_, FOR_PREDICTORS, self.weights)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the steps from an array, a data frame or a `Table`, and from its target `y` where they use one."""
        self.fit_resample(X, y)
        return self

    @all_or_nothing
    def fit_resample(self, X: Any, y: Any = None) -> tuple[Array, Array | None]:
        """Fit, and return the matrix and the target of the rows to train on."""
        rows = self._new_rows(X)
        y = None if y is None else checked_target(y)
        if y is not None and y.shape != (len(rows.values),):
            raise ValueError(f"y must have shape ({len(rows.values)},), not {y.shape}.")
        rows = self.fit_rows(replace(rows, target=y))
        return rows.matrix(), rows.target

    def transform(self, X: Any) -> Array:
        """The matrix of every row of `X`, of shape (n_rows, n_features)."""
        check_is_fitted(self)
        if self.reading_ is None:
            return self.transform_rows(self._array_rows(X, reset=False)).matrix()
        return self.transform_rows(TypedRows.of_table(as_table(X, like=self.reading_), self.inputs_)).matrix()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the matrix's columns."""
        check_is_fitted(self)
        return np.array(self.encoding.feature_names, object)

    def table_rows(self, table: Table, names: Sequence[str]) -> TypedRows:
        """The columns `names` of a table, with the groups that a sample needs."""
        groups = {spec.by: group_codes(table, spec.by)[1] for spec in self._specs("sample") if spec.by}
        return replace(TypedRows.of_table(table, list(map(table.column, names))), groups=groups)

    def fit_rows(self, rows: TypedRows, skip: Collection[str] = ()) -> TypedRows:
        """Learn the steps. Return the rows to train on, as they were before the first of the steps in `skip`."""
        self.inputs_ = rows.columns
        self.stages_ = list[Stage]()
        self.notes_ = list[str]()
        rows = self._weighted(rows)
        before = {}
        for key in STEPS:
            before[key] = rows if key in skip else None
            for spec in self._specs(key):
                rows = self._fit_step(spec, rows)
        self.outputs_ = rows.columns
        return next(filter(None, before.values()), rows)

    def transform_rows(self, rows: TypedRows, skip: Collection[str] = ()) -> TypedRows:
        """New rows after every step but those in `skip`."""
        rows = self._weighted(rows)
        for stage in self.stages_:
            rows = rows if stage.key in skip else stage.apply(rows)
        return rows

    def _specs(self, key: str) -> Iterator[StepSpec]:
        yield from read_specs(key, getattr(self, key), self.random_state)
        if key == "scale" and self.scales:
            yield StepSpec(key, Rescaler(), SCALED)

    def _fit_step(self, spec: StepSpec, rows: TypedRows) -> TypedRows:
        scaled = {name for stage in self.stages_ if stage.key == spec.key == "scale" for name in stage.names}
        stage = Stage(spec.key, spec.step, spec.names(rows, self.inputs_, scaled))
        if not stage.names:
            return rows
        try:
            after = stage.fit(rows, spec.target(rows))
        except (ValueError, TypeError) as error:
            raise ValueError(f"[prepare] {spec.key}: {error}") from error
        if not after.columns:
            raise ValueError(f"[prepare] {spec.key} leaves no column.")
        self.stages_.append(stage)
        if len(after.values) != len(rows.values):
            self.notes_.append(
                Note(
                    "rows_dropped",
                    f"{spec.key}: kept {len(after.values):,} of {count(len(rows.values), 'row')}",
                )
            )
        if stage.dropped:
            self.notes_.append(Note("columns_dropped", f"{spec.key}: took out {some(stage.dropped, 8)}"))
        return after

    def _weighted(self, rows: TypedRows) -> TypedRows:
        if not self.weights:
            return rows
        if not isinstance(self.weights, dict):
            raise ValueError("[prepare] weights takes columns with their weights, such as { age = 2 }.")
        check_weights(self.weights)
        names = [column.name for column in self.inputs_]
        for name in self.weights.keys() - set(names):
            raise ValueError(f"[prepare] weights: {unknown('input column', name, names)}")
        return replace(rows, weights=self.weights)

    def _new_rows(self, X: Any) -> TypedRows:
        self.reading_ = None
        if not (isinstance(X, Table) or nw.dependencies.is_into_dataframe(X)):
            return self._array_rows(X, reset=True)
        names = choose_roles(table := as_table(X)).form
        self.reading_ = table.reading.only(names)
        self.n_features_in_ = len(table.names)
        self.feature_names_in_ = np.array(table.names, object)
        return self.table_rows(table, names)

    def _array_rows(self, X: Any, reset: bool) -> TypedRows:
        X = validate_data(self, unmasked(X), reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        names = [f"x{place}" for place in range(X.shape[1])]
        sampled = reset and self.sample is not None
        return (
            self.table_rows(as_table(X), names)
            if sampled
            else TypedRows(X, list(map(new_column, names)), np.arange(len(X)))
        )

    def _check_loaded(self) -> None:
        if hasattr(self, "outputs_"):
            row = TypedRows(np.zeros((1, len(self.inputs_))), self.inputs_, np.arange(1))
            if self.transform_rows(row).encoding().feature_names != self.encoding.feature_names:
                raise ValueError("the steps of preparation do not fit together")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
