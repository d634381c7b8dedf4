"""The segments, as the terminal shows them."""

import math
from string import ascii_uppercase
from typing import TYPE_CHECKING

from somscape.cli.terminal import say

if TYPE_CHECKING:
    from somscape.segments import Segment, Segmenter

FACTS = 3
COLUMNS = 5


def show_segments(seg: "Segmenter") -> None:
    """Print each segment's name, size, facts and outcomes, and how far to trust the whole."""
    from somscape.reports import phrases

    say()
    say(seg.verdict_, "bold")
    top = seg.partition_.top
    for segment in seg.segments_ if top is None else ():
        _show_segment(seg, segment, f"{segment.number:>2}")
    for group in () if top is None else top.segments:
        _show_segment(seg, group, f" {ascii_uppercase[group.number]}")
        for segment in seg.partition_.inside(group.number):
            say(f"    {segment.number:>4}  {segment.name} ({phrases.size_text(segment)})", "cyan")
    say()
    if seg.n_segments_ > 1:
        _show_trust(seg)
    for line in phrases.lineage_lines(seg) if not seg.edited_ else ():
        say(line)
    for warning in seg.warnings_:
        say(f"Warning: {warning}", "yellow")


def _show_segment(seg: "Segmenter", segment: "Segment", mark: str) -> None:
    from somscape.reports import phrases

    say()
    say(f"{mark}  {segment.name} ({phrases.size_text(segment)})", "bold cyan")
    for fact in segment.facts[:FACTS]:
        say(f"      {fact}")
    for outcome in phrases.telling_outcomes(segment):
        say(f"      outcome {phrases.outcome_line(seg, outcome)}", "green")
    for line in phrases.total_lines(seg, segment):
        say(f"      {line}", "green")


def _show_trust(seg: "Segmenter") -> None:
    partition = seg.partition_
    ranked = sorted(zip(-partition.importance, seg.histograms_, strict=True), key=lambda pair: pair[0])
    inputs = [histogram.label for _, histogram in ranked if histogram.role == "input"]
    say(f"Columns that matter most: {', '.join(inputs[:COLUMNS])}.")
    if seg.target_:
        basis = (
            f"The segments were steered by {seg.target_}, whose figures come from rows that did not steer."
        )
    else:
        explained = f"{partition.explained:.0%} of the variance, against {partition.explained_shuffled:.0%}"
        basis = f"The segments explain {explained} in a shuffled table."
    steadiness = f" Resampled rows give segments that agree at {partition.steadiness:.2f} (1 is fully)."
    say(basis if math.isnan(partition.steadiness) else basis + steadiness)
