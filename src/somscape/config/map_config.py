"""The ``[map]`` table of the settings: which map to train, and how to divide it."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from sklearn.base import clone

from somscape import maps
from somscape.arrays import Seed
from somscape.engines import Source
from somscape.fitting import generator
from somscape.maps import SOM, Map
from somscape.maps.lattice import Lattice
from somscape.maps.parameters import check_choice, check_count
from somscape.segments.partition.grouping import Method
from somscape.wording import unknown

MODELS = {
    "som": "SOM",
    "cells": "GrowingCellStructures",
    "gas": "GrowingNeuralGas",
    "tree": "EvolvingTree",
    "multilayer": "MultilayerSOM",
}
DEFAULTS: dict[str, Any] = {
    "segments": None,
    "method": "auto",
    "weighted": True,
    "neighbors_only": False,
    "on": "codebook",
    "seed": 0,
}
MOST_SEGMENTS = 100
MOST_UNITS = 900
LAST_RADIUS = 0.5
MAY_NEED_ONLINE = ("steps", "rate", "neighborhood", "start")
PLAIN_BATCH_WORK = 5e9  # Rows times units times features


@dataclass
class MapConfig:
    """A checked ``[map]`` table. `options` are the parameters of the model, unless a `map` is given whole."""

    n_segments: int | None
    method: Method
    seed: Seed
    model: str
    options: dict[str, Any]
    map: Map | None

    @classmethod
    def of(cls, table: Mapping[str, Any], map: Map | None = None) -> "MapConfig":
        options: dict[str, Any] = DEFAULTS | {"model": "som"} | dict(table)
        n_segments, *method, seed, model = (options.pop(key) for key in [*DEFAULTS, "model"])
        recipe = cls(n_segments, Method(*method), seed, model, options, map)
        recipe._check()
        return recipe

    def new_map(self, source: Source) -> Map:
        """An unfitted map for these rows."""
        if self.map is not None:
            made: Map = clone(self.map)
            return made.set_params(random_state=self.seed) if made.random_state == 0 else made
        return self._class(**self._defaults(source) | self.options, random_state=self.seed)

    def table(self) -> dict[str, Any]:
        """The ``[map]`` table that repeats this recipe, as far as TOML can say it."""
        model = self.model
        options = self.options
        if self.map is not None:
            model = next((key for key, name in MODELS.items() if name == type(self.map).__name__), "som")
            options = self.map.get_params(deep=False)
        seed = options.get("random_state") or self.seed
        own = dict(zip(DEFAULTS, (self.n_segments, *self.method, seed), strict=True))
        own = {
            key: value for key, value in own.items() if key in ("method", "seed") or value != DEFAULTS[key]
        }
        options = {key: _plain(value) for key, value in ({"model": model} | own | options).items()}
        return {key: value for key, value in options.items() if value is not None and key != "random_state"}

    @property
    def most_units(self) -> int:
        """The number of units that the options ask for, or allow."""
        shape = self.options.get("shape")
        most = self.options.get("max_units", MOST_UNITS)
        check_count("max_units", most)
        return int(most if shape is None else Lattice.of(shape).n_units)

    @property
    def _class(self) -> type[Map]:
        found: type[Map] = getattr(maps, MODELS[self.model])
        return found

    def _defaults(self, source: Source) -> dict[str, Any]:
        """Plain batch training draws no samples, so wherever it is quick the seed need not matter."""
        if self._class is not SOM:
            return {}
        units = self.most_units if "shape" in self.options else min(self.most_units, 5 * source.n_rows**0.5)
        work = source.n_rows * units * (source.n_features + 16)
        is_quick = work <= PLAIN_BATCH_WORK and self.options.keys().isdisjoint(MAY_NEED_ONLINE)
        return {
            "max_units": MOST_UNITS,
            "radius": (None, LAST_RADIUS),
            "algorithm": "batch" if is_quick else "auto",
        }

    def _check(self) -> None:
        check_count("The number of segments", self.n_segments, 1, MOST_SEGMENTS, optional=True)
        check_choice("model", self.model, MODELS)
        self.method.check()
        generator(self.seed)
        if self.map is not None and not isinstance(self.map, Map):
            raise ValueError(f"map must be one of somscape's maps, such as SOM(); not {self.map!r}.")
        known = [name for name in self._class().get_params() if name != "random_state"]
        for name in self.options.keys() - known:
            raise unknown(f"{self.model} option", name, [*known, *DEFAULTS, "model"])
        self.options = {name: _from_toml(value) for name, value in self.options.items()}


def _plain(value: Any) -> Any:
    """A value as TOML holds it, or None if it cannot. In a list, "auto" stands for None."""
    if isinstance(value, tuple | list):
        return ["auto" if item is None else _plain(item) for item in value]
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    return value if isinstance(value, bool | float | str) else None


def _from_toml(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple(None if item == "auto" else _from_toml(item) for item in value)
    return value
