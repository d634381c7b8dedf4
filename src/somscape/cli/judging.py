"""What `train` and `compare` share: their options, and how they print scores."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from somscape.cli.terminal import note, print_table, say
from somscape.config.registry import MAPS, PREDICTORS

if TYPE_CHECKING:
    from somscape.lab import Comparison

MODEL_NAMES = (
    f"{', '.join(PREDICTORS)}; or a map: {', '.join(MAPS)}. "
    "Parameters go in brackets: 'lvq(n_prototypes=50)'."
)

Target = Annotated[str, typer.Option(help="The column to predict.", metavar="COLUMN", show_default=False)]
Bands = Annotated[
    str | None, typer.Option(help="Cut a numeric target into classes, as in 30,50.", metavar="CUTS")
]
Search = Annotated[
    bool,
    typer.Option("--search", help="Search for the best steps of preparation, and a map's size and radius."),
]
InOrder = Annotated[
    bool,
    typer.Option(
        "--in-order", help="Make folds of consecutive rows, for a series whose neighbors are alike."
    ),
]
Together = Annotated[
    str | None,
    typer.Option(help="Keep rows that share this column's value on one side of a split.", metavar="COLUMN"),
]
Jobs = Annotated[int, typer.Option(help="The number of processes; -1 is one for each core.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same results.")]


def numbers(option: str, text: str | None, per: float = 1) -> list[float]:
    """The numbers of a comma list, divided by `per`."""
    try:
        return [float(part.strip().removesuffix("%")) / per for part in text.split(",")] if text else []
    except ValueError:
        raise ValueError(
            f"{option} takes numbers with commas between them, such as 10,25; not {text}."
        ) from None


def show_scores(comparison: "Comparison") -> None:
    """Print what was predicted from what, the models' scores, and their failures."""
    target = comparison.target
    (first, second) = comparison.target.measures
    for line in comparison.notes:
        note(line)
    kind = f"{len(target.classes)} classes" if target.classes else "a number"
    say(
        f"{target.name} ({kind}) from {len(comparison.inputs):,} columns of {comparison.n_rows:,} rows, "
        f"by {comparison.protocol}:"
    )
    lines = [
        [model, *(score_text(comparison, value) for value in scores), f"{seconds:.3f}"]
        for model, *scores, seconds, _ in comparison.summary().drop_nulls("mean").rows()
    ]
    print_table(
        ["model", first, "deviation", "best split", second, "seconds a fit"], lines, right=range(1, 6)
    )
    for model, error, fits in comparison.failures().rows():
        say(f"{model} failed in {fits:,} of its fits: {error}", "yellow")


def score_text(comparison: "Comparison", score: float | None) -> str:
    """An accuracy as a percentage, or an error with the decimals that give the usual one three digits."""
    if score is None:
        return "-"
    if comparison.target.classes:
        return f"{score:.1%}"
    usual = comparison.runs.select("score").median().item()
    if not 1e-4 < usual < math.inf:
        return f"{score:.3g}"
    return f"{score:,.{max(0, 2 - math.floor(math.log10(usual)))}f}"
