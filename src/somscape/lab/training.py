"""`train`: one model of a mixed table, with its cross-validated quality, ready to save and apply."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from somscape.arrays import Array, Seed
from somscape.lab.catalog import make_models
from somscape.lab.comparing import Experiment
from somscape.lab.comparison import Comparison
from somscape.lab.folds import Fold, scores
from somscape.lab.problem import Problem, Target
from somscape.lab.search import Candidate, CandidateSearch
from somscape.lab.splits import Splitting
from somscape.prepare import Aggregator, Preparation, TypedRows
from somscape.prepare.base import whole_seed
from somscape.prepare.prepared import open_aggregated
from somscape.storage import Stored, check_indices
from somscape.tables import Column, Settings, Table, TableSchema, as_table
from somscape.wording import count


@dataclass(repr=False)
class Predicted:
    """New rows with a `TableModel`'s predictions.

    Attributes
    ----------
    table : Table
    target : Target
    answers : polars.DataFrame
        The columns that ``somscape apply`` adds.
    values : ndarray of shape (rows,)
        Each predicted value, or the place of the class in ``target.classes``; NaN for a row with no values.
    n_known : int
        The number of rows that have the target too.
    scores : sequence of float
        The target's `measures` on those rows.
    """

    table: Table
    target: Target
    answers: pl.DataFrame
    values: Array
    n_known: int
    scores: Sequence[float]

    def columns(self, rows: slice) -> dict[str, pl.Series]:
        """The columns that are added to some rows when they are written."""
        return self.answers[rows].to_dict()


@dataclass(repr=False)
class TableModel(Stored):
    """A model that takes tables as they are saved. `train` makes one.

    Attributes
    ----------
    name : str
    model : estimator
        Fitted on the columns `features`, and on the places of the classes in ``target.classes``.
    target : Target
    preparation : Preparation
    aggregator : Aggregator or None
    reading : TableSchema
    quality : list of dict
        The rows of ``comparison.summary()``.
    trials : list of dict
        What a search tried on all the rows: each `step`, `choice` and `score`, and whether it was `kept`.
    comparison : Comparison or None
        The cross-validation in full. A model file leaves it out.

    Examples
    --------
    >>> frame = pl.DataFrame({"size": [1.5, 2, 1, 2.5, 1.2, 8, 9, 7.5, 9.5, 8.2], "kind": list("aaaaabbbbb")})
    >>> train(frame, "kind", "lvq").predict(pl.DataFrame({"size": [1.1, 8.8]})).tolist()
    ['a', 'b']
    """

    name: str
    model: Any
    target: Target
    preparation: Preparation
    aggregator: Aggregator | None
    reading: TableSchema
    quality: list[dict[str, Any]]
    trials: list[dict[str, Any]] = field(default_factory=list)
    comparison: Comparison | None = None

    _unsaved = ("comparison",)

    @property
    def features(self) -> list[str]:
        """The names of the columns that `model` takes."""
        return list(self.preparation.get_feature_names_out())

    @property
    def classes_(self) -> Array:
        """The classes, in the order of `predict_proba`."""
        return np.array(self.target.classes).astype(np.int64 if self.target.numeric else object)

    def predict(self, X: Any) -> Array:
        """Each row's class or value, of shape (n_rows,). `X` is an array, a data frame or a path."""
        predicted = self._by_spans(self.model.predict, self._table(X))
        return np.asarray(self.classes_[predicted] if self.target.classes else predicted)

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each of `classes_`, of shape (n_rows, n_classes)."""
        if not self.target.classes:
            raise ValueError(f"{self.target.name} is a number, so it has no probabilities.")
        return self._by_spans(self._probabilities, self._table(X))

    def importances(self) -> dict[str, float]:
        """Each prepared column's share in the model, largest first; empty unless the model ranks its inputs."""
        if (shares := getattr(self.model, "feature_importances_", None)) is None:
            return {}
        encoding = self.preparation.encoding
        sums = np.add.reduceat(shares, [span.start for span in encoding.spans.values()])
        return {encoding.names[place]: float(sums[place]) for place in np.argsort(-sums) if sums[place] > 0}

    def formulas(self) -> str:
        """A GMDH or GAME model as formulas of the prepared columns; empty for any other."""
        if not hasattr(named := copy(self.model), "formulas"):
            return ""
        named.feature_names_in_ = np.array(self.features, object)
        if self.target.classes:
            named.classes_ = self.classes_[named.classes_]
        return str(named.formulas())

    def apply(self, X: Any, settings: Settings | None = None) -> Predicted:
        """Predict for the rows `X`, and score the predictions where those rows have the target too."""
        table = self._table(X, settings)
        parts = [self._answers(TypedRows.of_table(table, self._inputs, span)) for span in table.spans()]
        answers = pl.concat(pl.DataFrame(columns) for columns, _ in parts)
        values = np.concatenate([values for _, values in parts])
        return Predicted(table, self.target, answers, values, *self._checked(table, values))

    def _check_loaded(self) -> None:
        if self.model.n_features_in_ != len(self.features):
            raise ValueError("the model does not fit its preparation")
        if self.target.classes:
            check_indices("classes_", self.model.classes_, (None,), len(self.target.classes))

    def __repr__(self) -> str:
        return f"<TableModel: {self.target.name} by {self.name}, from {count(len(self._inputs), 'column')}>"

    @property
    def _inputs(self) -> list[Column]:
        return self.preparation.inputs_

    def _table(self, X: Any, settings: Settings | None = None) -> Table:
        return open_aggregated(self.aggregator, X, settings, self.reading)

    def _by_spans(self, answer: Callable[[Array], Array], table: Table) -> Array:
        spans = (TypedRows.of_table(table, self._inputs, span) for span in table.spans())
        return np.concatenate([answer(self.preparation.transform_rows(rows).matrix()) for rows in spans])

    def _probabilities(self, X: Array) -> Array:
        """A class that no training row had gets 0."""
        probabilities = np.zeros((len(X), len(self.target.classes)))
        probabilities[:, self.model.classes_] = self.model.predict_proba(X)
        return probabilities

    def _checked(self, table: Table, predicted: Array) -> tuple[int, Sequence[float]]:
        """The number of new rows that have the target too, and the scores on those."""
        target = self.target
        if target.column is None or target.name not in table.source.names:
            return 0, ()
        try:
            truth = target.truth(as_table(table, like=replace(self.reading, columns=[target.column])))
        except ValueError:  # The column holds placeholders, which must not cost the user the predictions.
            return 0, ()
        if not (known := ~np.isnan(truth + predicted)).any():
            return 0, ()
        kind = np.intp if target.classes else np.float64
        return int(known.sum()), scores(truth[known].astype(kind), predicted[known].astype(kind))

    def _answers(self, rows: TypedRows) -> tuple[dict[str, pl.Series], Array]:
        """The columns to add, and the values or class numbers. A row with no values gets none."""
        X = self.preparation.transform_rows(rows).matrix()
        name = f"predicted_{self.target.name}"
        if self.target.classes:
            probabilities = self._probabilities(X)
            predicted = probabilities.argmax(axis=1)
            likeliest = pl.Series(self.target.classes).gather(predicted)
            answers = {name: likeliest, "probability": pl.Series(probabilities.max(axis=1).round(4))}
        else:
            predicted = self.model.predict(X)
            answers = {name: pl.Series(predicted).round_sig_figs(8)}
            if hasattr(self.model, "spread"):
                answers["spread"] = pl.Series(self.model.spread(X)).round_sig_figs(4)
        empty = np.isnan(rows.values).all(axis=1)
        columns = {name: series.scatter(np.flatnonzero(empty), None) for name, series in answers.items()}
        return columns, np.where(empty, np.nan, predicted)


def train(
    X: Any,
    target: Any,
    model: Any = "game",
    *,
    folds: int = 5,
    in_order: bool = False,
    together: str | None = None,
    bands: Sequence[float] | None = None,
    prepare: dict[str, Any] | None = None,
    search: bool = False,
    settings: Settings | None = None,
    n_jobs: int | None = -1,
    random_state: Seed = 0,
    progress: Callable[[float], object] | None = None,
) -> TableModel:
    """Cross-validate one model of a mixed table, and then fit it on all the rows.

    Parameters
    ----------
    X : array of shape (n_rows, n_columns), data frame, path, list of paths, or Table
        The table.
    target : str, or array of shape (n_rows,)
        A column's name, or values. Rows that lack one are left out.
    model : str, map or estimator, default="game"
        One of `compare`'s models. Only somscape's own can be saved.
    folds : int, default=5
        The folds of the cross-validation.
    in_order : bool, default=False
        Make the folds of consecutive rows, for a series whose neighbors are alike.
    together : str, default=None
        A column whose equal rows stay on one side of each split.
    bands : sequence of float, default=None
        Cuts that turn a numeric target into classes.
    prepare : dict, default=None
        The parameters of `Preparation`, and perhaps ``aggregate``.
    search : bool, default=False
        Choose the steps of preparation, and a map's size and radius. Each fold does its own search, so the quality is
        that on rows which the search did not see.
    settings : Settings, default=None
        How the table is read, and which columns are inputs.
    n_jobs : int or None, default=-1
        Processes; -1 is every core. The results do not depend on it.
    random_state : int, Generator or None, default=0
        Seeds the folds and the model.
    progress : callable, default=None
        Is told the share of the work that is done.

    Returns
    -------
    TableModel

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> train(X, y, "rbf", bands=[100, 200]).classes_.tolist()
    ['under 100', '100 to under 200', '200 or more']
    """
    splitting = Splitting(folds, None, None, in_order, together)
    seed = whole_seed(random_state)
    problem = Problem.of(X, target, settings, prepare, bands, [together] if together else [])
    models = make_models([model], bool(problem.target.classes))
    name = next(iter(models))
    rows = problem.rows
    candidate = Candidate(models[name], problem.prepare)
    searching = CandidateSearch(rows, seed)
    if search:
        candidate = searching.improve(candidate)
    final = Fold(rows, rows, candidate.prepare, seed)
    fitted = final.fit(candidate.model, n_jobs)
    comparison = Experiment(problem, splitting, models, [name] if search else [], seed=seed).run(
        n_jobs, progress=progress
    )
    comparison = replace(comparison, notes=comparison.notes + final.preparation.notes_)
    reading = problem.table.reading.only(rows.names)
    quality = comparison.summary().to_dicts()
    parts = (
        problem.target,
        final.preparation,
        problem.aggregator,
        reading,
        quality,
        searching.trials,
        comparison,
    )
    return TableModel(name, fitted, *parts)
