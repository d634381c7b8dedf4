"""``settings.toml``: read with clear messages, and written to be edited."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from somscape.tables.columns import Column
from somscape.tables.roles import choose_roles
from somscape.tables.settings import EVERY_COLUMN, Settings
from somscape.tables.table import Table
from somscape.tables.wording import quote, unknown

_Types = type | tuple[type, ...]
_SECTIONS = dict.fromkeys(("file", "map", "prepare", "segment_names", "columns"), dict)
_FILE_KEYS: dict[str, _Types] = {
    "encoding": str,
    "separator": str,
    "header": int,
    "sheet": (str, int),
    "table": int,
    "decimal": str,
    "dates": str,
    "missing": list,
}
# Each key of a column's section: its type, and the field of `Settings` that gathers it.
_COLUMN_KEYS: dict[str, tuple[_Types, str]] = {
    "kind": (str, "kinds"),
    "use": (str, "uses"),
    "label": (str, "labels"),
    "weight": ((int, float), "weights"),
    "missing": (list, "missing"),
    "order": (list, "orders"),
    "codes": (dict, "codes"),
}
_TYPE_NAMES = {str: "text in quotes", int: "a number", list: "a list in [brackets]", dict: "a [section]"}
_MAX_LISTED_CODES = 60

_PREFACE = """\
# Edit this file and run the command again with --settings and its path. What you delete is worked out afresh.
#
# Each [columns.NAME] section takes:
#   kind     "number", "category", "ordered", "date", "identifier" or "text"
#   use      "form" the segments, only "describe" them, or "ignore"
#   label    what reports call the column
#   weight   its share in the distance between rows; 1 is usual
#   missing  values that mean "missing", such as [-1, "unknown"]
#   order    the levels of an ordered category, lowest first
#   codes    what reports call each level, such as codes.2 = "parked vehicle"
"""


def read_settings(path: str | os.PathLike[str]) -> Settings:
    """The settings in a TOML file."""
    try:
        return _settings(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} must be saved as UTF-8.") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _settings(document: dict[str, Any]) -> Settings:
    _check(document, _SECTIONS, "At the top")
    fields = dict(_check(document.get("file", {}), _FILE_KEYS, "In [file]"))
    fields["missing"] = {EVERY_COLUMN: fields["missing"]} if "missing" in fields else {}
    columns = document.get("columns", {})
    for name, section in _check(columns, dict.fromkeys(columns, dict), "In [columns]").items():
        _check(section, {key: types for key, (types, _) in _COLUMN_KEYS.items()}, f"In column {quote(name)}")
        _check(codes := section.get("codes", {}), dict.fromkeys(codes, str), f"In the codes of {quote(name)}")
        for key, value in section.items():
            fields.setdefault(_COLUMN_KEYS[key][1], {})[name] = value
    names = _segment_names(document.get("segment_names", {}))
    return Settings(
        **fields, segment_names=names, map=document.get("map", {}), prepare=document.get("prepare", {})
    )


def _check(section: dict[str, Any], allowed: dict[str, Any], place: str) -> dict[str, Any]:
    for key, value in section.items():
        if key not in allowed:
            raise ValueError(f"{place}: {unknown('setting', key, allowed)}")
        types = allowed[key] if isinstance(allowed[key], tuple) else (allowed[key],)
        if type(value) not in types:
            raise ValueError(f"{place}, {quote(key)} must be {_TYPE_NAMES[types[0]]}, not {quote(value)}.")
    return section


def _segment_names(section: dict[str, Any]) -> dict[int, str]:
    _check(section, dict.fromkeys(section, str), "In [segment_names]")
    if not all(key.isdecimal() for key in section):
        raise ValueError('In [segment_names], write a segment\'s number and then its name: 0 = "Commuters".')
    return {int(key): name for key, name in section.items() if name}


def settings_text(settings: Settings, table: Table) -> str:
    """The settings as TOML, with a section for each column that shows what was decided."""
    roles = {name: role for role, names in choose_roles(table, settings)._asdict().items() for name in names}
    file = {key: getattr(settings, key) for key in _FILE_KEYS} | {
        "missing": settings.missing.get(EVERY_COLUMN)
    }
    parts = [
        _PREFACE,
        _section("file", file, "# Also: " + ", ".join(key for key, value in file.items() if value is None)),
        _section("map", settings.map, ""),
        _section("prepare", settings.prepare, '# missing = "mean"'),
        _section(
            "segment_names", {str(k): name for k, name in settings.segment_names.items()}, '# 0 = "A name"'
        ),
        *("".join(_column_lines(column, roles[column.name], settings)) for column in table.columns),
    ]
    return "\n".join(parts)


def _section(name: str, values: dict[str, Any], hint: str) -> str:
    given = {key: value for key, value in values.items() if value is not None}
    return tomlkit.dumps({name: given}) if given else f"[{name}]\n{hint}".strip() + "\n"


def _column_lines(column: Column, role: str, settings: Settings) -> Iterator[str]:
    name = column.name
    yield f"[columns.{tomlkit.key(name).as_string()}]  # {_summary(column)}\n"
    if column.kind != "empty":
        yield _line("kind", column.kind)
        yield _line("use", role)
    yield (
        _line("label", settings.labels.get(name) or name)
        if column.has_values or name in settings.labels
        else ""
    )
    if name in settings.weights:
        yield _line("weight", settings.weights[name])
    if name in settings.missing or (column.missing_codes and EVERY_COLUMN not in settings.missing):
        yield _line("missing", [str(code) for code in settings.missing.get(name, column.missing_codes)])
    if column.kind == "ordered":
        yield _line("order", column.levels)
    codes = {str(code): label for code, label in settings.codes.get(name, {}).items()}
    if column.has_levels and column.numeric_levels and len(column.levels) <= _MAX_LISTED_CODES:
        pairs = zip(column.levels, column.level_labels, strict=True)
        codes = {level: "" for level, label in pairs if label == level} | codes
    yield from (_line(f"codes.{tomlkit.key(code).as_string()}", label) for code, label in codes.items())


def _line(key: str, value: Any) -> str:
    return f"{key} = {tomlkit.item(value).as_string()}\n"


def _summary(column: Column) -> str:
    parts = [
        column.summary,
        f"{column.missing:,} missing" if column.missing else "",
        column.why.partition(";")[0],
    ]
    return "".join(c if c.isprintable() else " " for c in "; ".join(filter(None, parts)))
