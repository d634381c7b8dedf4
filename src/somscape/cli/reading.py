"""The options that say how to read a table, shared by the commands."""

import csv
import inspect
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

if TYPE_CHECKING:
    from somscape.tables import Settings

Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="A table, or several with the same columns; - is standard input."),
]

_Command = Callable[..., None]
_COLUMNS = "Columns"
_FILE = "Reading the file"
# Each option's type, placeholder, panel and help.
_OPTIONS: dict[str, tuple[Any, str, str, str]] = {
    "settings": (Path, "FILE", _COLUMNS, "A settings.toml. Options given here win over it."),
    "columns": (list[str], "A,B", _COLUMNS, "Use only these columns."),
    "ignore": (list[str], "A,B", _COLUMNS, "Leave these columns out."),
    "describe": (list[str], "A,B", _COLUMNS, "Profile these columns, but do not train on them."),
    "categorical": (list[str], "A,B", _COLUMNS, "Read these columns as categories."),
    "numeric": (list[str], "A,B", _COLUMNS, "Read these columns as numbers."),
    "missing": (list[str], "X,Y", _COLUMNS, "Values that mean missing in any column, such as -1,unknown."),
    "encoding": (str, "NAME", _FILE, "Such as utf-8 or cp1250."),
    "separator": (str, "CHAR", _FILE, "One character, or tab or space."),
    "header": (int, "ROW", _FILE, "The row with the column names, from 1; 0 if there is none."),
    "sheet": (str, "NAME", _FILE, "A workbook's sheet, by name or number."),
    "table": (int, "N", _FILE, "Which of several tables in the file or sheet, from 1."),
    "decimal": (str, "point|comma", _FILE, "The decimal mark."),
    "dates": (str, "day-first|month-first", _FILE, "How to read 01/02/2020."),
}


def reading_options(without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Replace a command's `settings` parameter with the reading options, less those named in `without`."""
    names = [name for name in _OPTIONS if name not in without]

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def with_options(**given: Any) -> None:
            options = {name: given.pop(name, None) for name in names}
            command(**given, settings=_settings(options))

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own] + [_parameter(name) for name in names]
        vars(with_options)["__signature__"] = inspect.Signature(parameters)
        with_options.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_options

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    value_type, placeholder, panel, text = _OPTIONS[name]
    option = typer.Option(
        f"--{name}", metavar=placeholder, help=text, rich_help_panel=panel, show_default=False
    )
    annotation = cast(Any, Annotated)[value_type | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _settings(options: dict[str, Any]) -> "Settings":
    from somscape.tables import Settings

    given: dict[str, Any] = {
        name: _items(v) if isinstance(v, list) else v for name, v in options.items() if v not in (None, [])
    }
    settings = Settings.read(given.pop("settings")) if "settings" in given else Settings()
    kinds = dict.fromkeys(given.pop("categorical", ()), "category") | dict.fromkeys(
        given.pop("numeric", ()), "number"
    )
    missing = {"*": given.pop("missing")} if "missing" in given else {}
    # The file's "ignore" for what it took to be an identifier does not outlive that kind.
    recast = {name for name in kinds if settings.kinds.get(name) in ("identifier", "text")}
    uses = {name: use for name, use in settings.uses.items() if name not in recast}
    return replace(
        settings, **given, kinds=settings.kinds | kinds, missing=settings.missing | missing, uses=uses
    )


def _items(lists: list[str]) -> list[str]:
    """The items of comma lists. An item with a comma in it goes in double quotes."""
    return [item.strip() for row in csv.reader(lists, skipinitialspace=True) for item in row if item.strip()]


def named_after(file: str, ending: str) -> Path:
    """A path in the current folder: "data/sales.csv.gz" and "-map" give "sales-map"."""
    stem = Path(Path(file).name.removesuffix(".gz")).stem
    return Path(f"{'table' if file == '-' else stem}{ending}")
