"""The models that the studio offers, their parameters, and the limits on them."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from somscape.config import map_config, registry
from somscape.config.options import SEGMENT_KEYS
from somscape.config.settings import DATE_ORDERS
from somscape.engines.metric import METRICS
from somscape.maps.geometry import ROW_HEIGHT
from somscape.maps.lattice import WRAPPED_AXES, Lattice
from somscape.maps.online import NEIGHBORHOODS
from somscape.maps.parameters import check_choice
from somscape.maps.schedules import SCHEDULES
from somscape.maps.som_plan import CHOICES
from somscape.maps.starts import STARTS
from somscape.studio.fields import Field, Typed, choice, values_of
from somscape.text import WEBSOM, websom
from somscape.wording import some

MAX_UNITS = 10_000
MAX_GROWN_UNITS = 2_500
MAX_EPOCHS = 1_000
MAX_STEPS = 100_000_000
COLUMN_KEYS = {"total"}  # What [map] says of columns, which belongs to the open table and not to the form


class Model(NamedTuple):
    """A model's name, what it does in a sentence, and its form."""

    label: str
    about: str
    fields: list[Field]


def _share(name: str, label: str, hint: str) -> Field:
    return Field(name, label, hint, "number", advanced=True)


def _ends(name: str, label: str, hint: str, most: float, last: Any) -> Field:
    return Field(name, label, hint, "number", 0, most, (), ("first", "last"), ("auto", last))


UNITS = Field("max_units", "Units", "The most units that the map may have.", least=4, most=MAX_GROWN_UNITS)
EPOCHS = Field("epochs", "Epochs", "Passes over the rows.", least=1, most=MAX_EPOCHS)
STEPS = Field(
    "steps", "Steps", "Rows to present, in place of epochs.", least=1, most=MAX_STEPS, advanced=True
)
SEED = Field("seed", "Seed", "For whatever is drawn at random.", most=2**32 - 1, advanced=True)
LATTICE = choice("lattice", "Lattice", "Six neighbors for each unit, or four.", ROW_HEIGHT)
SCHEDULE = choice("schedule", "Schedule", "How the radius and the rate fall.", SCHEDULES, advanced=True)
RATE = _ends("rate", "Rate", "How far the winner moves toward a row, in online learning.", 1, "auto")
INTERVAL = Field("interval", "Interval", "Steps between two births.", least=1, most=10_000, advanced=True)
GROWTH = [
    INTERVAL,
    _share("winner_rate", "Winner's rate", "How far the winner moves toward a row."),
    _share("neighbor_rate", "Neighbors' rate", "How far the winner's neighbors move toward a row."),
]
EVERY_MAP = [
    EPOCHS,
    STEPS,
    Field(
        "segments",
        "Segments",
        "How many groups to divide the map into.",
        least=1,
        most=map_config.MOST_SEGMENTS,
    ),
    choice("method", "Grouping", "How units are grouped into segments.", map_config.METHODS, advanced=True),
    SEED,
]
SOM = [
    Field("shape", "Size", "One row makes a chain.", least=1, most=MAX_UNITS, parts=("rows", "columns")),
    LATTICE,
    choice(
        "algorithm",
        "Rule",
        "Batch learns from all rows at once, online from one at a time.",
        CHOICES["algorithm"],
    ),
    choice("start", "Start", "In the leading plane, on random rows, or in a knot at the mean.", STARTS),
    choice("wrap", "Wrap", "Joins the map's opposite sides.", WRAPPED_AXES, advanced=True),
    choice("neighborhood", "Neighborhood", "How the pull fades with distance.", NEIGHBORHOODS, advanced=True),
    _ends(
        "radius",
        "Radius",
        "How far the winner's pull reaches, in lattice steps.",
        1000,
        map_config.LAST_RADIUS,
    ),
    RATE,
    SCHEDULE,
    choice("metric", "Distance", "Between a row and a unit.", METRICS, advanced=True),
]
CELLS = [
    UNITS,
    Field("dimension", "Dimension", "1 is a chain, 2 triangles, 3 tetrahedra.", least=1, most=10),
    Field("min_density", "Least density", "Sparser units are removed; 0.1 to 0.2 suits.", "number"),
    *GROWTH,
]
GAS = [UNITS, Field("max_age", "Edge age", "An edge goes when unused for this long.", most=10**6), *GROWTH]
TREE = [
    UNITS,
    Field("fanout", "Children", "How many leaves a split makes.", least=2, most=100),
    Field("threshold", "Threshold", "The hits at which a leaf splits.", least=1, most=10_000, advanced=True),
    RATE,
]
# The fields that are particular to a map. One that is not named here gets its size and the fields of every map.
FORMS = {"som": SOM, "gas": GAS, "cells": CELLS, "tree": TREE, "multilayer": [UNITS, LATTICE, SCHEDULE]}


def _form(name: str) -> list[Field]:
    takes = {*registry.MAPS[name].cls().get_params(), *SEGMENT_KEYS}
    return [field for field in FORMS.get(name, [UNITS]) + EVERY_MAP if field.name in takes]


MAPS = {name: Model(entry.label, entry.about, _form(name)) for name, entry in registry.MAPS.items()}
DOCUMENT_MAP = Model(
    "Document map",
    "WEBSOM: documents with like words land near each other.",
    [
        replace(UNITS, most=MAX_UNITS),
        Field(
            "topics",
            "Topics",
            "How many groups to divide the map into.",
            least=1,
            most=map_config.MOST_SEGMENTS,
        ),
        Field(
            "language", "Language", "Such as cs, or de,en for several; auto tells it from the texts.", "text"
        ),
        choice("method", "Vectors", "How word counts become short vectors.", websom.METHODS),
        replace(SEED, advanced=False),
    ],
)
MODELS = MAPS | {"websom": DOCUMENT_MAP}
READING = [
    Field("encoding", "Encoding", "Such as utf-8 or cp1250.", "text"),
    Field("separator", "Separator", "One character, or tab or space.", "text"),
    Field("header", "Header row", "The row with the names, from 1; 0 if there is none.", most=10**6),
    Field("sheet", "Sheet", "A workbook's sheet, by name or number.", "text"),
    Field("table", "Table", "Which of several tables in the file or sheet, from 1.", least=1, most=10**6),
    choice("decimal", "Decimal mark", "How to read 1,234.", ("point", "comma")),
    choice("dates", "Dates", "How to read 01/02/2020.", DATE_ORDERS),
]
WEIGHT = Field("weight", "The weight", "", "number", most=10**6)


def options_of(model: str, typed: Typed) -> dict[str, Any]:
    """The checked parameters of a model.

    Examples
    --------
    >>> options_of("som", {"shape": ["4", "6"], "epochs": ""})
    {'shape': [4, 6]}
    """
    options = values_of(MODELS[model].fields, typed)
    if "shape" in options and Lattice.of(options["shape"]).n_units > MAX_UNITS:
        raise ValueError(f"The studio shows at most {MAX_UNITS:,} units. Choose a smaller size.")
    return options


def form_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """The page's form, filled in with a run's `options`, which may name its model.

    Examples
    --------
    >>> form_of({"shape": [4, 6], "seed": 0})
    {'model': 'som', 'options': {'shape': ['4', '6']}}
    """
    model = options.get("model", "som")
    check_choice("The model", model, MODELS)
    fields = {field.name: field for field in MODELS[model].fields}
    defaults = _defaults(model) | {"model": model}
    given = {name: value for name, value in options.items() if value != defaults.get(name)}
    if lacking := given.keys() - fields.keys() - COLUMN_KEYS:
        raise ValueError(
            f"The studio cannot set {some(sorted(lacking))}. Take that out of the settings' [map]."
        )
    return {
        "model": model,
        "options": {name: fields[name].typed(given[name]) for name in fields if name in given},
    }


def in_words(model: str, options: dict[str, Any]) -> str:
    """The parameters of a run, for the list of runs.

    Examples
    --------
    >>> in_words("som", {"shape": [4, 6], "radius": [3.0, 0.5], "epochs": 9})
    'size 4 × 6, radius 3 to 0.5, epochs 9'
    """

    def words(field: Field) -> str:
        values = options[field.name] if field.parts else [options[field.name]]
        texts = [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
        return f"{field.label.lower()} {(' × ' if field.name == 'shape' else ' to ').join(texts)}"

    return ", ".join(words(field) for field in MODELS[model].fields if field.name in options)


def catalog_payload() -> dict[str, Any]:
    """The forms, each field with the default that a blank stands for."""
    models = [
        model._asdict() | {"name": name, "fields": _with_defaults(model.fields, _defaults(name))}
        for name, model in MODELS.items()
    ]
    return {"models": models, "reading": _with_defaults(READING, {})}


def _defaults(model: str) -> dict[str, Any]:
    if model not in MAPS:
        return {"seed": 0, **WEBSOM().get_params()}
    own: dict[str, Any] = registry.MAPS[model].cls().get_params()
    return (
        own | map_config.MapConfig().table() | {"radius": (None, map_config.LAST_RADIUS), "algorithm": None}
    )


def _with_defaults(fields: list[Field], defaults: dict[str, Any]) -> list[dict[str, Any]]:
    return [asdict(field) | {"default": defaults.get(field.name)} for field in fields]
