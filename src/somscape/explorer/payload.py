"""The data of the explorer's page, as `web/src/explorer/report.ts` describes it."""

from typing import Any

import numpy as np

from somscape.arrays import Array
from somscape.explorer.map_view import MEASURES, MapView
from somscape.explorer.tiling import Tiling
from somscape.maps import Map

MAX_UNITS = 100_000
SAMMON_UNITS = 2_500  # A larger lattice is not also laid out by Sammon's mapping: its edges would be a blur.
LATTICES = {"hex": "hexagonal", "rect": "rectangular"}


def check_units(n_units: int) -> None:
    """Refuse a map that is too large for a page."""
    if n_units > MAX_UNITS:
        raise ValueError(f"A page shows at most {MAX_UNITS:,} units, and this map has {n_units:,}.")


def survey_payload(survey: MapView, title: str, groupings: list[Array]) -> dict[str, Any]:
    """The part of the payload that every map has. `groupings` give each unit's segment, for each partition."""
    n_units = len(survey.hits)
    check_units(n_units)
    geometry = survey.map.geometry_
    kinds = (
        ["Sammon"] if geometry.kind == "free" else ["Lattice", "Sammon"][: 1 + (2 < n_units <= SAMMON_UNITS)]
    )
    return {
        "title": title,
        "model": describe(survey.map),
        "shape": geometry.shape or [],
        "n_rows": survey.hits.sum(),
        "n_inputs": survey.n_inputs,
        "hits": survey.hits,
        "stand_ins": survey.stand_ins,
        "layouts": [_layout(name, survey.tiling(name == "Sammon"), groupings) for name in kinds],
        "measures": [
            {"key": key, "title": MEASURES[key][0], "note": MEASURES[key][1], "values": survey.measure(key)}
            for key in survey.measures
        ],
        "columns": survey.columns,
        "wall": [plane._asdict() for plane in survey.wall()],
        "unit_labels": None,
        "sample": None,
        "findings": None,
    }


def tiling_payload(tiling: Tiling) -> dict[str, Any]:
    """A tiling as `web/src/map/tiling.ts` takes it: with y running down, and a spacing of 1.

    Examples
    --------
    >>> from somscape import SOM
    >>> geometry = SOM.from_codebook([[0.0], [1.0]], shape=2).geometry_
    >>> tiling_payload(Tiling.of(geometry))["centers"].tolist()
    [[0.0, 0.0], [1.0, 0.0]]
    """
    scale = np.array([1, -1 if tiling.free else 1]) / tiling.spacing
    centers, corners = ((points - tiling.centers[0]) * scale for points in (tiling.centers, tiling.corners))
    cells = {
        "starts": tiling.starts,
        "corners": corners.round(3),
        "across": tiling.across,
        "free": tiling.free,
    }
    return {"centers": centers, "edges": tiling.edges, "cells": cells}


def describe(fitted: Map) -> str:
    """A few words on a map: "12 × 9 hexagonal torus", "GrowingNeuralGas of 200 units"."""
    geometry = fitted.geometry_
    if geometry.shape is None:
        return f"{type(fitted).__name__} of {len(geometry.positions):,} units"
    rows, columns = geometry.shape
    if rows == 1:
        return f"{'chain' if geometry.wrap == 'none' else 'ring'} of {columns:,} units"
    return (
        f"{rows} × {columns} {LATTICES[geometry.kind]} {'map' if geometry.wrap == 'none' else geometry.wrap}"
    )


def _layout(name: str, tiling: Tiling, groupings: list[Array]) -> dict[str, Any]:
    anchors = [tiling.anchors(groups).tolist() for groups in groupings]
    return {"name": name, "tiling": tiling_payload(tiling), "edges": tiling.free, "anchors": anchors}
