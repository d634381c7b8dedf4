"""What `train` and `compare` share: their options, and how they print scores."""

from typing import TYPE_CHECKING, Annotated

import typer

from somscape.cli.terminal import note, print_table, safe, say
from somscape.config.options import parse_names
from somscape.config.registry import MAPS, PREDICTORS
from somscape.wording import count, quote

if TYPE_CHECKING:
    from somscape.lab import Comparison

MODEL_NAMES = (
    f"{', '.join(PREDICTORS)}; or a map: {', '.join(MAPS)}. "
    "Parameters go in brackets: 'lvq(n_prototypes=50)'."
)
SHOWN_CLASSES = 8
SHOWN_PERCENTS = (5, 10, 20, 30, 50, 75)
BAR_WIDTH = 40

Target = Annotated[str, typer.Option(help="The column to predict.", metavar="COLUMN", show_default=False)]
Bands = Annotated[
    str | None, typer.Option(help="Cut a numeric target into classes, as in 30,50.", metavar="CUTS")
]
ClassWeight = Annotated[
    str | None,
    typer.Option(
        help="Make rare classes count more: balanced, or weights as in yes=5,no=1.", metavar="WEIGHTS"
    ),
]
Positive = Annotated[
    str | None,
    typer.Option(help="The class whose lift and gains are shown; by default the rarest.", metavar="CLASS"),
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


def class_weights(text: str | None) -> str | dict[str, float] | None:
    """What --class-weight says."""
    if text in (None, "balanced"):
        return text
    pairs = [item.rpartition("=") for item in parse_names([str(text)])]
    try:
        return {name.strip(): float(weight if equals else "") for name, equals, weight in pairs}
    except ValueError:
        raise ValueError(
            f"--class-weight takes balanced, or classes with weights, such as yes=5; not {text}."
        ) from None


def show_comparison(comparison: "Comparison", model: str | None = None) -> None:
    """Print what was predicted from what, the models' scores and failures, and the verdict.

    The gains chart is that of `model`, or else of the one that ranks the rows best.
    """
    from somscape.reports.comparison import verdict_lines

    target = comparison.target
    for line in comparison.notes:
        note(line)
    kind = f"{len(target.classes)} classes" if target.classes else "a number"
    say(
        f"{target.name} ({kind}) from {count(len(comparison.inputs), 'column')} of {comparison.n_rows:,} rows, "
        f"by {comparison.protocol}:"
    )
    _show_scores(comparison)
    for name, error, fits in comparison.failures().rows():
        say(f"{name} failed in {fits:,} of its fits: {error}", "yellow")
    if target.classes:
        _show_recalls(comparison, model)
        _show_gains(comparison, model or next(iter(comparison.verdict().beat_chance), None))
    say()
    for line in verdict_lines(comparison):
        say(line)


def _show_scores(comparison: "Comparison") -> None:
    from somscape.reports.comparison import score_text

    first, second = comparison.target.measures
    headers = ["model", first, "deviation", "best split", second]
    headers += ["AUC", "lift"] * bool(comparison.target.classes) + ["seconds a fit"]
    lines = [
        [
            line["model"],
            *(score_text(comparison, line[key]) for key in ("mean", "deviation", "best", "second")),
            *(
                _shown(line[key], style)
                for key, style in (("auc", ".3f"), ("lift", ".1f"), ("seconds", ".3f"))
                if key in line
            ),
        ]
        for line in comparison.summary().drop_nulls("mean").to_dicts()
    ]
    print_table(headers, lines, right=range(1, len(headers)))


def _show_recalls(comparison: "Comparison", model: str | None) -> None:
    """A line for each model or, with many classes, only the worst classes of `model` or else the best one."""
    classes = comparison.classes().drop_nulls("recall")
    say()
    if classes["class"].n_unique() > SHOWN_CLASSES:
        best = model or classes["model"][0]
        worst = classes.filter(model=best).sort("recall", maintain_order=True).head(SHOWN_CLASSES)
        recalls = ", ".join(
            f"{label} {recall:.0%}" for label, recall in worst.select("class", "recall").rows()
        )
        say(f"The classes with the lowest recall by {best}: {recalls}.")
        return
    labels = classes["class"].unique(maintain_order=True).to_list()
    recall_of = {
        (name, label): recall for name, label, recall in classes.select("model", "class", "recall").rows()
    }
    lines = [
        [name, *(_shown(recall_of.get((name, label)), ".1%") for label in labels)]
        for name in classes["model"].unique(maintain_order=True)
    ]
    print_table(["recall of", *labels], lines, right=range(1, 1 + len(labels)))


def _show_gains(comparison: "Comparison", model: str | None) -> None:
    if model is None:
        return
    gains = comparison.gains().filter(model=model).drop_nulls()
    if len(gains) and comparison.positive is not None:
        say()
        say(f"Rows ranked by {model} for {quote(comparison.target.labels[comparison.positive])}:")
        block = "█" if safe("█") == "█" else "#"
        lines = [
            [f"{top:.0%}", f"{lift:.1f}", f"{found:.0%}", block * round(BAR_WIDTH * found)]
            for _, top, found, lift in gains[[percent - 1 for percent in SHOWN_PERCENTS]].rows()
        ]
        print_table(["top", "lift", "found", ""], lines, right=range(3))


def _shown(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
