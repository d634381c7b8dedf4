"""`somscape inspect`: how a file and each of its columns are read."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from somscape.cli.reading import Files, reading_options
from somscape.cli.terminal import note, print_table, say

if TYPE_CHECKING:
    from somscape.tables import Column, Roles, Settings, Table

_USES = {"form": "forms", "describe": "describes", "ignore": "left out"}
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces"}
_SPELLINGS = {"comma": "decimal commas", "day-first": "day-first dates", "month-first": "month-first dates"}
_MAX_LINES = 80


@reading_options()
def command(
    files: Files,
    settings: "Settings",
    as_json: Annotated[bool, typer.Option("--json", help="Print the same as JSON.")] = False,
) -> None:
    """Show how a table and each of its columns are read."""
    from somscape.tables import choose_roles, open_table

    table = open_table(files, settings)
    roles = choose_roles(table, settings)
    if as_json:
        print(json.dumps(_as_json(table, roles), indent=2))
    else:
        show_reading(table, roles, in_full=True)


def show_reading(table: "Table", roles: "Roles", in_full: bool = False) -> None:
    """Print how the file and each column were read. Unless `in_full`, a very wide table is cut short."""
    say(f"{table.title}: {table.n_rows:,} rows, {len(table.columns):,} columns{_layout(table)}", "bold")
    uses = roles.by_column()
    shown = table.columns if in_full else table.columns[:_MAX_LINES]
    rows = (
        [c.name, c.kind, _USES[uses[c.name]], f"{c.missing:,}" if c.missing else "", _detail(c)]
        for c in shown
    )
    print_table(["Column", "Kind", "Use", "Missing", "Values"], rows, right=[3])
    if hidden := len(table.columns) - len(shown):
        say(f"... and {hidden:,} more, which `somscape inspect` lists.")
    say("Correct a column with --categorical, --numeric, --ignore, --describe or --columns.", "dim")
    for text in table.notes:
        note(text)


def _layout(table: "Table") -> str:
    layout, spellings = table.reading.layout, {column.spelling for column in table.columns}
    parts = [
        layout.sheet and f"sheet {layout.sheet}",
        layout.encoding,
        layout.separator and len(table.columns) > 1 and _SEPARATORS.get(layout.separator, layout.separator),
        *(text for spelling, text in _SPELLINGS.items() if spelling in spellings),
    ]
    shown = ", ".join(str(part) for part in parts if part)
    return f" ({shown})" if shown else ""


def _detail(column: "Column") -> str:
    return (
        f"{column.summary} ({column.why})" if column.summary and column.why else column.summary or column.why
    )


def _as_json(table: "Table", roles: "Roles") -> dict[str, Any]:
    uses = roles.by_column()
    columns = [_column_json(column, uses[column.name]) for column in table.columns]
    return {
        "rows": table.n_rows,
        "columns": columns,
        "file": asdict(table.reading.layout),
        "notes": table.notes,
    }


def _column_json(column: "Column", use: str) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": column.name, "kind": column.kind, "missing": column.missing, "use": use}
    if column.has_levels:
        entry["levels"] = dict(zip(column.levels, column.counts, strict=True))
    elif column.low is not None and column.high is not None:
        plain: Any = column.show if column.kind == "date" else int if column.whole else float
        entry |= {"min": plain(column.low), "max": plain(column.high)}
    extras = {"missing_codes": column.missing_codes, "why": column.why}
    return entry | {key: value for key, value in extras.items() if value}
