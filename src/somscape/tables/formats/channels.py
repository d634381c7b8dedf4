"""What each channel of a cytometer measures, and what to call it."""

import re
from enum import Enum, auto
from typing import NamedTuple

from somscape.tables.formats.raw_table import unique_names

_ISOTOPE = r"(?:[A-Z][a-z]?[0-9]{2,3}|[0-9]{2,3}[A-Z][a-z]?)"
_MASS_CHANNEL = re.compile(rf"(?:^|\(){_ISOTOPE}\)?D[id]$")
_INSTRUMENT = re.compile(
    r"(?i)(?:hdr|[vbrl]?[ _-]?[fsb]sc?|lightloss|extinction|t?sne|umap|opt.?sne)(?![a-z])|time|tl?[sm]sw|beaddist"
    r"|(?:event|cell|sample|file)[ _#-]*(?:length|id|num|number|no|count|index)?$|cluster|flowsom|original.?id"
    r"|(?:center|offset|width|residual|amplitude|trigger pulse width)$"
)
_HOUSEKEEPING = re.compile(
    r"(?i)(?:dna|ir|intercalator|bc|barcode|beads?|eq.?beads?|bckg|background|environ\w*|blank|empty|cisplatin"
    r"|viability|live|dead|l/?d)(?![a-z])"
)
_COMPENSATED = re.compile(r"(?:FJ)?Comp[-_](.+)|<(.+)>")


class Purpose(Enum):
    """Only markers form populations."""

    MARKER = auto()
    SIGNAL = auto()  # Measured as a marker is: a channel with no stain, a pulse's height, DNA, beads
    INSTRUMENT = auto()  # Time, scatter, a pulse's shape


class Channel(NamedTuple):
    """A column: its name, the detector as the file has it, and what it is for."""

    name: str
    detector: str
    purpose: Purpose


def is_mass(detectors: list[str], cytometer: str) -> bool:
    """Whether the channels count metal ions, and not light."""
    return any(map(_MASS_CHANNEL.search, detectors)) or bool(re.search("(?i)cytof|helios|dvs", cytometer))


def is_compensated(detector: str) -> bool:
    """Whether a channel's name says that spillover was taken out, as FlowJo's and flowCore's exports do."""
    return _COMPENSATED.fullmatch(detector) is not None


def read_channels(detectors: list[str], stains: list[str], mass: bool) -> list[Channel]:
    """The channels of a file with these short names ($PnN) and long ones ($PnS)."""
    plain = [_COMPENSATED.sub(lambda match: match[1] or match[2], detector.strip()) for detector in detectors]
    markers = [_marker(detector, stain, mass) for detector, stain in zip(plain, stains, strict=True)]
    is_signal = [not _INSTRUMENT.match(detector) for detector in plain]
    # Where no channel is named, any may be stained.
    has_markers = any(marker for marker, signal in zip(markers, is_signal, strict=True) if signal)
    areas = {detector[:-2] for detector in plain if detector.endswith("-A")}
    names = []
    purposes = []
    for detector, marker, signal in zip(plain, markers, is_signal, strict=True):
        is_shape = detector.endswith(("-H", "-W")) and detector[:-2] in areas
        names.append(f"{marker}{detector[-2:] * is_shape}" if marker and signal else detector)
        if not signal or (is_shape and detector.endswith("-W")):
            purposes.append(Purpose.INSTRUMENT)
        elif is_shape or (has_markers and not marker) or (mass and _HOUSEKEEPING.match(marker)):
            purposes.append(Purpose.SIGNAL)
        else:
            purposes.append(Purpose.MARKER)
    return list(map(Channel, unique_names(names), detectors, purposes))


def _marker(detector: str, stain: str, mass: bool) -> str:
    """The marker alone: "CD3" from "CD3 FITC-A", "170Er_CD3" or "CD3(Er170)Dd". "" if the channel has none."""
    stain = " ".join(stain.split())
    if mass:
        stain = stain or detector
        stain = re.sub(rf"\({_ISOTOPE}\)(?:D[id])?$|^{_ISOTOPE}D[id]$", "", stain)
        # An isotope is told from a marker such as Ki67 by being the channel's own.
        mass_number = "".join(re.findall("[0-9]{2,3}", detector)[-1:]) or "[0-9]{3}"
        isotope = f"(?:{mass_number}[A-Z][a-z]{{0,3}}|[A-Z][a-z]?{mass_number})"
        return re.sub(rf"^{isotope}(?:[ _-]+|$)|[ _-]+{isotope}$", "", stain).strip()
    dye = re.escape(re.sub("-[AHW]$", "", detector))
    return re.sub(rf"^{dye}(?:-[AHW])?(?:[ _:]+|$)|[ _:-]+{dye}(?:-[AHW])?$", "", stain).strip(" -")
