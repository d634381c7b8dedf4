"""Data to try the studio on: shapes in the plane, and a few well-known tables."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn import datasets

from somscape.arrays import Array
from somscape.segments import penguins
from somscape.segments.demo import PENGUINS_CREDIT

POINTS = 2000
THUMBNAIL_POINTS = 300
SHAPE_PRESETS = {
    "som": {
        "shape": ["14", "14"],
        "algorithm": "online",
        "start": "rows",
        "epochs": "4",
        "radius": ["5", "0.5"],
        "rate": ["0.05", "0.05"],
    },
    "cells": {"max_units": "100"},
    "gas": {"max_units": "100"},
    "tree": {"max_units": "100"},
    "multilayer": {"max_units": "144"},
}
"""Small maps, and a SOM that starts in a tangle and learns gently: by default it is in order after 40 rows."""


class Sample(NamedTuple):
    """A table, and the column that tells its true classes, which is not trained on."""

    label: str
    make: Callable[[], pl.DataFrame]
    outcome: str
    credit: str


def shape(name: str) -> Array:
    """The points of one of the `SHAPES`, of shape (2000, 2), scaled as a table's columns are."""
    rng = np.random.default_rng(0)
    points = SHAPES[name](rng.random(POINTS), rng.random(POINTS), rng)
    scaled: Array = (points - points.mean(0)) / points.std(0)
    return scaled.round(4)


def samples_payload() -> dict[str, Any]:
    """What the page offers."""
    return {
        "shapes": [{"name": name, "points": shape(name)[:THUMBNAIL_POINTS]} for name in SHAPES],
        "tables": [{"name": name, "label": table.label} for name, table in TABLES.items()],
    }


def _polar(radius: Array, turns: Array) -> Array:
    return np.column_stack([radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)])


def _cross(u: Array, v: Array, rng: np.random.Generator) -> Array:
    bar = np.column_stack([u - 0.5, (v - 0.5) / 4])
    return np.where(rng.random((len(u), 1)) < 0.5, bar, bar[:, ::-1])


def _blobs(u: Array, v: Array, rng: np.random.Generator) -> Array:
    centers = _polar(np.ones_like(u), np.floor(5 * u) / 5 + 0.25)
    return centers + rng.normal(scale=0.13, size=centers.shape)


def _bundled(load: Callable[[], Any], outcome: str) -> pl.DataFrame:
    bunch = load()
    classes = pl.Series(outcome, np.asarray(bunch.target_names)[bunch.target].astype(str))
    return pl.DataFrame(bunch.data, list(bunch.feature_names), orient="row").with_columns(classes)


SHAPES: dict[str, Callable[[Array, Array, np.random.Generator], Array]] = {
    "square": lambda u, v, rng: np.column_stack([u, v]),
    "ring": lambda u, v, rng: _polar(np.sqrt(0.36 + 0.64 * u), v),
    "cross": _cross,
    "blobs": _blobs,
    "moons": lambda u, v, rng: datasets.make_moons(len(u), noise=0.06, random_state=0)[0],
    "spiral": lambda u, v, rng: _polar(0.1 + np.sqrt(u) + 0.14 * v, 2.25 * np.sqrt(u)),
}
TABLES = {
    "penguins": Sample("Penguins", penguins, "species", PENGUINS_CREDIT),
    "iris": Sample(
        "Irises",
        lambda: _bundled(datasets.load_iris, "species"),
        "species",
        "Iris: R. A. Fisher (1936), as shipped with scikit-learn.",
    ),
    "wine": Sample(
        "Wines",
        lambda: _bundled(datasets.load_wine, "cultivar"),
        "cultivar",
        "Wine: M. Forina and others, UCI Machine Learning Repository, as shipped with scikit-learn.",
    ),
    "digits": Sample(
        "Digits",
        lambda: _bundled(datasets.load_digits, "digit"),
        "digit",
        "Handwritten digits: E. Alpaydin and C. Kaynak, UCI Machine Learning Repository, as shipped with "
        "scikit-learn.",
    ),
}
