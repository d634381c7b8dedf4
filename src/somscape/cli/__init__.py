"""The `somscape` command. Each module here is one thin subcommand that imports its libraries when run."""

import atexit
import gc
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

COMMANDS = ("demo", "map", "inspect", "apply", "train", "compare", "documents", "search", "studio")

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _name in COMMANDS:
    app.command(_name)(import_module(f"somscape.cli.{_name}").command)


def _show_version(asked: bool) -> None:
    if asked:
        print(version("somscape"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn a table into a map with explained segments. Start with `somscape demo`."""


def main() -> None:
    """Run the command, and end a failure that the user can mend with one line and no traceback."""
    # The libraries make a million lasting objects; combing them at import and at exit is a third of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="somscape")
    except ValueError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        _fail("Out of memory. Use fewer columns or a smaller map.")


def _fail(message: str) -> None:
    sys.exit("error: " + "".join(c if c.isprintable() else " " for c in message))
