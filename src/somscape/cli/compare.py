"""`somscape compare`: models side by side on the same splits."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from somscape.cli import judging
from somscape.cli.map import open_report
from somscape.cli.reading import Files, named_after, reading_options
from somscape.cli.terminal import compile_notice, print_table, progress, say
from somscape.reports.folder import COMPARISON_FILES, check_folder

if TYPE_CHECKING:
    from somscape.lab import Comparison
    from somscape.tables import Settings


@reading_options(without=("describe",))
def command(
    files: Files,
    settings: "Settings",
    target: judging.Target,
    models: Annotated[
        str | None, typer.Option(help=f"A comma list of {judging.MODEL_NAMES}", metavar="NAMES")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The folder for the results; by default NAME-comparison.", metavar="DIR"),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open the report in a browser.")] = False,
    folds: Annotated[
        int | None, typer.Option(help="Cross-validate in this many folds; 5 by default.")
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(help="Use this many random splits; with --folds, repeat the folds.")
    ] = None,
    test_size: Annotated[
        float | None,
        typer.Option(
            help="The percentage of rows that a random split holds out; 30 by default.", min=1, max=99
        ),
    ] = None,
    in_order: judging.InOrder = False,
    together: judging.Together = None,
    labels: Annotated[
        bool, typer.Option(help="Without labels, maps are clustered and the classes only name the clusters.")
    ] = True,
    bands: judging.Bands = None,
    class_weight: judging.ClassWeight = None,
    positive: judging.Positive = None,
    search: judging.Search = False,
    by: Annotated[
        str | None, typer.Option(help="Also score each subgroup of this column.", metavar="COLUMN")
    ] = None,
    noise: Annotated[
        str | None,
        typer.Option(help="Levels of noise in the data, in percent, as in 5,10,20.", metavar="LEVELS"),
    ] = None,
    damage: Annotated[
        str | None,
        typer.Option(help="Percentages of units to make random, as in 10,25,50.", metavar="LEVELS"),
    ] = None,
    jobs: judging.Jobs = -1,
    scheduler: Annotated[
        str | None, typer.Option(help="Fit on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    seed: judging.Seed = 0,
) -> None:
    """Compare models of one column on the same splits, beside a linear model and a trivial one."""
    from somscape.lab import compare
    from somscape.reports import export_comparison

    out = out or named_after(files[0], "-comparison")
    check_folder(out, COMPARISON_FILES, files)
    with compile_notice(), progress() as step:
        step("Comparing")
        comparison = compare(
            files,
            target,
            models,
            folds=folds,
            repeats=repeats,
            test_size=test_size and test_size / 100,
            in_order=in_order,
            together=together,
            labels=labels,
            bands=judging.numbers("--bands", bands) or None,
            class_weight=judging.class_weights(class_weight),
            positive=positive,
            search=search,
            by=by,
            noise=judging.numbers("--noise", noise, per=100),
            damage=judging.numbers("--damage", damage, per=100),
            settings=settings,
            n_jobs=jobs,
            scheduler=scheduler,
            random_state=seed,
            progress=lambda share: step("Comparing", share),
        )
    export_comparison(comparison, out)
    judging.show_comparison(comparison)
    _show_curves(comparison)
    _show_subgroups(comparison)
    say(f"Report: {out / 'report.html'}, with the scores as CSV files beside it.", "bold")
    say("To save a model, run `somscape train` with the same table, target and settings, and --model.", "dim")
    if not no_open:
        open_report(out)


def _show_curves(comparison: "Comparison") -> None:
    from somscape.reports.comparison import score_text

    for perturbation in ("noise", "damage"):
        if len(curve := comparison.curve(perturbation)):
            wide = curve.pivot("level", index="model", values="mean")
            lines = [[model, *(score_text(comparison, s) for s in scores)] for model, *scores in wide.rows()]
            say("")
            print_table(
                [perturbation, *(f"{100 * float(level):g}%" for level in wide.columns[1:])],
                lines,
                right=range(1, wide.width),
            )


def _show_subgroups(comparison: "Comparison") -> None:
    from somscape.reports.comparison import score_text

    if len(subgroups := comparison.subgroups().sort("subgroup", maintain_order=True)):
        lines = [
            [name, f"{rows:,}", model, score_text(comparison, shared), score_text(comparison, alone)]
            for name, model, shared, alone, rows in subgroups.rows()
        ]
        say("")
        print_table(
            [str(comparison.by), "rows", "model", "trained on all", "trained alone"], lines, right=(1, 3, 4)
        )
