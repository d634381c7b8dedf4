"""The segments, as the terminal shows them."""

import math
from typing import TYPE_CHECKING

from somscape.cli.terminal import say

if TYPE_CHECKING:
    from somscape.segments import Outcome, Segment, Segmenter

FACTS = 3
COLUMNS = 5


def show_segments(seg: "Segmenter") -> None:
    """Print each segment's name, size, facts and outcomes, and how far to trust the whole."""
    from somscape.segments.findings import percent
    from somscape.wording import count

    labels = {histogram.name: histogram.label for histogram in seg.histograms_}
    say()
    say(seg.verdict_, "bold")
    for segment in seg.segments_:
        say()
        size = f"{count(segment.size, 'row')}, {percent(segment.share)}"
        say(f"{segment.number:>2}  {segment.name} ({size}; steadiness {segment.steadiness:.2f})", "bold cyan")
        for fact in segment.facts[:FACTS]:
            say(f"      {fact}")
        for outcome in _telling(segment):
            say(f"      outcome {_outcome_text(labels[outcome.column], outcome)}", "green")
    say()
    if seg.n_segments_ > 1:
        _show_trust(seg)
    for warning in seg.warnings_:
        say(f"Warning: {warning}", "yellow")


def _show_trust(seg: "Segmenter") -> None:
    partition = seg.partition_
    ranked = sorted(zip(-partition.importance, seg.histograms_, strict=True), key=lambda pair: pair[0])
    inputs = [histogram.label for _, histogram in ranked if histogram.role == "input"]
    say(f"Columns that matter most: {', '.join(inputs[:COLUMNS])}.")
    say(
        f"The segments explain {partition.explained:.0%} of the variance, against {partition.explained_shuffled:.0%} "
        f"in a shuffled table. Resampled rows give segments that agree at {partition.steadiness:.2f} (1 is fully)."
    )


def _telling(segment: "Segment") -> list["Outcome"]:
    """For each of the first few outcome columns, its mean or one level's share."""
    known = [outcome for outcome in segment.outcomes if not math.isnan(outcome.value)]
    columns = list(dict.fromkeys(outcome.column for outcome in known))[:FACTS]
    return [_one_of([outcome for outcome in known if outcome.column == column]) for column in columns]


def _one_of(levels: list["Outcome"]) -> "Outcome":
    """Of two levels the rarer, so that segments can be compared; of more, the one most above its usual share."""
    if len(levels) == 2:
        return min(levels, key=lambda level: level.overall)
    return max(levels, key=lambda level: level.value - level.overall)


def _outcome_text(label: str, outcome: "Outcome") -> str:
    numbers = (outcome.value, outcome.low, outcome.high, outcome.overall)
    value, low, high, overall = (_number(n) if outcome.level is None else f"{n:.0%}" for n in numbers)
    what = f"mean {label}" if outcome.level is None else f"{label} = {outcome.level}"
    return (
        f"{what}: {value}{'' if math.isnan(outcome.low) else f' ({low} to {high})'} here, {overall} overall"
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
