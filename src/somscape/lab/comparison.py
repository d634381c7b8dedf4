"""The results of a comparison, and the tables that sum them up."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

import somscape
from somscape.arrays import Array
from somscape.lab.folds import scores
from somscape.lab.problem import Problem, Target
from somscape.lab.trials import Outcome
from somscape.maps.parameters import check_choice

RUN_COLUMNS = {
    "model": pl.String,
    "split": pl.Int64,
    "noise": pl.Float64,
    "damage": pl.Float64,
    "subgroup": pl.String,
    "alone": pl.Boolean,
    "rows": pl.Int64,
    "score": pl.Float64,
    "second": pl.Float64,
    "seconds": pl.Float64,
    "error": pl.String,
}
PERTURBATIONS = ("noise", "damage")
SHOWN_PREDICTIONS = 1000
CLEAN = (pl.col("noise") == 0) & (pl.col("damage") == 0)
WHOLE = pl.col("subgroup").is_null()
SCORE = pl.col("score")


@dataclass(repr=False)
class Comparison:
    """What `compare` found. A score is the accuracy for classes, and the root mean squared error for a number.

    Attributes
    ----------
    title, protocol : str
        The table, and how it was split.
    target : Target
    n_rows : int
    inputs, notes : list of str
    by : str or None
        The column of the subgroups.
    runs : polars.DataFrame
        A row for each test: `model`, `split`, `noise`, `damage`, `subgroup`, whether the model was trained on the
        subgroup `alone`, the number of test `rows`, `score`, `second` (balanced accuracy, or mean absolute error),
        `seconds` of training on one core, and the `error` if it failed.
    confusions : dict
        For classes, each model's counts of shape (n_classes, n_classes), true by predicted, over all splits.
    predictions : dict
        For a number, up to 1,000 of each model's pairs of true and predicted value, of shape (n, 2).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from somscape.lab import compare
    >>> compare(*load_iris(return_X_y=True), "lvq").summary()["model"][-1]
    'baseline'
    """

    title: str
    protocol: str
    target: Target
    n_rows: int
    inputs: list[str]
    notes: list[str]
    by: str | None
    runs: pl.DataFrame
    confusions: dict[str, Array]
    predictions: dict[str, Array]

    def summary(self) -> pl.DataFrame:
        """Each model's `mean`, `deviation`, `best` and `second` score, median `seconds` and `splits`, best first.

        A model that failed on some splits comes after the others, for its mean is of the easier ones.
        """
        higher = bool(self.target.classes)
        summary = self.runs.filter(CLEAN & WHOLE).group_by("model", maintain_order=True)
        return summary.agg(
            mean=SCORE.mean(),
            deviation=SCORE.std(),
            best=SCORE.max() if higher else SCORE.min(),
            second=pl.col("second").mean(),
            seconds=pl.col("seconds").median(),
            splits=SCORE.count(),
        ).sort("splits", "mean", descending=[True, higher], nulls_last=True, maintain_order=True)

    def curve(self, perturbation: str) -> pl.DataFrame:
        """Each model's `mean` and `deviation` at each `level` of a perturbation: "noise" or "damage"."""
        check_choice("perturbation", perturbation, PERTURBATIONS)
        other = "damage" if perturbation == "noise" else "noise"
        runs = self.runs.filter(WHOLE & (pl.col(other) == 0)).drop_nulls("score")
        perturbed = runs.filter(pl.col(perturbation).max().over("model") > 0)
        levels = perturbed.group_by("model", level=perturbation, maintain_order=True)
        return levels.agg(mean=SCORE.mean(), deviation=SCORE.std()).sort("level", maintain_order=True)

    def subgroups(self) -> pl.DataFrame:
        """Each model's score in each `subgroup`, when trained on all rows (`shared`) and on its own (`alone`)."""
        power = 1 if self.target.classes else 2

        def pooled(alone: bool) -> pl.Expr:
            rows = pl.col("rows") * ((pl.col("alone") == alone) & SCORE.is_not_null())
            return (((SCORE**power * rows).sum() / rows.sum()) ** (1 / power)).fill_nan(None)

        runs = self.runs.filter(~WHOLE).group_by("subgroup", "model", maintain_order=True)
        return runs.agg(shared=pooled(False), alone=pooled(True))

    def failures(self) -> pl.DataFrame:
        """Each `model` and `error`, with the number of `fits` that it ended."""
        return (
            self.runs.drop_nulls("error").group_by("model", "error", maintain_order=True).agg(fits=pl.len())
        )

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write one offline page with box plots, confusion matrices and curves."""
        somscape.reports.write_page(somscape.reports.comparison_page(self), path)

    def __repr__(self) -> str:
        return f"{self.target.measures[0]} of {self.target.name}, by {self.protocol}\n{self.summary()}"

    def _repr_html_(self) -> str:
        return somscape.reports.notebook_view(
            lambda: somscape.reports.comparison_page(self), repr(self).splitlines()
        )


class Scorebook:
    """Scores outcomes as they arrive, so that predictions need not be kept."""

    def __init__(self, problem: Problem, by: str | None) -> None:
        self.problem = problem
        self.by = by
        self.subgroups: Array | None
        self.subgroup_names, self.subgroups = problem.groups(by) if by else ([], None)
        self.runs: list[dict[str, Any]] = []
        self.confusions: dict[str, Array] = {}
        self.predictions: dict[str, Array] = {}

    def add(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            places = np.searchsorted(self.problem.rows.numbers, outcome.rows)
            truth = np.asarray(self.problem.rows.target)[places]
            subgroup = outcome.trial.subgroup
            self._add_run(outcome, truth, outcome.predicted, subgroup)
            if outcome.error or outcome.damage or outcome.trial.noise or subgroup is not None:
                continue
            self._keep(outcome.model, truth, outcome.predicted)
            if self.subgroups is not None:
                for subgroup in np.unique(groups := self.subgroups[places]):
                    self._add_run(
                        outcome, truth[groups == subgroup], outcome.predicted[groups == subgroup], subgroup
                    )

    def comparison(self, protocol: str) -> Comparison:
        problem = self.problem
        runs = pl.DataFrame(self.runs, RUN_COLUMNS).fill_nan(None)
        facts = problem.target, len(problem.rows.values), problem.rows.names, problem.notes, self.by
        return Comparison(problem.table.title, protocol, *facts, runs, self.confusions, self.predictions)

    def _add_run(self, outcome: Outcome, truth: Array, predicted: Array, subgroup: int | None) -> None:
        trial = outcome.trial
        score = (None, None) if outcome.error else scores(truth, predicted)
        where = (
            (None, False) if subgroup is None else (self.subgroup_names[subgroup], trial.subgroup is not None)
        )
        cells = (
            outcome.model,
            trial.split,
            trial.noise,
            outcome.damage,
            *where,
            len(truth),
            *score,
            outcome.seconds,
        )
        self.runs.append(dict(zip(RUN_COLUMNS, (*cells, outcome.error or None), strict=True)))

    def _keep(self, model: str, truth: Array, predicted: Array) -> None:
        if size := len(self.problem.target.classes):
            np.add.at(
                self.confusions.setdefault(model, np.zeros((size, size), np.int64)), (truth, predicted), 1
            )
            return
        pairs = np.vstack(
            [self.predictions.get(model, np.empty((0, 2))), np.column_stack([truth, predicted])]
        )
        if len(self.predictions.get(model, ())) < SHOWN_PREDICTIONS:
            spread = np.linspace(0, len(pairs) - 1, min(len(pairs), SHOWN_PREDICTIONS)).astype(np.intp)
            self.predictions[model] = pairs[spread]
