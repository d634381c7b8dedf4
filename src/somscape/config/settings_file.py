"""``settings.toml``: read with clear messages, and written to be edited."""

import os
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from somscape.config.settings import EVERY_COLUMN, Settings
from somscape.tables.columns import Column
from somscape.tables.inference.roles import choose_roles
from somscape.tables.table import Table
from somscape.wording import quote, unknown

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
# A first line such as only = ["age", "income"] forms the segments from just those columns.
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
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from error


def _settings(document: dict[str, Any]) -> Settings:
    _check(document, _SECTIONS | {"only": list}, "At the top")
    fields = dict(_check(document.get("file", {}), _FILE_KEYS, "In [file]"))
    fields["missing"] = {EVERY_COLUMN: fields["missing"]} if "missing" in fields else {}
    fields["columns"] = document.get("only")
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
    uses = {name: settings.use_of(name) for name in table.names}
    if not settings.prepare:
        uses |= {name: role.use for name, role in choose_roles(table, settings).items()}
    # Preparation makes columns that the file does not have.
    made = [
        name
        for name in dict.fromkeys([*_aggregates(settings), *settings.named_columns()])
        if name not in uses
    ]
    file = {key: getattr(settings, key) for key in _FILE_KEYS} | {
        "missing": settings.missing.get(EVERY_COLUMN)
    }
    only = _line("only", list(settings.columns)) if settings.prepare and settings.columns else ""
    parts = [
        _PREFACE + only,
        _section("file", file, "# Also: " + ", ".join(key for key, value in file.items() if value is None)),
        _section("map", settings.map, ""),
        _section("prepare", settings.prepare, '# missing = "mean"'),
        _section(
            "segment_names", {str(k): name for k, name in settings.segment_names.items()}, '# 0 = "A name"'
        ),
        *(_made_section(name, settings) for name in made),
        *(_column_section(column, uses[column.name], settings) for column in table.columns),
    ]
    return "\n".join(parts)


def _aggregates(settings: Settings) -> list[str]:
    aggregate = settings.prepare.get("aggregate")
    formulas = aggregate.get("columns") if isinstance(aggregate, dict) else None
    return list(formulas) if isinstance(formulas, dict) else []


def _made_section(name: str, settings: Settings) -> str:
    keys = _given(name, settings) | {"label": settings.labels.get(name, name)}
    return _column_text(name, "made in preparation", keys)


def _section(name: str, values: dict[str, Any], hint: str) -> str:
    given = {key: value for key, value in values.items() if value is not None}
    return tomlkit.dumps({name: given}) if given else f"[{name}]\n{hint}".strip() + "\n"


def _given(name: str, settings: Settings) -> dict[str, Any]:
    """What the user has said of a column, by key."""
    given = {key: getattr(settings, field).get(name) for key, (_, field) in _COLUMN_KEYS.items()}
    return given | {"use": settings.use_of(name)}


def _column_section(column: Column, use: str | None, settings: Settings) -> str:
    keys = _given(column.name, settings)
    if column.kind != "empty":
        keys |= {"kind": column.kind, "use": use}
    if column.has_values:
        keys["label"] = column.label
    if column.missing_codes and keys["missing"] is None and EVERY_COLUMN not in settings.missing:
        keys["missing"] = column.missing_codes
    if column.kind == "ordered":
        keys["order"] = column.levels
    if column.has_levels and column.numeric_levels and len(column.levels) <= _MAX_LISTED_CODES:
        unlabelled = (a for a, b in zip(column.levels, column.level_labels, strict=True) if a == b)
        keys["codes"] = dict.fromkeys(unlabelled, "") | {str(k): v for k, v in (keys["codes"] or {}).items()}
    return _column_text(column.name, _summary(column), keys)


def _column_text(name: str, comment: str, keys: dict[str, Any]) -> str:
    codes = keys.pop("codes") or {}
    lines = [_line(key, value) for key, value in keys.items() if value is not None]
    lines += [_line(f"codes.{tomlkit.key(str(code)).as_string()}", label) for code, label in codes.items()]
    return f"[columns.{tomlkit.key(name).as_string()}]  # {comment}\n" + "".join(lines)


def _line(key: str, value: Any) -> str:
    return f"{key} = {tomlkit.item(value).as_string()}\n"


def _summary(column: Column) -> str:
    parts = [
        column.summary,
        f"{column.missing:,} missing" if column.missing else "",
        column.reason,
    ]
    return "".join(c if c.isprintable() else " " for c in "; ".join(filter(None, parts)))
