"""`somscape apply`: score new rows with a saved model."""

import inspect
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from somscape.cli.output import named_after, output_file
from somscape.cli.reading import Files, reading_options
from somscape.cli.terminal import compile_notice, progress, say

if TYPE_CHECKING:
    from somscape.tables import Settings


@reading_options(without=("settings", "columns", "ignore", "describe", "categorical", "numeric", "missing"))
def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.somscape that a command wrote.")],
    files: Files,
    settings: "Settings",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default NAME-scored.csv.")] = None,
    fill: Annotated[bool, typer.Option("--fill", help="Fill missing cells from the map.")] = False,
) -> None:
    """Score new rows with a saved model, reading them as it read its first table."""
    from somscape.storage import load

    loaded = load(model)
    score_files = getattr(loaded, "score_files", None)
    if score_files is None:
        raise ValueError(
            f"{model} holds a {type(loaded).__name__}, which takes arrays in Python and not files."
        )
    if fill and "fill" not in inspect.signature(score_files).parameters:
        raise ValueError(
            f"--fill needs a model from `somscape map`, and {model} holds a {type(loaded).__name__}."
        )
    options = {name: value for name, value in asdict(settings).items() if value not in (None, [], {})}
    out = out or named_after(files[0], "-scored.csv")
    with output_file(out) as scratch, compile_notice(), progress() as step:
        step("Scoring")
        lines = score_files(
            [Path(file) for file in files], scratch, **options, **({"fill": True} if fill else {})
        )
    for line in lines:
        say(line)
    say(f"Scored rows: {out}", "bold")
