"""Compensation: taking out the light that each dye spills into the detectors of others."""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array

_KEYWORDS = ("spillover", "spill")  # $COMP is not among them: it tells what the cytometer has already done.
_LEAST_SPILL = 0.02
_BRIGHTEST = 0.01
_NOISE_MARGIN = 3
_LOWEST_NOISE = 1e-3  # As a share of the brightest signal, for a channel with no negative values
_MAX_CONDITION = 1e8


class Spillover(NamedTuple):
    """Row `i` of `matrix` is what the dye of channel ``places[i]`` adds to each of those channels."""

    places: list[int]
    matrix: Array

    @classmethod
    def read(cls, keywords: dict[str, str], detectors: list[str]) -> "Spillover | None":
        """The file's matrix, if it has one that changes anything. A ValueError says why it cannot be used."""
        text = next((keywords[key] for key in _KEYWORDS if keywords.get(key, "").strip(" 0")), None)
        if text is None:
            return None
        size, *fields = (field.strip() for field in text.strip(", ").split(","))
        n = int(size) if size.isdecimal() else 0
        if not n or len(fields) != n + n * n:
            raise ValueError("has the wrong number of entries")
        # Some programs name the channels by their numbers.
        places = {str(place + 1): place for place in range(len(detectors))}
        places |= {detector.strip(): place for place, detector in enumerate(detectors)}
        try:
            matrix = np.array(fields[n:], float).reshape(n, n)
        except ValueError:
            raise ValueError("has an entry that is no number") from None
        if np.array_equal(matrix, np.eye(n)):
            return None
        if absent := [name for name in fields[:n] if name not in places]:
            raise ValueError(f"names the channel {absent[0][:40]!r}, which the file lacks")
        if not np.isfinite(matrix).all() or np.linalg.cond(matrix) > _MAX_CONDITION:
            raise ValueError("has no inverse")
        return cls([places[name] for name in fields[:n]], matrix)

    def compensated(self, events: Array) -> Array:
        """The matrix's channels of `events`, without spillover."""
        return np.asarray(events[:, self.places] @ np.linalg.inv(self.matrix).astype(events.dtype))

    def was_applied(self, events: Array) -> bool:
        """Whether these events are compensated already, though the file keeps its matrix, as flowCore's do.

        No keyword tells reliably. But the cells that are brightest in one dye must show its spill in other
        channels; where they do not, taking it out again would drive them far below 0.
        """
        observed = np.nan_to_num(events[:, self.places])
        dyes = np.nan_to_num(self.compensated(events))
        noise = np.fmax(-np.quantile(observed, 0.05, axis=0), _LOWEST_NOISE * observed.max())
        n_bright = max(int(_BRIGHTEST * len(events)), min(len(events), 10))
        verdicts = []
        for dye, shares in enumerate(self.matrix):
            bright = np.argpartition(-dyes[:, dye], n_bright - 1)[:n_bright]
            spill = np.median(dyes[bright, dye]) * shares
            telling = (shares >= _LEAST_SPILL) & (spill > _NOISE_MARGIN * noise)
            telling[dye] = False
            verdicts += list((np.median(dyes[bright], axis=0) < -spill / 2)[telling])
        # A marker that the same cells express hides the lack, so a third is enough.
        return 3 * sum(verdicts) > len(verdicts)
