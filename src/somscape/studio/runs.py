"""One model: trained on a thread while the page watches, or loaded from a file."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from somscape.engines import Metric
from somscape.explorer.payload import MAX_UNITS, describe
from somscape.maps import Frame, GrowthFrame, Map, measures
from somscape.segments import Segmenter
from somscape.studio.catalog import MODELS, in_words
from somscape.studio.datasets import Dataset
from somscape.studio.files import File
from somscape.studio.pacing import Pacer, share_of_time
from somscape.studio.scenes import Scene
from somscape.text import WEBSOM

CURVE_POINTS = 250
SHORTEST_FRAME, HURRIED_FRAME, LONGEST_FRAME = 1 / 40, 0.25, 1.0  # Seconds
TIME_PER_UNIT = 5e-5  # So that the page keeps up with a large map
WORK_PER_DRAWING = 10  # At full speed

Fitted = Segmenter | WEBSOM | Map


def map_of(model: Fitted) -> Map:
    """The map inside a model."""
    return model if isinstance(model, Map) else model.map_


class Run:
    """A model in the list of runs.

    Attributes
    ----------
    status : {"starting", "training", "finishing", "done", "stopped", "loaded", "failed"}
    model : Segmenter, WEBSOM or Map; None until there is one
    dataset : Dataset; None for a loaded model
    scene, frame : dict or None
        What the page draws.
    """

    status: str
    space: object = None
    dataset: Dataset | None = None
    model: Fitted | None = None
    scene: dict[str, Any] | None = None
    frame: dict[str, Any] | None = None

    def __init__(self, number: int, file: File, name: str) -> None:
        self.number = number
        self.file = file
        self._facts: dict[str, Any] = {"number": number, "name": name, "data": file.path.name}

    def payload(self) -> dict[str, Any]:
        """The run as `web/src/studio/news.ts` describes it."""
        return self._facts | {"status": self.status}

    def _keep(self, model: Fitted) -> None:
        fitted = map_of(model)
        groups = getattr(model, "n_segments_", None) or getattr(model, "n_topics_", None)
        self._facts |= {"units": len(fitted.codebook_), "groups": groups, "stem": self.file.stem}
        self._facts |= {
            "kind": "map" if model is fitted else "documents" if isinstance(model, WEBSOM) else "table"
        }
        self.model = model


class LoadedRun(Run):
    """A model from a file, which holds no rows."""

    def __init__(self, number: int, file: File, model: object) -> None:
        if not isinstance(model, Fitted):
            raise ValueError(f"{file.path.name} holds a {type(model).__name__}; the studio opens only maps.")
        if not hasattr(model, "codebook_" if isinstance(model, Map) else "map_"):
            raise ValueError(f"{file.path.name} holds a {type(model).__name__} that has not been trained.")
        fitted = map_of(model)
        if len(fitted.codebook_) > MAX_UNITS:
            raise ValueError(f"{file.path.name} has more than the {MAX_UNITS:,} units that a page can show.")
        super().__init__(number, file, describe(fitted))
        scene = Scene(fitted.codebook_, fitted.geometry_, fitted.metric_)
        self.scene = scene.payload | {"run": number, "points": None}
        self.frame = scene.picture(fitted.codebook_, fitted.geometry_) | {"run": number, "curve": None}
        self._keep(model)
        self.status = "loaded"


class TrainedRun(Run):
    """A model that trains on a thread of its own.

    It calls `tell` with itself, and with whether only its frame has changed.
    """

    dataset: Dataset

    def __init__(
        self,
        number: int,
        dataset: Dataset,
        model: str,
        options: dict[str, Any],
        pacer: Pacer,
        tell: Callable[[Run, bool], None],
    ) -> None:
        super().__init__(number, dataset.file, MODELS[model].label)
        self.dataset = dataset
        self.pacer = pacer
        self.status = "starting"
        self._tell = tell
        self._plan = dataset.plan(model, options)
        self._metric = options.get("metric", "euclidean")
        self.space = self._plan.space
        self._facts |= {"options": in_words(model, options), "command": self._plan.command}
        self._facts |= {"needs_settings": self._plan.needs_settings_file, "is_sample": dataset.is_sample}
        self._curve: dict[str, list[float]] = {"progress": [], "errors": [], "units": []}
        self._scene: Scene | None = None
        self._progress = self._released = self._drawing_time = 0.0
        self.thread = threading.Thread(target=self._train, daemon=True)

    def payload(self) -> dict[str, Any]:
        return super().payload() | {"paused": self.pacer.paused}

    def _train(self) -> None:
        began = time.monotonic()
        estimator = self._plan.estimator
        try:
            estimator.fit(self.dataset.content, callbacks=[self._watch])
            self._facts |= {"seconds": time.monotonic() - began - self.pacer.held, "curve": self._curve}
            self._measure(estimator)
            self._keep(estimator)
        except Exception as error:  # The page must hear of any failure, or it would wait forever.
            self._facts |= {"message": explain(error)}
        self._announce("failed" if self.model is None else "done" if self._progress >= 1 else "stopped")

    def _measure(self, model: Any) -> None:
        totals = model.map_.scan(self.dataset.measured_rows(model), errors=True, pairs=True)
        topographic = measures.topographic_error(totals, model.map_.geometry_)
        self._facts |= {"error": totals.mean_error, "topographic_error": topographic}

    def _watch(self, frame: Frame) -> bool:
        """A stop takes effect only at a frame that was drawn, so that the page shows the model that is kept."""
        if self._is_due(frame):
            self._record(frame)
        if frame.progress < 1 and not self.pacer.stopped and not self._is_worth_drawing(frame):
            return False
        share = share_of_time(self._progress, frame.progress)
        self._progress = frame.progress
        self._draw(frame)
        self._announce("training")
        if frame.progress < 1:
            self.pacer.hold(share, self._released or time.monotonic())
        self._released = time.monotonic()
        if frame.progress >= 1 or self.pacer.stopped:
            self._announce("finishing")
        return self.status == "finishing"

    def _announce(self, status: str) -> None:
        only_frame = status == self.status
        self.status = status
        self._tell(self, only_frame)

    def _is_worth_drawing(self, frame: Frame) -> bool:
        """Whether the last frame will have been on the screen for long enough."""
        worked = time.monotonic() - self._released
        if self.pacer.paused or worked >= LONGEST_FRAME:
            return True
        if not self.pacer.seconds:
            return worked >= max(HURRIED_FRAME, WORK_PER_DRAWING * self._drawing_time)
        on_screen = max(worked, share_of_time(self._progress, frame.progress) * self.pacer.seconds)
        return on_screen >= max(SHORTEST_FRAME, self._drawing_time, self._curve["units"][-1] * TIME_PER_UNIT)

    def _is_due(self, frame: Frame) -> bool:
        known = self._curve["progress"]
        return not known or frame.progress - known[-1] >= 1 / CURVE_POINTS or frame.progress >= 1

    def _record(self, frame: Frame) -> None:
        units = len(frame.ids) if isinstance(frame, GrowthFrame) else len(frame.geometry.positions)
        for name, value in {"progress": frame.progress, "errors": frame.error, "units": units}.items():
            self._curve[name].append(value)

    def _draw(self, frame: Frame) -> None:
        if self._scene is None:
            self._scene = Scene(
                frame.rows, frame.geometry, Metric(self._metric, np.ones(frame.rows.shape[1]))
            )
            self.scene = self._scene.payload | {"run": self.number}
        began = time.monotonic()
        ids = frame.ids if isinstance(frame, GrowthFrame) else None
        picture = self._scene.picture(frame.codebook, frame.geometry, ids)
        curve = {name: list(values) for name, values in self._curve.items()}
        figures = {"progress": frame.progress, "step": frame.step, "error": frame.error, "curve": curve}
        self.frame = picture | figures | {"run": self.number, "is_recent": ids is not None}
        self._drawing_time = time.monotonic() - began


def explain(error: Exception) -> str:
    """A message for the page. A failure that the user cannot mend is also logged in full."""
    if isinstance(error, ValueError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer columns or a smaller map."
    if isinstance(error, OSError):
        return f"{error.strerror or error}."
    logging.getLogger("somscape.studio").error("Unexpected failure", exc_info=error)
    return f"Something went wrong ({type(error).__name__}). The terminal has the details."
