"""`somscape map`: from a table to explained segments."""

import sys
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from somscape.cli.inspect import show_reading
from somscape.cli.reading import Files, named_after, reading_options
from somscape.cli.summary import show_segments
from somscape.cli.terminal import compile_notice, note, progress, say
from somscape.reports.folder import SEGMENT_FILES, check_folder, is_foreign

if TYPE_CHECKING:
    from somscape.segments import Segmenter
    from somscape.tables import Settings


def _option(panel: str, placeholder: str, text: str) -> Any:
    return typer.Option(metavar=placeholder, help=text, rich_help_panel=panel, show_default=False)


def _flag(panel: str, name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel, show_default=False)


@reading_options(for_map=True)
def command(
    context: typer.Context,
    files: Files,
    settings: "Settings",
    out: Annotated[
        Path | None, _option("Results", "DIR", "By default NAME-map, in the current folder.")
    ] = None,
    split: Annotated[bool, _flag("Results", "--split", "Also write one file for each segment.")] = False,
    workbook: Annotated[bool, _flag("Results", "--workbook", "Also write profiles.xlsx.")] = False,
    slides: Annotated[
        bool, _flag("Results", "--slides", "Also write slides.pptx, an editable deck.")
    ] = False,
    report_rows: Annotated[
        Literal["sample", "all-columns", "none"],
        _option("Results", "WHICH", "sample (without identifiers and free text), all-columns or none."),
    ] = "sample",
    no_open: Annotated[bool, _flag("Results", "--no-open", "Do not open the report in a browser.")] = False,
    scheduler: Annotated[str | None, _option("Map", "ADDRESS", "Run on this Dask cluster.")] = None,
) -> None:
    """Map a table, find its segments and explain them."""
    out = out or named_after(files[0], "-map")
    run(
        files,
        settings,
        out,
        scheduler,
        split=split,
        workbook=workbook,
        slides=slides,
        report_rows=report_rows,
    )
    if is_foreign(out / "settings.toml") and not context.params.get("settings"):
        note(
            f"Your edits to {out / 'settings.toml'} were not used. To use them, add --settings and that path."
        )
    if not no_open:
        open_report(out)


def run(
    files: list[str], settings: "Settings", out: Path, scheduler: str | None = None, **export: Any
) -> None:
    """Do the job, write the results into `out`, and print what was found."""
    from somscape.config.map_config import MapConfig
    from somscape.engines import connect, require_cuda
    from somscape.explorer.payload import check_units
    from somscape.reports.segments import require_slides

    check_units(MapConfig.of(settings.map).most_units)  # A mistake is refused before a large file is read.
    if settings.map.get("device") == "cuda":
        require_cuda()
    if export.get("slides"):
        require_slides()
    check_folder(out, SEGMENT_FILES, files)
    with compile_notice(), progress() as step, connect(scheduler) if scheduler else nullcontext() as client:
        seg = _fit(files, settings, client, step, export.get("split", False))
        step("Writing", 0.85)
        seg.export(out, **export)
    show_segments(seg)
    say()
    say(f"Report: {out / 'report.html'}", "bold")
    if is_foreign(out / "settings.toml"):
        say(
            f"{out / 'settings.toml'} is as you left it; this run's settings are in settings-used.toml.",
            "dim",
        )
    else:
        say(
            f"To label codes or name segments, edit {out / 'settings.toml'} and pass it as --settings.", "dim"
        )


def open_report(out: Path) -> None:
    """Open the report in a browser, if a person is at the terminal."""
    if sys.stdin.isatty() and sys.stdout.isatty():
        import webbrowser

        webbrowser.open((out / "report.html").resolve().as_uri())


def _fit(
    files: list[str], settings: "Settings", client: Any, step: Callable[..., None], split: bool
) -> "Segmenter":
    from somscape.maps import Frame
    from somscape.segments import Segmenter
    from somscape.segments.reviewing import NameWithheld
    from somscape.tables import Role, Roles, as_table, choose_roles

    def watch(frame: Frame) -> None:
        step("Training the map" if frame.progress < 1 else "Finding segments", 0.25 + 0.35 * frame.progress)

    step("Reading", 0.0)
    settings, earlier = Segmenter(settings=settings).resolved_settings()
    table = as_table(files, settings, client=None if split else client)  # Only this machine splits rows.
    if not settings.prepare:
        show_reading(table, choose_roles(table, settings))
    step("Training the map", 0.25)
    with warnings.catch_warnings(action="ignore", category=NameWithheld):  # The summary has it.
        seg = Segmenter(like=earlier, settings=settings).fit(table, callbacks=[watch], client=client)
    if settings.prepare and seg.table_ is not None:
        show_reading(seg.table_, Roles({reading.name: Role(reading.role) for reading in seg.readings_}))
    later = [] if settings.prepare or seg.table_ is None else seg.table_.notes[len(table.notes) :]
    for text in [*later, *seg.encoding_.notes]:
        note(text)
    return seg
