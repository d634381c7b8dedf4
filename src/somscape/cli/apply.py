"""`somscape apply`: score new rows with a saved model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from somscape.cli.reading import Files, named_after, reading_options
from somscape.cli.terminal import compile_notice, note, progress, say
from somscape.config.options import COLUMN_OPTIONS
from somscape.notes import Note
from somscape.reports.folder import output_file

if TYPE_CHECKING:
    from somscape.tables import Settings


@reading_options(without=COLUMN_OPTIONS)
def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.somscape that a command wrote.")],
    files: Files,
    settings: "Settings",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default NAME-scored.csv.")] = None,
    fill: Annotated[bool, typer.Option("--fill", help="Fill missing cells from the map.")] = False,
) -> None:
    """Score new rows with a saved model, reading them as it read its first table."""
    from somscape import Segmenter, load, reports

    loaded = load(model)
    kind = type(loaded).__name__
    if not hasattr(loaded, "apply"):
        raise ValueError(f"{model} holds a {kind}, which takes arrays in Python and not files.")
    if fill and not isinstance(loaded, Segmenter):
        raise ValueError(f"--fill needs a model from `somscape map`, and {model} holds a {kind}.")
    out = out or named_after(files[0], "-scored.csv")
    with output_file(out, files) as scratch, compile_notice(), progress() as step:
        step("Scoring")
        result = loaded.apply(files, settings)
        reports.write_rows(result, scratch, fill=loaded.filler(result.table).values if fill else None)
    for line in reports.describe_rows(result):
        (note if isinstance(line, Note) else say)(line)
    say(f"Scored rows: {out}", "bold")
