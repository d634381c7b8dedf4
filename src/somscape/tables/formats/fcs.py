"""Flow and mass cytometry's FCS files, compensated and transformed as the field does before clustering."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.config.settings import Settings
from somscape.notes import AmbiguousError, Note
from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.tables.formats.channels import Channel, Purpose, is_compensated, is_mass, read_channels
from somscape.tables.formats.damage import unless_damaged
from somscape.tables.formats.raw_table import RawTable
from somscape.tables.formats.spillover import Spillover
from somscape.wording import count, number_text, some

MASS_COFACTOR = 5.0
FLOW_COFACTOR = 150.0
# The noise round 0 grows with the top of a cytometer's scale: log amplifiers, 18 bits, 20 bits, and more.
_FLOW_COFACTORS = ((2**14, 5.0), (2**19, FLOW_COFACTOR), (2**21, 600.0), (np.inf, 3000.0))
_HIGHEST_TRANSFORMED = 16  # arcsinh and logicle stay under this; a raw stain goes far beyond.
_JUDGED_EVENTS = 10_000
_DESCRIBES = {
    Purpose.INSTRUMENT: Note("instrument", "time, scatter or the like", remedy="--include trains on it"),
    Purpose.SIGNAL: Note("no_marker", "no marker of its own", remedy="--include trains on it"),
}


class _Preparation(NamedTuple):
    """What is done to a file's events: the matrix, and arcsinh on the channels at `raw`."""

    spillover: Spillover | None
    raw: list[int]
    cofactor: float

    def apply(self, events: Array) -> Array:
        """Events by channels in; channels by events out."""
        columns = np.array(events.T, order="C")
        if self.spillover:
            columns[self.spillover.places] = self.spillover.compensated(events).T
        for place in self.raw if self.cofactor else ():
            np.arcsinh(columns[place] / np.float32(self.cofactor), out=columns[place])
        return columns


def fcs_cells(path: Path, title: str, settings: Settings, earlier: Layout | None, keep: bool) -> RawTable:
    """The cells of an FCS file. It is prepared as the `earlier` one was, and read again unless told to `keep`."""
    file = _data_set(path, title, settings.table)
    events = _events(file, title)
    mass = is_mass(file.pnn_labels, file.text.get("cyt", ""))
    channels = read_channels(file.pnn_labels, file.pns_labels, mass)
    layout = Layout("fcs", cofactor=settings.cofactor, spillover=settings.spillover)
    if earlier is not None:
        layout.cofactor = earlier.cofactor if settings.cofactor is None else settings.cofactor
        layout.spillover = settings.spillover or earlier.spillover
    preparation, notes = _prepare(file, events, channels, mass, layout, title)
    names = [channel.name for channel in channels]
    kept = [events] if keep else []
    size = limits.batch_rows(len(names))

    def batches() -> Iterator[pl.DataFrame]:
        rows = kept[0] if kept else _events(_data_set(path, title, settings.table), title)
        for start in range(0, len(rows), size):
            yield pl.DataFrame(dict(zip(names, preparation.apply(rows[start : start + size]), strict=True)))

    cells = RawTable(title, names, batches, layout, notes, kinds=dict.fromkeys(names, "number"))
    cells.context = {c.name: _DESCRIBES[c.purpose] for c in channels if c.purpose != Purpose.MARKER}
    cells.markers = set(names) - set(cells.context) if layout.cofactor != 0 or not preparation.raw else set()
    if cells.context:
        message = f"{some(cells.context, 4)} only describe the populations, being no markers"
        notes.append(Note("no_markers", message, remedy="--include trains on them"))
    return cells


def _data_set(path: Path, title: str, number: int | None) -> Any:
    try:
        import flowio
    except ImportError:
        raise ValueError(
            f'{title} is an FCS file, which needs an extra: pip install "somscape[cytometry]"'
        ) from None
    with unless_damaged(title, "FCS 2.0 to 3.1 in list mode", Exception):  # FlowIO raises all kinds.
        sets = flowio.read_multiple_data_sets(str(path), ignore_offset_error=True)
    if number is not None:
        if number > len(sets):
            raise ValueError(f"{title} has {count(len(sets), 'data set')}, so there is no table {number}.")
        return sets[number - 1]
    # Beckman Coulter saves the same events twice, as FCS 2.0 and then in full as FCS 3.0.
    if sets[1:] and [(s.version[0], s.event_count) for s in sets] != [(v, sets[0].event_count) for v in "23"]:
        choices = {str(place): count(each.event_count, "event") for place, each in enumerate(sets, 1)}
        raise AmbiguousError(f"{title} has {len(sets)} data sets.", "table", choices)
    return sets[-1]


def _events(file: Any, title: str) -> Array:
    """Events by channels, on a linear scale: FlowIO undoes logarithmic amplifiers and gains."""
    limits.check_width(file.channel_count, title)
    if not file.event_count:
        raise ValueError(f"{title} has no events.")
    if file.text["mode"].upper() != "L":
        raise ValueError(f"{title} holds histograms. Export its events in list mode.")
    if file.events is None or file.text["byteord"] not in ("1,2,3,4", "4,3,2,1", "1,2", "2,1"):
        raise ValueError(f"{title} has a width or an order of bytes that FCS 3.1 does not allow.")
    types = {value.upper() for key, value in file.text.items() if key.endswith("datatype")}
    if len(types) > 1:
        raise ValueError(f"{title} has channels of different types, as FCS 3.2 allows. Export it as FCS 3.1.")
    if (
        len(file.events) != file.event_count * file.channel_count
        or len(file.pnn_labels) != file.channel_count
    ):
        promised = f"{count(file.event_count, 'event')} of {count(file.channel_count, 'channel')}"
        raise ValueError(f"{title} is damaged: it promises {promised}, and holds something else.")
    with unless_damaged(title, "FCS", LookupError), np.errstate(all="ignore"):
        events: Array = file.as_array(preprocess=True).astype(np.float32)
    events[np.isinf(events)] = np.nan
    return events


def _prepare(
    file: Any, events: Array, channels: list[Channel], mass: bool, layout: Layout, title: str
) -> tuple[_Preparation, list[Note]]:
    """What is left to do, and the words for it. The cofactor that is chosen goes into `layout`."""
    sample = events[:: 1 + len(events) // _JUDGED_EVENTS]
    signals = [place for place, channel in enumerate(channels) if channel.purpose != Purpose.INSTRUMENT]
    done = _transformed(sample, channels, mass)
    raw = [place for place in signals if place not in done]
    spillover, notes = _spillover(file, sample, bool(done), layout.spillover, title)
    if done:
        notes.append(
            Note("already_transformed", f"Left {count(len(done), 'channel')} as already transformed")
        )
    if raw and layout.cofactor is None:
        top = np.median([file.pnr_values[place] for place in raw])
        layout.cofactor = (
            MASS_COFACTOR if mass else next(c for highest, c in _FLOW_COFACTORS if top <= highest)
        )
    if raw and layout.cofactor:
        kind = "mass" if mass else "flow"
        message = f"Took arcsinh(x / {number_text(layout.cofactor)}) of {count(len(raw), f'{kind} channel')}"
        notes.append(Note("arcsinh", message, remedy="--cofactor changes that, and 0 turns it off"))
    return _Preparation(spillover, raw, layout.cofactor or 0), notes


def _transformed(sample: Array, channels: list[Channel], mass: bool) -> list[int]:
    """The channels that are on a logarithmic scale already. Their values tell, for no keyword does."""
    known = np.nan_to_num(sample)
    is_small = (np.abs(known).max(axis=0) < _HIGHEST_TRANSFORMED) & (known % 1 != 0).any(axis=0)
    markers = [place for place, channel in enumerate(channels) if channel.purpose == Purpose.MARKER]
    # In raw mass data a marker that no cell has stays small too.
    if not markers or is_small[markers].mean() < (0.5 if mass else 0.25):
        return []
    return [p for p, channel in enumerate(channels) if is_small[p] and channel.purpose != Purpose.INSTRUMENT]


def _spillover(
    file: Any, sample: Array, is_transformed: bool, choice: str | None, title: str
) -> tuple[Spillover | None, list[Note]]:
    already = Note("already_compensated", "Found the data already compensated")
    if choice == "skip":
        return None, []
    if is_transformed or any(map(is_compensated, file.pnn_labels)):
        return None, [already] * (not is_transformed)
    try:
        spillover = Spillover.read(file.text, file.pnn_labels)
    except ValueError as error:
        cause = f"The spillover matrix of {title} {error}."
        raise AmbiguousError(cause, "spillover", {"skip": "no compensation"}) from None
    if spillover is None:
        return None, [Note("no_spillover", "Found no spillover to take out")] * (
            not is_mass(file.pnn_labels, "")
        )
    if choice is None and spillover.was_applied(sample):
        return None, [
            Note(already.code, already.message, remedy="--spillover apply compensates all the same")
        ]
    message = f"Compensated {count(len(spillover.places), 'channel')} with the file's spillover matrix"
    return spillover, [Note("compensated", message, remedy="--spillover skip turns that off")]
