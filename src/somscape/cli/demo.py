"""`somscape demo`: the main job on the Palmer penguins."""

from pathlib import Path
from typing import Annotated

import typer

from somscape.cli.map import open_report, run
from somscape.cli.terminal import say

LABELS = {
    "bill_length_mm": "bill length (mm)",
    "bill_depth_mm": "bill depth (mm)",
    "flipper_length_mm": "flipper length (mm)",
    "body_mass_g": "body mass (g)",
}


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")] = Path(
        "somscape-demo"
    ),
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open the report in a browser.")] = False,
) -> None:
    """Find and explain the kinds of penguins in a built-in table, without being told their species."""
    from somscape.segments.demo import PENGUINS_CREDIT, PENGUINS_FILE
    from somscape.tables import Settings

    say(PENGUINS_CREDIT, "dim")
    run([str(PENGUINS_FILE)], Settings(describe=["species"], labels=LABELS), out)
    say("Now try your own table: somscape map FILE")
    if not no_open:
        open_report(out)
