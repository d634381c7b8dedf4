"""A model's units as fields, images or curves, for the page and for the plots."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from somscape.arrays import Array
from somscape.explorer.map_view import BareMapView, MapView, SegmenterView
from somscape.fields import Axis, FieldLayout, Grid, Panel, Timeline
from somscape.fields.field import is_field

PAGE_VALUES = 1_500_000  # Units times points. A finer grid is thinned.
LEAST_POINTS = 400
MOST_PANELS = 12
IMAGE_PIXELS = 250_000
LEAST_SMOOTHNESS = 0.8  # The correlation of neighboring numbers, above which a plain vector is a curve


@dataclass
class Fields:
    """Each unit's field.

    Attributes
    ----------
    panels : list of Panel
        With a field for each unit.
    hits : ndarray of shape (units,)
    layout : FieldLayout or None
        Where the rows lie, in time or in an image.
    labels : ndarray of shape (rows,)
        The unit of each of those rows.
    """

    panels: list[Panel]
    hits: Array
    layout: FieldLayout | None
    labels: Array

    @classmethod
    def of(cls, view: MapView) -> "Fields | None":
        """The fields of a view; None if its rows are no fields, images or curves."""
        if isinstance(view, SegmenterView):
            seg = view.segmenter
            layers = [(grid, seg.mean_vectors(name, "unit")) for name, grid in seg.encoding_.grids.items()]
            layout = getattr(seg, "field_", None)
            layers = [(grid, values) for grid, values in layers if layout or _is_smooth(values)]
        elif isinstance(view, BareMapView) and (own := getattr(view.map, "field_", None)):
            layers = list(zip(own.grids, own.split(view.map.codebook_), strict=True))
            given = FieldLayout.of(own.field(view.X)) if is_field(view.X) else None
            layout = own if view.X is None else given
        else:
            return None
        panels = [panel for grid, values in layers for panel in grid.panels(values)]
        if layout and layout.samples.size != len(view.winners):  # After partial_fit, for one
            layout = None
        return cls(panels, view.hits, layout, view.winners) if panels else None

    def overall(self, panel: Panel) -> Array:
        """The mean field of all rows."""
        return np.asarray(np.average(panel.values, axis=0, weights=self.hits if self.hits.any() else None))

    def by_group(self, panel: Panel, groups: Array) -> Array:
        """The mean field of each group of units."""
        weights = np.eye(groups.max() + 1)[:, groups] * self.hits
        return np.asarray(
            np.tensordot(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1), panel.values, 1)
        )

    def timeline(self, groups: Array | None = None) -> Timeline:
        """Of the units, or of their `groups`."""
        groups = np.arange(len(self.hits)) if groups is None else groups
        return Timeline.of(np.append(groups, -1)[self.labels], int(groups.max()) + 1, self.layout)

    def image(self) -> Panel | None:
        """The unit of each pixel, if the rows are the pixels of one image."""
        if self.layout is None or self.layout.times is not None or len(self.layout.samples.axes) != 2:
            return None
        return Grid("", self.layout.samples.axes).panels(self.labels[None])[0]


def fields_payload(view: MapView) -> dict[str, Any] | None:
    """What `web/src/explorer/fields.ts` shows."""
    if (fields := Fields.of(view)) is None:
        return None
    shown = fields.panels[:MOST_PANELS]
    points = PAGE_VALUES // (len(view.hits) * len(shown))
    image = fields.image()
    has_times = fields.layout is not None and fields.layout.times is not None
    return {
        "panels": [_panel(fields, _thinned(panel, max(points, LEAST_POINTS))) for panel in shown],
        "n_panels": len(fields.panels),
        "timeline": _timeline(fields.timeline()) if has_times else None,
        "image": image and _axes(small := _thinned(image, IMAGE_PIXELS)) | {"values": small.values},
    }


def _panel(fields: Fields, panel: Panel) -> dict[str, Any]:
    overall = fields.overall(panel)
    return _axes(panel) | {"overall": overall, "anomalies": (panel.values - overall).astype(np.float32)}


def _axes(panel: Panel) -> dict[str, Any]:
    def axis(each: Axis | None) -> dict[str, Any] | None:
        if each is None:
            return None
        return {"name": each.name, "labels": list(map(each.label, range(each.size))), "places": each.places}

    return {
        "title": panel.title,
        "units": panel.units,
        "x": axis(panel.x),
        "y": axis(panel.y),
        "aspect": panel.aspect,
    }


def _thinned(panel: Panel, most: int) -> Panel:
    excess = panel.values[0].size / most
    step = ceil(excess if panel.y is None else excess**0.5)
    y = panel.y and panel.y.every(step)
    return panel._replace(x=panel.x.every(step), y=y, values=panel.values[:, ::step, ::step])


def _timeline(timeline: Timeline) -> dict[str, Any]:
    pairs = timeline.transition_counts
    periods = {
        by: dict(zip(("periods", "counts"), timeline.counts(by), strict=True)) for by in ("month", "year")
    }
    return periods | {
        "step": timeline.step_name,
        "before": pairs.row,
        "after": pairs.col,
        "pairs": pairs.data,
    }


def _is_smooth(vectors: Array) -> bool:
    anomalies = np.nan_to_num(vectors - vectors.mean(axis=0))
    products = (anomalies[:, 1:] * anomalies[:, :-1]).sum()
    return bool(products > LEAST_SMOOTHNESS * np.square(anomalies).sum())
