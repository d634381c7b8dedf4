"""`somscape apply`: score new rows with a saved model."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from somscape.cli.reading import Files, named_after, reading_options
from somscape.cli.terminal import compile_notice, note, progress, say
from somscape.config.options import COLUMN_OPTIONS
from somscape.notes import Note
from somscape.reports.folder import ROW_PARTS, output_file, output_folder

if TYPE_CHECKING:
    from somscape.segments import Scored, Segmenter
    from somscape.tables import Settings


@reading_options(without=COLUMN_OPTIONS)
def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.somscape that a command wrote.")],
    files: Files,
    settings: "Settings",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default NAME-scored.csv.")] = None,
    fill: Annotated[bool, typer.Option("--fill", help="Fill missing cells from the map.")] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a page of what changed since the training rows."),
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Who each row is, to tell who changed segment.")
    ] = None,
    before: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The earlier rows for --key; by default the model's rows.csv."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Score many files on this Dask cluster; --out is then a folder."
        ),
    ] = None,
) -> None:
    """Score new rows with a saved model, reading them as it read its first table."""
    from somscape import Segmenter, load, reports
    from somscape.engines import connect
    from somscape.tables import write_csv

    loaded = load(model)
    kind = type(loaded).__name__
    if not hasattr(loaded, "apply"):
        raise ValueError(f"{model} holds a {kind}, which takes arrays in Python and not files.")
    for option, value in {"--fill": fill, "--report": report, "--key": key, "--scheduler": scheduler}.items():
        if value and not isinstance(loaded, Segmenter):
            raise ValueError(f"{option} needs a model from `somscape map`, and {model} holds a {kind}.")
    if before and not key:
        raise ValueError("--before needs --key, the column that says who each row is.")
    if scheduler and (fill or key):
        raise ValueError("--fill and --key work on one machine. Leave them out, or leave out --scheduler.")
    out = out or named_after(files[0], "-scored" if scheduler else "-scored.csv")
    if report and report.resolve() == out.resolve():
        raise ValueError("--report and --out name the same file.")
    with ExitStack() as stack:
        inputs: list[str | Path] = [*files, model, *filter(None, [before])]
        page = report and stack.enter_context(output_file(report, inputs))
        scratch = stack.enter_context(
            output_folder(out, ROW_PARTS) if scheduler else output_file(out, inputs)
        )
        stack.enter_context(compile_notice())
        step = stack.enter_context(progress())
        step("Scoring")
        if key and not before and not reports.attach_results(loaded, model.parent, only=key):
            raise ValueError(
                f"--key needs the earlier rows, and no rows.csv is beside {model}. Add --before FILE."
            )
        if scheduler:
            result = _on_cluster(loaded, files, settings, stack.enter_context(connect(scheduler)))
            reports.write_parts(result, scratch)
        else:
            result = loaded.apply(files, settings, **({"key": key, "before": before} if key else {}))
            reports.write_rows(result, scratch, fill=loaded.filler(result.table).values if fill else None)
        shares = getattr(result, "sample_shares", None)
        samples = out.with_name(f"{out.stem}-shares.csv")
        if shares is not None:
            write_csv(shares, stack.enter_context(output_file(samples, inputs)))
        if page:
            result.to_html(page)
        lines = reports.describe_rows(result, outcomes=bool(report))
    for line in lines:
        (note if isinstance(line, Note) else say)(line)
    say(f"Scored rows: {out}", "bold")
    if shares is not None:
        say(f"Each file's shares: {samples}", "bold")
    if report:
        say(f"Changes: {report}", "bold")


def _on_cluster(seg: "Segmenter", files: list[str], settings: "Settings", client: Any) -> "Scored":
    table = seg.read(files, settings, client)
    if not table.is_spread:
        raise ValueError(
            "A cluster scores several plain files, or a folder of parts, with a model that has no [prepare] steps. "
            "Leave out --scheduler."
        )
    return seg.apply(table)
