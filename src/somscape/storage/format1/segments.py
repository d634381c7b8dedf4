"""From format 1: the classes of its package `segments`."""

from somscape.storage.nodes import Node, State, Upgrade


def _segmenter(state: State) -> Node:
    if state["settings"] is not None:  # A parameter at its default gave way to the settings.
        state["method"] = None if state["method"] == "auto" else state["method"]
        state["random_state"] = "settings" if state["random_state"] == 0 else state["random_state"]
    if "map_" in state:
        _withhold_quoted_cells(state)
    return Node("segmenter", state)


def _withhold_quoted_cells(state: State) -> None:
    """Format 1 kept notes as sentences, which quoted cells of columns that a page must not show."""
    left_out = [report.state for report in state["readings_"] if report.state["role"] == "left out"]
    starts = tuple(f"{report['name']}: " for report in left_out)
    state["notes_"] = [note for note in state["notes_"] if not note.startswith(starts)]
    for report in left_out:
        report["note"] = report["note"].partition(" such as ")[0].rstrip(",")


UPGRADES: dict[str, Upgrade] = {
    "segments.Reading": "column-report",
    "segments.Fact": "fact",
    "segments.Histogram": "histogram",
    "segments.Outcome": "outcome",
    "segments.Yardstick": "outlier-scorer",
    "segments.Partition": "partition",
    "segments.Rule": "rule",
    "segments.Segment": "segment",
    "segments.Segmenter": _segmenter,
    "segments.Unusual": "unusual-row",
}
