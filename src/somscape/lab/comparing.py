"""`compare`: any models on the same splits of the same rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from somscape.arrays import Seed
from somscape.lab.catalog import BASELINES, make_models, with_class_weights
from somscape.lab.comparison import Comparison
from somscape.lab.problem import Problem
from somscape.lab.scorebook import Scorebook
from somscape.lab.splits import Splitting
from somscape.lab.trials import Study, Trial, run_trials
from somscape.notes import warn
from somscape.prepare.base import whole_seed
from somscape.supervised.base import ClassWeight
from somscape.tables import Settings

MAX_SUBGROUPS = 20
SEARCHED = "{} + search"


def compare(
    X: Any,
    target: Any,
    models: Any = None,
    *,
    folds: int | None = None,
    repeats: int | None = None,
    test_size: float | None = None,
    in_order: bool = False,
    together: str | None = None,
    labels: bool = True,
    bands: Sequence[float] | None = None,
    class_weight: ClassWeight = None,
    positive: object = None,
    prepare: dict[str, Any] | None = None,
    search: bool = False,
    by: str | None = None,
    noise: Sequence[float] = (),
    damage: Sequence[float] = (),
    settings: Settings | None = None,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    random_state: Seed = 0,
    progress: Callable[[float], object] | None = None,
) -> Comparison:
    """Test models on the same splits, beside a linear model and one that always gives the same answer.

    Parameters
    ----------
    X : array of shape (n_rows, n_columns), data frame, path, list of paths, or Table
        The table.
    target : str, or array of shape (n_rows,)
        A column's name, or values. Rows that lack one are left out.
    models : str, list or dict, default=None
        Names such as ``"lvq"`` or ``"som(shape=(9, 9))"``, unfitted maps, or any scikit-learn estimators. A dict
        gives them names. None takes one of each family. Each split sets every `random_state`.
    folds : int, default=None
        The folds of the cross-validation; 5 unless random splits are asked for.
    repeats : int, default=None
        Alone, this many random splits. With `folds`, it repeats the cross-validation.
    test_size : float, default=None
        The share of the rows that a random split holds out; 0.3 if only `repeats` is given.
    in_order : bool, default=False
        Make the folds of consecutive rows, for a series whose neighbors are alike.
    together : str, default=None
        A column, such as a patient's number, whose equal rows stay on one side of each split.
    labels : bool, default=True
        If False, maps are clustered without the classes, as in DyKoM; see `ClusterClassifier`.
    bands : sequence of float, default=None
        Cuts that turn a numeric target into classes.
    class_weight : "balanced" or dict, default=None
        How much a row of each class counts, in every model that has this parameter and was not given its own.
    positive : str, default=None
        The class whose lift is reported. None means the rarest.
    prepare : dict, default=None
        The parameters of `Preparation`, which is fitted on each training part, and perhaps ``aggregate``.
    search : bool, default=False
        Also test each model after a search, within each training part, for the best steps of preparation and a map's
        size and radius.
    by : str, default=None
        A column of at most 20 subgroups to score apart, and to train on apart.
    noise : sequence of float, default=()
        Levels of noise to test under, each a deviation as a share of the value.
    damage : sequence of float, default=()
        Shares of a trained model's units to make random.
    settings : Settings, default=None
        How the table is read, and which columns are inputs.
    n_jobs : int or None, default=-1
        Processes; -1 is every core. The results do not depend on it.
    scheduler : str, default=None
        The address of a Dask scheduler whose workers do the fits.
    random_state : int, Generator or None, default=0
        Seeds the splits and the models.
    progress : callable, default=None
        Is told the share of the work that is done.

    Returns
    -------
    Comparison
        A model's failure is among its results, and is not raised.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> result = compare(*load_iris(return_X_y=True), ["lvq", "som"], damage=[0.5])
    >>> result.curve("damage").shape
    (4, 4)
    """
    splitting = Splitting(folds, repeats, test_size, in_order, together)
    problem = Problem.of(X, target, settings, prepare, bands, [together] if together else [])
    named = make_models(models, bool(problem.target.classes), labels)
    named = with_class_weights(named, problem.target, class_weight)
    searched = [name for name in named if search and name not in BASELINES]
    experiment = Experiment(
        problem, splitting, named, searched, by, noise, damage, whole_seed(random_state), positive
    )
    return experiment.run(n_jobs, scheduler, progress)


@dataclass
class Experiment:
    """A comparison that is ready to run. See `compare` for the attributes."""

    problem: Problem
    splitting: Splitting
    models: dict[str, Any]
    searched: Sequence[str] = ()
    by: str | None = None
    noise: Sequence[float] = ()
    damage: Sequence[float] = ()
    seed: int = 0
    positive: object = None

    def run(
        self,
        n_jobs: int | None,
        scheduler: str | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> Comparison:
        rows = self.problem.rows
        together = self.splitting.together
        book = Scorebook(self.problem, self.by, self.positive)
        if len(book.subgroup_names) > MAX_SUBGROUPS:
            raise ValueError(
                f"{self.by} has {len(book.subgroup_names):,} values; subgroups take {MAX_SUBGROUPS}."
            )
        groups = self.problem.groups(together)[1] if together else None
        splits = self.splitting.split(np.asarray(rows.target), groups, self.seed)
        searched = {SEARCHED.format(name): self.models[name] for name in self.searched}
        damage = _levels("damage", self.damage, 1)
        study = Study(
            rows,
            searched | self.models,
            list(searched),
            self.problem.prepare,
            book.subgroups,
            damage,
            self.seed,
        )
        trials = self._trials(list(study.models), len(splits), len(book.subgroup_names), n_jobs)
        for done, outcomes in enumerate(run_trials(study, trials, splits, n_jobs, scheduler), 1):
            book.add(outcomes)
            if progress is not None:
                progress(done / len(trials))
        comparison = book.comparison(str(self.splitting))
        # If even the baseline failed, the preparation is at fault.
        if comparison.runs["score"].is_null().all():
            raise ValueError(comparison.runs["error"][0])
        warn(doubts := self.splitting.doubts(rows))
        return replace(comparison, notes=[*comparison.notes, *doubts])

    def _trials(self, names: list[str], n_splits: int, n_subgroups: int, n_jobs: int | None) -> list[Trial]:
        conditions: list[tuple[float, int | None]] = [
            (level, None) for level in [0.0, *_levels("noise", self.noise, 10)]
        ]
        conditions += [(0.0, subgroup) for subgroup in range(n_subgroups)]
        # Models that share a trial share its preparation, but there must be trials enough for all workers.
        shared = n_splits * len(conditions) >= effective_n_jobs(n_jobs) * (2 if self.problem.prepare else 20)
        teams = [tuple(names)] if shared else [(name,) for name in names]
        return [Trial(team, split, *how) for how in conditions for split in range(n_splits) for team in teams]


def _levels(name: str, levels: Sequence[float], most: float) -> list[float]:
    for level in levels:
        if not 0 <= level <= most:
            raise ValueError(f"A level of {name} must be from 0% to {most:.0%}, not {level:.0%}.")
    return sorted({float(level) for level in levels} - {0.0})
