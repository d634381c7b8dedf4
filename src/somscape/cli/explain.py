"""`somscape explain`: why a model gives one row its answer."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from somscape.cli.reading import Files, reading_options
from somscape.cli.terminal import compile_notice, print_table, progress, say
from somscape.config.options import COLUMN_OPTIONS

if TYPE_CHECKING:
    from somscape.tables import Settings, Table


@reading_options(without=COLUMN_OPTIONS)
def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model from `somscape map` or `train`.")],
    files: Files,
    settings: "Settings",
    row: Annotated[int | None, typer.Option(metavar="N", min=1, help="The row's number, from 1.")] = None,
    key: Annotated[str | None, typer.Option(metavar="COLUMN=VALUE", help="Or what says who it is.")] = None,
) -> None:
    """Say why one row is in its segment and not the runner-up, or what drove its prediction."""
    from somscape import Segmenter, load, reports

    if (row is None) == (key is None) or (key is not None and "=" not in key):
        raise ValueError("Say which row, with either --row N or --key COLUMN=VALUE.")
    loaded = load(model)
    if not hasattr(loaded, "explain"):
        raise ValueError(f"{model} holds a {type(loaded).__name__}, which does not explain its answers.")
    with compile_notice(), progress() as step:
        step("Reading")
        table = loaded.read(files, settings)
        place = _find(table, row, key)
        if isinstance(loaded, Segmenter):
            explanation = reports.explain_row(loaded, table, place)
        else:
            from somscape.reports.drivers import explain_prediction

            explanation = explain_prediction(loaded, table, place)
    say(f"Row {place + 1:,} of {table.title}" + (f" ({key})" if key else ""), "bold")
    for line in explanation.lines:
        say(line)
    if explanation.cells:
        say()
        print_table(explanation.headers, explanation.cells, right=[len(explanation.headers) - 1])


def _find(table: "Table", row: int | None, key: str | None) -> int:
    from somscape.tables.keys import find_row

    if row is None:
        column, _, value = str(key).partition("=")
        return find_row(table, column.strip(), value)
    if row > table.n_rows:
        raise ValueError(f"There is no row {row:,}: {table.title} has {table.n_rows:,}.")
    return row - 1
