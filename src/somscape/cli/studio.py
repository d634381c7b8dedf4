"""`somscape studio`: set up a map in the browser, and watch it learn."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from somscape.cli.reading import reading_options
from somscape.cli.terminal import compile_notice, say

if TYPE_CHECKING:
    from somscape.tables import Settings


@reading_options(without=("settings", "columns", "ignore", "describe", "categorical", "numeric", "missing"))
def command(
    settings: "Settings",
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A table, a folder or zip of documents, or a saved model."),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", help="On 127.0.0.1; by default a free one.", show_default=False)
    ] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
) -> None:
    """Set up a map in the browser, and watch it learn."""
    from somscape.studio import Studio

    _end_as_on_ctrl_c()
    with suppress(KeyboardInterrupt), compile_notice(), Studio(file, settings, port=port) as studio:
        say(f"The studio is at {studio.url}", "bold")
        say("Press Ctrl-C to end it. Runs that you have not saved end with it.", "dim")
        if not no_open and sys.stdin.isatty() and sys.stdout.isatty():
            import webbrowser

            webbrowser.open(studio.ticket_url)
        studio.wait()


def _end_as_on_ctrl_c() -> None:
    """So that the temporary files are also removed when the terminal is closed or the process is told to end."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
