"""Columns that should not be trained on because of what they mean: outcomes, and our own earlier results."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from somscape.notes import Note
from somscape.tables.columns import Column, Role
from somscape.tables.inference import names
from somscape.tables.samples import SAMPLE
from somscape.wording import some

_OWN_PREFIX = "somscape_"


class _Results(NamedTuple):
    """The columns that a command adds to rows: the first, those that may follow it, and one of them that must."""

    first: re.Pattern[str]
    others: re.Pattern[str]
    needed: str


_RESULTS = (
    _Results(
        re.compile("segment"),
        re.compile("segment_name|unit|distance|far|map_x|map_y|runner_up|margin"),
        "unit",
    ),
    _Results(re.compile("topic"), re.compile("topic_name|unit|note"), "unit"),
    _Results(
        re.compile("predicted_.+"), re.compile("probability(?:_.+)?|spread|out_of_range"), "out_of_range"
    ),
)
_OUTCOME = Note("outcome", "an outcome", remedy="--include trains on it")
_OWN_RESULT = Note("own_result", "an earlier result", remedy="--include trains on it")


def suggest_roles(columns: list[Column]) -> None:
    """Change the default role of the columns that are earlier results or evident outcomes."""
    for column in _own_results(columns):
        column.role = Role.LEFT_OUT
        column.why = _OWN_RESULT
    inputs = [column for column in columns if column.role == Role.INPUT]
    for column in inputs:
        if names.is_outcome(column.name, column.distinct, column is inputs[-1]):
            column.role = Role.OUTCOME
            column.why = _OUTCOME


def is_suggested(column: Column) -> bool:
    """Whether `suggest_roles` gave the column its role."""
    return column.why is not None and column.why.code in (_OUTCOME.code, _OWN_RESULT.code)


def role_notes(columns: list[Column], may_steer: bool) -> list[Note]:
    """What to say of these columns, which a guess has kept from being inputs."""
    by_code: dict[str, list[str]] = {}
    for column in columns:
        by_code.setdefault(column.why.code if column.why else "", []).append(column.name)
    notes = []
    for name in by_code.get(_OUTCOME.code, ()):
        remedy = (
            f"--target {name} steers the segments by it, and " * may_steer
            + f"--include {name} makes it an input"
        )
        notes.append(
            Note(_OUTCOME.code, "looks like an outcome, so it is not trained on", name, remedy=remedy)
        )
    if found := by_code.get(_OWN_RESULT.code):
        message = f"Left out {some(found, 8)}, the results of an earlier run"
        notes.append(Note(_OWN_RESULT.code, message, remedy="--include trains on them"))
    if found := by_code.get("serial", []) + by_code.get("many_levels", []):
        message = f"Left out {some(found, 8)} as identifiers or text"
        notes.append(Note("identifiers", message, remedy="--numeric or --categorical undoes that"))
    return notes


def _own_results(columns: list[Column]) -> Iterator[Column]:
    """A table may have a segment or a distance of its own, so ours are known by standing together."""
    bare = [column.name.replace(_OWN_PREFIX, "") for column in columns]
    for place, name in enumerate(bare):
        if not (kind := next((each for each in _RESULTS if each.first.fullmatch(name)), None)):
            continue
        run = list(takewhile(kind.others.fullmatch, bare[place + 1 :]))
        if kind.needed in run and (kind.needed != "unit" or (len(run) > 1 and _is_numbered(columns[place]))):
            copies = {f"{other}_prepared" for other in bare}
            prepared = [column for column in columns[:place] if column.name in copies]
            sample = [columns[place - 1]] if place and bare[place - 1] == SAMPLE else []
            yield from (*prepared, *sample, *columns[place : place + 1 + len(run)])


def _is_numbered(column: Column) -> bool:
    return column.whole or column.numeric_levels or column.kind == "identifier"
