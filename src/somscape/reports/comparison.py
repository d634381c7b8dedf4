"""The files that hold a comparison of models, and its verdict in words."""

import math
from os import PathLike
from pathlib import Path

from somscape.lab import Comparison
from somscape.reports.folder import output_folder
from somscape.tables import write_csv
from somscape.wording import quote


def export_comparison(comparison: Comparison, folder: str | PathLike[str]) -> None:
    """Write report.html, scores.csv and runs.csv, and for classes classes.csv and gains.csv."""
    with output_folder(Path(folder)) as scratch:
        comparison.to_html(scratch / "report.html")
        write_csv(comparison.summary(), scratch / "scores.csv")
        write_csv(comparison.runs, scratch / "runs.csv")
        if comparison.target.classes:
            write_csv(comparison.classes(), scratch / "classes.csv")
            write_csv(comparison.gains(), scratch / "gains.csv")


def verdict_lines(comparison: Comparison) -> list[str]:
    """Which model is best, whether any beats guessing, and which ranks the rows best."""
    verdict = comparison.verdict()
    lines = {line["model"]: line for line in comparison.summary().to_dicts()}
    measure = comparison.target.measures[0]
    best = score_text(comparison, lines[verdict.best[0]]["mean"])
    guess = "the commonest class" if comparison.target.classes else "the mean"
    baseline = f"always answering {guess} gives {score_text(comparison, lines['baseline']['mean'])}"
    if not verdict.beat_guessing:
        said = [f"No model clearly beats guessing in {measure}: {baseline}."]
    elif len(verdict.best) > 1:
        said = [f"A tie at a mean {measure} of {best}: {', '.join(verdict.best)}; {baseline}."]
    else:
        said = [f"The best mean {measure} is {best}, by {verdict.best[0]}; {baseline}."]
    if verdict.beat_guessing and verdict.close:
        said.append(f"Within one deviation of the best, and so about as good: {', '.join(verdict.close)}.")
    if comparison.positive is not None and verdict.beat_chance:
        top = lines[verdict.beat_chance[0]]
        names = [name for name in verdict.beat_chance if round(lines[name]["auc"], 3) == round(top["auc"], 3)]
        said.append(f"The best ranking of rows has an AUC of {top['auc']:.3f}, by {', '.join(names)}.")
        if top["lift"] is not None:
            label = quote(comparison.target.labels[comparison.positive])
            said.append(
                f"In the top tenth by {top['model']}, {label} is {top['lift']:.1f} times as common as in all rows."
            )
    return said


def score_text(comparison: Comparison, score: float | None) -> str:
    """An accuracy as a percentage, or an error with the decimals that give the usual one three digits."""
    if score is None:
        return "-"
    if comparison.target.classes:
        return f"{score:.1%}"
    usual = comparison.runs.select("score").median().item()
    if not 1e-4 < usual < math.inf:
        return f"{score:.3g}"
    return f"{score:,.{max(0, 2 - math.floor(math.log10(usual)))}f}"
