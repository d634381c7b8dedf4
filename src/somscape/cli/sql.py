"""`somscape sql`: a saved model as one SELECT."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from somscape.cli.terminal import say
from somscape.reports.folder import output_file


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.somscape from `somscape map`.")],
    table: Annotated[str, typer.Argument(metavar="TABLE", help="The table's name in your database.")],
    dialect: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="duckdb, sqlite or postgres; or, untested, any that sqlglot knows."
        ),
    ] = "duckdb",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default the query is printed.")] = None,
) -> None:
    """Write one SELECT that gives every row of a database table its segment."""
    from somscape import Segmenter, load

    seg = load(model)
    if not isinstance(seg, Segmenter):
        raise ValueError(
            f"{model} holds a {type(seg).__name__}. Only a model from `somscape map` can be put into SQL."
        )
    query = f"{seg.to_sql(table, dialect)}\n".encode()
    if out is None:
        sys.stdout.buffer.write(query)
        return
    with output_file(out, [str(model)]) as scratch:
        scratch.write_bytes(query)
    say(f"The query: {out}", "bold")
