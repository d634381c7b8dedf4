"""Printing for people. Text from a user's file is never taken for markup or for a terminal's control codes."""

import os
import sys
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from somscape.notes import Note

if TYPE_CHECKING:
    from rich.console import Console

_PIPED_WIDTH = 200


@cache
def console(stderr: bool = False) -> "Console":
    """The console for results, or with `stderr` the one for progress."""
    from rich.console import Console

    class Patient(Console):
        def on_broken_pipe(self) -> None:
            """The reader has seen enough, as `head` does, but the files must still be written."""
            self.quiet = True
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPED_WIDTH
    return Patient(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def safe(text: object) -> str:
    """Text on one line, without control codes, and in characters that the terminal can show."""
    plain = "".join(
        " " if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp") else c for c in str(text)
    )
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return plain.encode(encoding, "replace").decode(encoding)


def say(text: str = "", style: str | None = None) -> None:
    """Print one line of the result."""
    console().print(safe(text), style=style, soft_wrap=True)


def note(text: str) -> None:
    """Print something that the user should know. Only here does a `Note` show its examples."""
    say(f"Note: {text.with_examples() if isinstance(text, Note) else text}", "yellow")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[int] = ()) -> None:
    """Print aligned columns. Those whose places are in `right` are flush right."""
    from rich.table import Table

    table = Table(box=None, pad_edge=False, header_style="bold")
    for place, header in enumerate(headers):
        table.add_column(safe(header), justify="right" if place in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(safe, row))
    if console().is_terminal:
        console().print(table)
        return
    for line in console().render_lines(table, pad=False):
        say("".join(segment.text for segment in line).rstrip())


@contextmanager
def progress() -> Iterator[Callable[..., None]]:
    """Yield ``step(stage, done=None)``, which shows a bar on a terminal and else prints each stage once."""
    if not console(stderr=True).is_terminal:
        announce = cache(lambda stage: console(stderr=True).print(f"{safe(stage)}..."))
        yield lambda stage, done=None: announce(stage)
        return
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda stage, done=None: bar.update(
            task, description=safe(stage), completed=0.999 * (done or 0)
        )


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say, once, if Numba has to compile inside the block. Loading from its cache says nothing."""
    from numba.core import event

    unsaid = threading.Lock()

    class Notice(event.Listener):
        def on_start(self, _: Any) -> None:
            if unsaid.acquire(blocking=False):
                console(stderr=True).print("Compiling for this processor; later runs skip this.", style="dim")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
