"""The ``[map]`` table of the settings, checked and typed: which map to train, and how to divide it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple, Self

from sklearn.base import clone

from somscape.arrays import Seed
from somscape.config.options import SEGMENT_KEYS
from somscape.config.registry import MAPS
from somscape.engines import Source
from somscape.fitting import generator
from somscape.maps import SOM, Map
from somscape.maps.lattice import Lattice
from somscape.maps.parameters import check_choice, check_count, usual_units
from somscape.maps.som_plan import last_radius
from somscape.wording import unknown

LINKAGES = ("ward", "single", "complete", "average")
METHODS = ("auto", "kmeans", *LINKAGES)
MOST_SEGMENTS = 100
MOST_UNITS = 900
LAST_RADIUS = 0.5
MAY_NEED_ONLINE = ("steps", "rate", "neighborhood", "start")
PLAIN_BATCH_WORK = 5e9  # Rows times units times features


class Method(NamedTuple):
    """How units are grouped; see `group_units`."""

    name: str = "auto"
    weighted: bool = True
    neighbors_only: bool = False
    on: str = "codebook"

    def check(self) -> None:
        check_choice("method", self.name, METHODS)
        check_choice("on", self.on, ("codebook", "sammon"))
        if self.neighbors_only and self.name not in LINKAGES:
            raise ValueError(f"neighbors_only needs a linkage method: {', '.join(LINKAGES)}.")
        if self.name == "auto" and self != Method():
            raise ValueError("The method auto is always weighted and on the codebook; name another method.")


@dataclass
class MapConfig:
    """`options` are the parameters of the `model`, unless a `map` is given whole."""

    n_segments: int | None = None
    method: Method = field(default_factory=Method)
    seed: Seed = 0
    model: str = "som"
    options: dict[str, Any] = field(default_factory=dict)
    map: Map | None = None
    like: str | None = None
    totals: list[str] = field(default_factory=list)
    row_weights: str | None = None

    @classmethod
    def of(cls, table: Mapping[str, Any], map: Map | None = None) -> Self:
        """The configuration that a ``[map]`` table asks for."""
        options = dict(table)
        grouping = {key: options.pop(key) for key in Method._fields[1:] if key in options}
        return cls(
            n_segments=options.pop("segments", None),
            method=Method(options.pop("method", "auto"), **grouping),
            seed=options.pop("seed", 0),
            model=options.pop("model", "som"),
            like=options.pop("like", None),
            totals=[total] if isinstance(total := options.pop("total", []), str) else total,
            row_weights=options.pop("row_weights", None),
            options={name: _from_toml(value) for name, value in options.items()},
            map=map,
        )

    def __post_init__(self) -> None:
        check_count("The number of segments", self.n_segments, 1, MOST_SEGMENTS, optional=True)
        check_choice("model", self.model, MAPS)
        self.method.check()
        if not isinstance(self.totals, list) or not all(isinstance(name, str) for name in self.totals):
            raise ValueError(f"total takes the names of columns, not {self.totals!r}.")
        if not isinstance(self.row_weights, str | None):
            raise ValueError(f"row_weights must be the name of a column, not {self.row_weights!r:.60}.")
        generator(self.seed)
        if self.map is not None and not isinstance(self.map, Map):
            raise ValueError(f"map must be one of somscape's maps, such as SOM(); not {self.map!r}.")
        known = [name for name in MAPS[self.model].cls().get_params() if name != "random_state"]
        for name in self.options.keys() - known:
            raise unknown(f"{self.model} option", name, [*known, *SEGMENT_KEYS, "model"])

    def new_map(self, source: Source) -> Map:
        """An unfitted map for these rows."""
        if self.map is None:
            made: Map = MAPS[self.model].cls(**self._defaults(source) | self.options)
        else:
            made = clone(self.map)
        return made.set_params(random_state=self.seed) if self.map is None or made.random_state == 0 else made

    def table(self) -> dict[str, Any]:
        """The ``[map]`` table that repeats this configuration, as far as TOML can say it."""
        model = self.model
        options = dict(self.options)
        if self.map is not None:
            model = next((name for name, entry in MAPS.items() if entry.cls is type(self.map)), "som")
            options = self.map.get_params(deep=False)
        grouping = self.method._asdict()
        table = {"model": model, "segments": self.n_segments, "method": grouping.pop("name")}
        table |= {key: value for key, value in grouping.items() if value != Method._field_defaults[key]}
        table["total"] = self.totals or None
        table["row_weights"] = self.row_weights
        table["seed"] = options.pop("random_state", None) or self.seed
        return {key: _plain(value) for key, value in (table | options).items() if _plain(value) is not None}

    @property
    def is_angular(self) -> bool:
        """Whether the map measures angles between rows."""
        metric = self.options.get("metric") if self.map is None else getattr(self.map, "metric", None)
        return metric in ("cosine", "correlation")

    @property
    def most_units(self) -> int:
        """The number of units that the options ask for, or allow."""
        shape = self.options.get("shape")
        most = self.options.get("max_units", MOST_UNITS)
        check_count("max_units", most)
        return int(most if shape is None else Lattice.of(shape).n_units)

    def _defaults(self, source: Source) -> dict[str, Any]:
        """Plain batch training draws no samples, so wherever it is quick the seed need not matter."""
        if MAPS[self.model].cls is not SOM:
            return {}
        units = self.most_units if "shape" in self.options else usual_units(source.n_rows, self.most_units)
        work = source.n_rows * units * (source.n_features + 16)
        is_quick = work <= PLAIN_BATCH_WORK and self.options.keys().isdisjoint(MAY_NEED_ONLINE)
        return {
            "max_units": MOST_UNITS,
            "radius": (None, min(LAST_RADIUS, last_radius(self.most_units))),
            "algorithm": "batch" if is_quick else "auto",
        }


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
