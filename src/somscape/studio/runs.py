"""One model: trained on a thread while the page watches, or loaded from a file."""

import logging
import threading
import time
from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from somscape.engines import Metric
from somscape.explorer.payload import MAX_UNITS, describe
from somscape.maps import Frame, GrowthFrame, Map, measures
from somscape.notes import RemediableError
from somscape.reports import describe_rows
from somscape.segments import Scored, Segmenter
from somscape.studio.catalog import MODELS, in_words
from somscape.studio.datasets import Dataset
from somscape.studio.files import NamedFile
from somscape.studio.pacing import Pacer, share_of_time
from somscape.studio.scenes import Scene
from somscape.text import WEBSOM, Placed

CURVE_POINTS = 250
SHORTEST_FRAME, HURRIED_FRAME, LONGEST_FRAME = 1 / 40, 0.25, 1.0  # Seconds
TIME_PER_UNIT = 5e-5  # So that the page keeps up with a large map
WORK_PER_DRAWING = 10  # At full speed

Fitted = Segmenter | WEBSOM | Map


def map_of(model: Fitted) -> Map:
    """The map inside a model."""
    return model if isinstance(model, Map) else model.map_


class Scoring(NamedTuple):
    """A file of new rows, the column that says who each is, and what a run's model made of them."""

    file: NamedFile
    key: str | None
    result: Scored | Placed


class Run:
    """A model in the list of runs.

    Attributes
    ----------
    status : {"starting", "training", "finishing", "done", "stopped", "loaded", "failed"}
    model : Segmenter, WEBSOM or Map; None until there is one
    dataset : Dataset; None for a loaded model
    scene, frame : dict or None
        What the page draws.
    stem : str
        The start of the names of its files, which no other run has.
    unedited : Segmenter, WEBSOM or Map; None until there is one
        The model as the explorer's `history` of edits found it.
    scoring : Scoring or None
    """

    status: str
    space: object = None
    dataset: Dataset | None = None
    model: Fitted | None = None
    scene: dict[str, Any] | None = None
    frame: dict[str, Any] | None = None
    unedited: Fitted | None = None
    history: object = None
    scoring: Scoring | None = None
    is_removed = False

    def __init__(self, number: int, file: NamedFile, name: str) -> None:
        self.number = number
        self.file = file
        self.stem = file.stem if number == 1 else f"{file.stem}-run{number}"
        self._facts: dict[str, Any] = {
            "number": number,
            "name": name,
            "data": file.path.name,
            "stem": self.stem,
        }
        self._changing = threading.Lock()

    def payload(self) -> dict[str, Any]:
        """The run as `web/src/studio/news.ts` describes it."""
        return self._facts | {"status": self.status, "removed": self.is_removed}

    def fitted(self) -> Fitted:
        """The run's model, or a message that there is none."""
        if self.model is None:
            raise ValueError(f"Run {self.number} has no model yet.")
        return self.model

    def segmenter(self) -> Segmenter:
        """The run's model, if it has segments."""
        if not isinstance(model := self.fitted(), Segmenter):
            raise ValueError(f"Run {self.number} has no segments.")
        return model

    def edit(self, edits: Any, history: object = None) -> None:
        """Give the model the segments of `edits`. Without the explorer's `history`, later edits start from these."""
        with self._changing:
            self.segmenter()
            assert isinstance(self.unedited, Segmenter)
            edited = self.unedited if edits == self.unedited.edits() else copy(self.unedited).edit(edits)
            if self.scoring:
                self._score(edited, self.scoring.file, self.scoring.key)
            self._keep(edited, is_start=history is None)
            self.history = history

    def score(self, file: NamedFile, key: str | None) -> None:
        """Place the rows or documents of `file`. With a `key`, also tell who has changed segment."""
        with self._changing:
            self._score(self.fitted(), file, key)

    def _score(self, model: Fitted, file: NamedFile, key: str | None) -> None:
        if isinstance(model, Map):
            raise ValueError("A bare map has no segments to put new rows in.")
        result = model.apply(file.path, key=key) if isinstance(model, Segmenter) else model.apply(file.path)
        lines = [getattr(line, "finding", line) for line in describe_rows(result, outcomes=True)]
        self.scoring = Scoring(file, key, result)
        self._facts |= {"scored": {"name": file.path.name, "stem": file.stem, "lines": lines}}

    def _keep(self, model: Fitted, is_start: bool = True) -> None:
        fitted = map_of(model)
        groups = getattr(model, "n_segments_", None) or getattr(model, "n_topics_", None)
        kind = "map" if model is fitted else "documents" if isinstance(model, WEBSOM) else "table"
        self._facts |= {"units": len(fitted.codebook_), "groups": groups, "kind": kind}
        if isinstance(model, Segmenter):
            keys = [each.name for each in model.readings_ if each.kind == "identifier"]
            self._facts |= {"edited": bool(model.edited_), "keys": [] if model.table_ is None else keys}
        self.model = model
        self.unedited = model if is_start else self.unedited


class LoadedRun(Run):
    """A model from a file, which holds no rows."""

    def __init__(self, number: int, file: NamedFile, model: object) -> None:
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
        self.options = {"model": model} | options
        self._plan = dataset.plan(model, options, self.stem)
        self._metric = options.get("metric", "euclidean")
        self.space = self._plan.space
        self._facts |= {"options": in_words(model, options), "columns": self._plan.columns_in_words}
        self._facts |= {"command": self._plan.command}
        self._facts |= {"needs_settings": self._plan.needs_settings_file, "is_sample": dataset.is_sample}
        self._curve: dict[str, list[float]] = {"progress": [], "errors": [], "units": []}
        self._scene: Scene | None = None
        self._progress = self._released = self._drawing_time = 0.0
        self.thread = threading.Thread(target=self._train, daemon=True)

    def payload(self) -> dict[str, Any]:
        return super().payload() | {"paused": self.pacer.paused}

    def _train(self) -> None:
        began = time.monotonic()
        try:
            estimator = self._fit()
            self._facts |= {"seconds": time.monotonic() - began - self.pacer.held, "curve": self._curve}
            self._measure(estimator)
            self._keep(estimator)
        except Exception as error:  # The page must hear of any failure, or it would wait forever.
            self._facts |= {"message": explain(error)}
        self._announce("failed" if self.model is None else "done" if self._progress >= 1 else "stopped")

    def _fit(self) -> Segmenter | WEBSOM:
        """A map that is too small for the groups asked for, such as one stopped early, is kept with fewer."""
        try:
            return self._plan.estimator.fit(self.dataset.content, callbacks=[self._watch])
        except ValueError:
            options = {
                name: value for name, value in self.options.items() if name not in ("segments", "topics")
            }
            if self.status != "finishing" or options == self.options:
                raise
        estimator = self.dataset.plan(options.pop("model"), options, self.stem).estimator
        estimator.fit(self.dataset.content, callbacks=[lambda frame: frame.progress >= self._progress])
        self._facts |= {
            "message": "The map has too few units for the groups that were asked for, so it has fewer."
        }
        return estimator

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
        return error.cause if isinstance(error, RemediableError) else str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer columns or a smaller map."
    if isinstance(error, OSError):
        return f"{error.strerror or error}."
    logging.getLogger("somscape.studio").error("Unexpected failure", exc_info=error)
    return f"Something went wrong ({type(error).__name__}). The terminal has the details."
