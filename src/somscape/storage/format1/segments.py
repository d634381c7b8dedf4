"""From format 1: the classes of its package `segments`."""

import tomllib

from somscape.storage.nodes import Node, State, Upgrade


def _segmenter(state: State) -> Node:
    if state["settings"] is not None:  # A parameter at its default gave way to the settings.
        state["method"] = None if state["method"] == "auto" else state["method"]
        state["random_state"] = "settings" if state["random_state"] == 0 else state["random_state"]
    if "map_" in state:
        _withhold_quoted_cells(state)
        _mark_given_names(state)
        state["outlier_scorer_"] = state.pop("yardstick_")
        state["weight_column_"] = None
        state |= {"outcome_columns_": [], "edited_": [], "resamples_": {}, "lineage_": None, "totals_": []}
    return Node("segmenter", state | {"total": None, "target": None, "row_weights": None})


def _segment(state: State) -> Node:
    return Node("segment", state | {"named": False, "totals": {}})


def _mark_given_names(state: State) -> None:
    """Only the settings said which names a person had given."""
    names = tomllib.loads(state["settings_text_"]).get("segment_names", {})
    for segment in state["partitions_"][state["n_segments_"]].state["segments"]:
        segment.state["named"] = str(segment.state["number"]) in names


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
    "segments.Histogram": lambda state: Node(
        "histogram", state | {"held_out": None, "squared_weights": None}
    ),
    "segments.Outcome": "outcome",
    "segments.Yardstick": lambda state: Node("outlier-scorer", state | {"tails": {}, "rarity": 1.0}),
    "segments.Partition": lambda state: Node("partition", state | {"top": None}),
    "segments.Rule": "rule",
    "segments.Segment": _segment,
    "segments.Segmenter": _segmenter,
    "segments.Unusual": "unusual-row",
}
