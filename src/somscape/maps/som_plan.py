"""From a SOM's parameters to its training: the checks, and the defaults that depend on the rows."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from somscape.arrays import Array, unmasked
from somscape.engines import Engine, Source
from somscape.engines.backends import check_gpu_metric
from somscape.engines.metric import METRICS
from somscape.engines.scanning import DEVICES
from somscape.engines.threads import thread_count
from somscape.maps import batch
from somscape.maps.geometry import ROW_HEIGHT
from somscape.maps.lattice import MAX_UNITS, WRAPPED_AXES, Lattice
from somscape.maps.online import NEIGHBORHOODS, OnlineLearner, OnlineTraining, Precision
from somscape.maps.parameters import check_choice, check_count, check_flags, check_number, first_and_last
from somscape.maps.schedules import SCHEDULES, Schedule
from somscape.maps.smoothing import interpolate
from somscape.maps.starts import STARTS, SampleStatistics

if TYPE_CHECKING:
    from somscape.maps.som import SOM

CHOICES: dict[str, Collection[str]] = {
    "lattice": ROW_HEIGHT,
    "wrap": WRAPPED_AXES,
    "algorithm": ("auto", "batch", "online"),
    "schedule": SCHEDULES,
    "neighborhood": NEIGHBORHOODS,
    "metric": METRICS,
    "device": DEVICES,
}
EPOCHS = {"auto": 24, "batch": 20}
LAST_RADII = {12: 0.35, 20: 0.37, 35: 0.43, 100: 0.7}  # By units: about as small as keeps a map from twisting
STEPS_PER_UNIT = 500  # Kohonen's rule of thumb
LEAST_SINGLE_WORK = 2**27
MAX_CODEBOOK_CELLS = 2**28


def check_parameters(som: "SOM") -> None:
    """Refuse a bad parameter, or two that cannot go together."""
    for name, names in CHOICES.items():
        check_choice(name, getattr(som, name), names)
    if isinstance(som.start, str):
        check_choice("start", som.start, STARTS)
    check_count("max_units", som.max_units, 4, MAX_UNITS)
    check_count("epochs", som.epochs, optional=True)
    check_count("steps", som.steps, optional=True)
    check_flags(som, "shortcut")
    thread_count(som.n_jobs)
    if not isinstance(som.checkpoint, str | PathLike | None):
        raise ValueError(f"checkpoint must be the path of a file, not {som.checkpoint!r}.")
    check_number("holdout", som.holdout, 0, 0.9)
    check_number("target_error", som.target_error, optional=True)
    check_number("tol", som.tol, optional=True)
    first_and_last("radius", som.radius)
    first_and_last("rate", som.rate, 1)
    if som.epochs and som.steps:
        raise ValueError("Give epochs or steps, not both.")
    if (reason := _needs_online(som)) and som.algorithm == "batch":
        raise ValueError(f"{reason} works only with algorithm='online'.")
    if is_online(som) and (som.shortcut or som.device != "cpu"):
        raise ValueError(
            "Online training takes one row at a time: it has no shortcut search, and runs on the CPU."
        )
    if som.device != "cpu":
        check_gpu_metric(som.metric)
    if som.shortcut and som.device != "cpu":
        raise ValueError("The GPU searches every unit; it has no shortcut search.")


def is_online(som: "SOM") -> bool:
    return som.algorithm == "online" or bool(_needs_online(som))


def _needs_online(som: "SOM") -> str | None:
    if som.neighborhood == "mexican-hat":
        return "The Mexican hat"
    return "The convex start" if _is_convex(som) else "A number of steps" if som.steps else None


def _is_convex(som: "SOM") -> bool:
    return isinstance(som.start, str) and som.start == "convex"


def shape_of(som: "SOM", stats: SampleStatistics) -> tuple[int, ...]:
    """The shape that was asked for, or one that suits the rows."""
    if som.shape is None and not isinstance(som.start, str) and not hasattr(som.start, "codebook_"):
        raise ValueError("A starting codebook needs its shape to be given too.")
    shape = stats.default_shape(som.wrap == "torus", som.max_units) if som.shape is None else som.shape
    lattice = Lattice.of(shape, som.lattice, som.wrap)
    if lattice.n_units * len(stats.mean) > MAX_CODEBOOK_CELLS:
        raise ValueError(f"Units times columns may be at most {MAX_CODEBOOK_CELLS:,}; use a smaller map.")
    return lattice.sides[-np.size(shape) :]


def last_radius(n_units: int) -> float:
    """On a small map each unit is meant as a cluster, and neighbors are far apart, so a wide radius blurs them.

    Examples
    --------
    >>> last_radius(12), last_radius(400)
    (0.35, 0.7)
    """
    return float(np.interp(n_units, list(LAST_RADII), list(LAST_RADII.values())))


def radius_of(som: "SOM", lattice: Lattice) -> Schedule:
    """By default from a quarter of the longest side, or from what an enlarged map still lacks."""
    first, last = first_and_last("radius", som.radius)
    bubble = som.neighborhood == "bubble"
    if last is None:
        last = 1.0 if bubble else last_radius(som.max_units if som.shape is None else lattice.n_units)
    if first is None:
        ordered = max(som.start.shape_) / 1.5 if hasattr(som.start, "shape_") else 4
        first = max(max(lattice.sides) / ordered * (2 if bubble else 1), last)
    return Schedule(som.schedule, first, last)


def first_codebook(
    som: "SOM",
    lattice: Lattice,
    source: Source,
    stats: SampleStatistics,
    rng: np.random.Generator,
    place: Callable[[Array], Array] = np.asarray,
) -> Array:
    """The start on `lattice`, which may be a coarser one than the map's own. See `SampleStatistics.start`."""
    if isinstance(som.start, str):
        return stats.start(som.start, lattice, source, rng, place)
    own = Lattice.of(som.shape_, som.lattice, som.wrap)
    if hasattr(som.start, "shape_"):
        given = Lattice.of(som.start.shape_, som.start.lattice, som.start.wrap)
        codebook = as_codebook(som.start.filled_codebook_, given, source.n_features)
        spacing = tuple(
            step * n / few for step, n, few in zip(own.spacing, own.sides, given.sides, strict=True)
        )
        return interpolate(place(codebook), replace(given, spacing=spacing, wrap=own.wrap), lattice)
    codebook = place(np.nan_to_num(as_codebook(som.start, own, source.n_features)))
    return codebook if lattice == own else interpolate(codebook, own, lattice)


def as_codebook(values: Any, lattice: Lattice, features: int | None = None) -> Array:
    """A float64 copy of a user's codebook, of shape (units, features) or with the lattice's sides first."""
    if hasattr(values, "fit"):
        raise ValueError("A map given as the start must be a fitted SOM.")
    codebook = np.array(unmasked(values), np.float64, order="C")
    features = features or (codebook.shape[-1] if codebook.ndim > 1 else 1)
    if (
        codebook.size != lattice.n_units * features
        or not features
        or codebook.shape[-1:] not in ((features,), (codebook.size,))
    ):
        raise ValueError(
            f"The codebook must have shape ({lattice.n_units}, {features}), not {codebook.shape}."
        )
    codebook = codebook.reshape(lattice.n_units, features)
    known = codebook[:, ~np.isnan(codebook).all(axis=0)]
    if not known.size or not np.isfinite(known).all():
        raise ValueError("The codebook must be finite, but for columns that are missing in all units.")
    return codebook


def batch_training(
    som: "SOM", lattice: Lattice, source: Source, stats: SampleStatistics, rng: np.random.Generator
) -> batch.BatchTraining:
    count = som.epochs or EPOCHS[som.algorithm]
    if som.algorithm == "batch":
        epochs = batch.plain_epochs(lattice, radius_of(som, lattice).at(np.arange(count), count), source)
    else:
        radii = radius_of(som, lattice).at(np.arange(count), count - count // 12)
        epochs = batch.quick_epochs(lattice, radii, source, som.neighborhood, stats)
    engine = Engine(som.n_jobs, som.device)
    start = first_codebook(som, epochs[0].lattice, source, stats, rng, partial(engine.place, source=source))
    return batch.BatchTraining(source, stats, engine, epochs, som.neighborhood, som.shortcut, start)


def online_steps(som: "SOM", lattice: Lattice, n_rows: int | None) -> int:
    """The length of the schedule. A stream has no number of rows."""
    if som.epochs and n_rows:
        return som.epochs * n_rows
    return som.steps or max(STEPS_PER_UNIT * lattice.n_units, n_rows or 0)


def online_training(
    som: "SOM",
    lattice: Lattice,
    source: Source,
    stats: SampleStatistics,
    codebook: Array,
    total: int,
    step: int | None = None,
) -> OnlineTraining:
    """A fit from the start or, given `step`, the next part of a stream, which may drift out of any fixed frame."""
    first, last = first_and_last("rate", som.rate, 1)
    learner = OnlineLearner(
        codebook,
        lattice,
        rate=Schedule(som.schedule, 0.5 if first is None else first, 0.02 if last is None else last),
        radius=radius_of(som, lattice),
        total=total,
        metric=stats.metric,
        neighborhood=som.neighborhood,
        step=step or 0,
        precision=Precision() if step is not None else _precision(codebook, stats, total),
    )
    return OnlineTraining(source, learner, stats.mean_weight, stats.mean if _is_convex(som) else None)


def _precision(codebook: Array, stats: SampleStatistics, total: int) -> Precision:
    """A long fit runs in float32, which is twice as quick, unless the rows have detail that it would lose."""
    if total * codebook.size < LEAST_SINGLE_WORK:
        return Precision()
    center = 0.0 if stats.metric.is_angular else stats.mean
    size = abs(stats.rows - center).max()
    steps = abs(np.diff(stats.rows[:200], axis=0)) * stats.metric.factors
    if not len(steps) or np.quantile(steps.max(1), 0.2) <= 1e-3 * size * stats.metric.factors.max():
        return Precision()
    return Precision(np.float32, center, 1 / size)
