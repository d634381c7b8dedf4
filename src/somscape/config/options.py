"""The options of the commands that are also settings. The studio writes its command lines from the same tables."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from somscape.config.registry import MAPS


class Option(NamedTuple):
    """An option's type, placeholder, panel and help; and how its text becomes the setting's value."""

    type: Any
    placeholder: str
    panel: str
    help: str
    parse: Callable[[Any], Any] = lambda value: value


def parse_names(lists: list[str]) -> list[str]:
    """The items of comma lists. An item with a comma in it goes in double quotes."""
    return [item.strip() for row in csv.reader(lists, skipinitialspace=True) for item in row if item.strip()]


def _parse_shape(text: str) -> list[int]:
    if not re.fullmatch(r"[0-9]+([x,][0-9]+){0,2}", text):
        raise ValueError(f"--shape takes rows and columns, such as 20x30; not {text!r}.")
    return [int(side) for side in re.split("[x,]", text)]


def _parse_radius(text: str) -> Any:
    if not re.fullmatch(r"((auto|[0-9]*\.?[0-9]+),)?[0-9]*\.?[0-9]+", text):
        raise ValueError(
            f"--radius takes the first and the last radius, such as 5,0.5 or auto,0.5; not {text!r}."
        )
    ends = [end if end == "auto" else float(end) for end in text.split(",")]
    return ends if len(ends) == 2 else ends[0]


def _names(text: str, placeholder: str = "A,B") -> Option:
    return Option(list[str], placeholder, "Columns", text, parse_names)


_FILE = "Reading the file"

COLUMN_OPTIONS = {
    "settings": Option(Path, "FILE", "Columns", "A settings.toml. Options given here win over it."),
    "columns": _names("Use only these columns."),
    "ignore": _names("Leave these columns out."),
    "describe": _names("Profile these columns, but do not train on them."),
    "include": _names("Train on these columns too, such as an outcome or a date."),
    "categorical": _names("Read these columns as categories."),
    "numeric": _names("Read these columns as numbers."),
    "missing": _names("Values that mean missing in any column, such as -1,unknown.", "X,Y"),
}
KIND_OPTIONS = {"category": "categorical", "number": "numeric"}
FILE_OPTIONS = {
    "encoding": Option(str, "NAME", _FILE, "Such as utf-8 or cp1250."),
    "separator": Option(str, "CHAR", _FILE, "One character, or tab or space."),
    "header": Option(int, "ROW", _FILE, "The row with the column names, from 1; 0 if there is none."),
    "sheet": Option(str, "NAME", _FILE, "A workbook's sheet, by name or number."),
    "table": Option(int, "N", _FILE, "Which of several tables in the file or sheet, from 1."),
    "decimal": Option(str, "point|comma", _FILE, "The decimal mark."),
    "dates": Option(str, "day-first|month-first", _FILE, "How to read 01/02/2020."),
    "sample_dims": Option(
        str, "A,B", _FILE, "The dimensions of a NetCDF file that count rows; by default time."
    ),
    "cofactor": Option(float, "X", _FILE, "Of the arcsinh for FCS files; 0 for none."),
    "spillover": Option(str, "apply|skip", _FILE, "Whether to compensate FCS files; by default if needed."),
}
TARGET_OPTIONS = {
    "target": Option(str, "COLUMN", "Segments", "Steer the segments to differ in this outcome."),
}
# Each is the key of the same name in the settings' [map].
MAP_OPTIONS = {
    "segments": Option(int, "K", "Segments", "How many; by default chosen for you."),
    "method": Option(str, "NAME", "Segments", "auto, kmeans, ward, single, complete or average."),
    "neighbors_only": Option(bool, "", "Segments", "Link only neighboring units."),
    "like": Option(
        str, "MODEL", "Segments", "Take an earlier model's settings, and its segments' numbers and names."
    ),
    "total": Option(
        list[str], "A,B", "Segments", "Show each segment's share of these columns' totals.", parse_names
    ),
    "row_weights": Option(str, "COLUMN", "Segments", "How much each row counts, as in a survey."),
    "seed": Option(int, "N", "Segments", "For whatever is drawn at random; 0 by default."),
    "model": Option(str, "NAME", "Map", f"One of {', '.join(MAPS)}; by default som."),
    "max_units": Option(int, "N", "Map", "By default 5 * sqrt(rows), and at most 900."),
    "epochs": Option(int, "N", "Map", "Passes over the rows."),
    "shape": Option(str, "ROWSxCOLUMNS", "SOM", "Such as 20x30.", _parse_shape),
    "lattice": Option(str, "NAME", "SOM", "hex or rect."),
    "wrap": Option(str, "NAME", "SOM", "none, cylinder or torus."),
    "metric": Option(str, "NAME", "SOM", "euclidean, cityblock, chebyshev, cosine or correlation."),
    "algorithm": Option(str, "NAME", "SOM", "auto, batch or online."),
    "neighborhood": Option(str, "NAME", "SOM", "gaussian, bubble or mexican-hat."),
    "radius": Option(str, "FIRST,LAST", "SOM", "In lattice steps; auto,0.5 by default.", _parse_radius),
    "start": Option(str, "NAME", "SOM", "pca, rows, random or convex."),
    "schedule": Option(str, "NAME", "SOM", "Such as exponential or linear."),
    "device": Option(str, "NAME", "SOM", "cpu or cuda."),
    "checkpoint": Option(str, "FILE", "SOM", "Lets a run that was cut short go on."),
}
# What [map] says of the segments, whatever the model
SEGMENT_KEYS = (
    "segments",
    "method",
    "weighted",
    "neighbors_only",
    "on",
    "seed",
    "like",
    "total",
    "row_weights",
)
# An option also wins over the settings that would undo it.
_RIVALS = {"max_units": ("shape", "shapes"), "epochs": ("steps",), "steps": ("epochs",)}


def merged_map(kept: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The [map] of the settings under the `given` options, less what was set for another model or method."""
    dropped = {rival for key in given for rival in _RIVALS.get(key, ())}
    if given.get("model") not in (None, kept.get("model", "som")):
        dropped |= kept.keys() - SEGMENT_KEYS
    if given.get("method") in ("auto", "kmeans"):
        dropped |= {"neighbors_only", "weighted", "on"} if given["method"] == "auto" else {"neighbors_only"}
    return {key: value for key, value in kept.items() if key not in dropped} | given
