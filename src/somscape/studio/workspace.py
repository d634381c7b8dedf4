"""All that the studio holds: the open data and the runs. A request that fails changes nothing."""

import tempfile
import threading
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from somscape.maps import SOM
from somscape.maps.parameters import check_choice
from somscape.storage import is_model_file, load
from somscape.studio import catalog, samples
from somscape.studio.board import Board
from somscape.studio.datasets import Dataset, Rows, open_dataset, open_sample, open_texts
from somscape.studio.fields import Typed, values_of
from somscape.studio.files import File
from somscape.studio.pacing import PACES, Pacer
from somscape.studio.runs import LoadedRun, Run, TrainedRun
from somscape.tables import Settings, open_table

MAX_RUNS = 20
LAST_WAIT = 0.5  # Seconds


class Workspace:
    """The state that every open page shows. Its methods may be called from any thread.

    Attributes
    ----------
    board : Board
    folder : Path
        For uploads and downloads; private to the user, and removed by `close`.
    """

    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="somscape-studio-", ignore_cleanup_errors=True)
        self.board, self.folder = Board(), Path(self._temporary.name)
        self._dataset: Dataset | None = None
        self._unread: File | None = None
        self._runs: dict[int, Run] = {}
        self._shown: Run | None = None
        self._numbers = count(1)
        # Reading a large file must not hold up the frames of a run.
        self._data_lock = threading.RLock()
        self._lock = threading.RLock()

    def open(self, file: File, settings: Settings | None = None) -> None:
        """Open a table, documents or a model. A new table that cannot be read is kept for `read_again`."""
        is_model = is_model_file(file.path) or file.path.suffix.lower() in (".somscape", ".cod")
        with self._data_lock:
            try:
                if is_model:
                    self._load(file)
                else:
                    self._use(open_dataset(file, settings or Settings()))
            except ValueError as error:
                message = str(error).replace(str(file.path), file.path.name)
                if is_model or (self._dataset and self._dataset.file is file):
                    raise ValueError(message) from error
                self._unread = file
                raise UnreadFile(message) from error
            self._unread = None

    def open_sample(self, name: str) -> None:
        """Open one of the shapes or sample tables."""
        check_choice("The sample", name, [*samples.SHAPES, *samples.TABLES])
        with self._data_lock:
            is_open = isinstance(self._dataset, Rows) and self._dataset.is_sample
            if not (is_open and self._data().file.stem == name):
                self._use(open_sample(name, File.temporary(f"{name}.csv", self.folder)))

    def read_again(self, typed: Typed, unread: bool) -> None:
        """Read the open file, or with `unread` the last one that was refused, with other reading options."""
        settings = Settings(**values_of(catalog.READING, typed))
        with self._data_lock:
            self.open(self._unread if unread and self._unread else self._data().file, settings)

    def choose_texts(self, column: str | None) -> None:
        """Map the texts in a table's `column`, or with None its rows."""
        with self._data_lock:
            file = self._data().file
            settings = self._data().settings
            if column is None:
                self._use(Rows(file, settings, open_table(file.path, settings)))
            else:
                self._use(open_texts(file, settings, column))

    def change_columns(self, change: Callable[[Rows], Rows]) -> None:
        """Replace the open table with what `change` makes of it."""
        with self._data_lock:
            if not isinstance(rows := self._data(), Rows):
                raise ValueError("Documents have no columns.")
            self._use(change(rows))

    def train(self, model: str, typed: Typed, pace: str, paused: bool) -> int:
        """Start a run and return its number. One that is still training stops, and is kept."""
        check_choice("The model", model, catalog.MODELS)
        check_choice("The speed", pace, PACES)
        with self._data_lock, self._lock:
            options = catalog.options_of(model, typed)
            pacer = Pacer(pace, paused)
            run = TrainedRun(self._next_number(), self._data(), model, options, pacer, self._hear)
            self._stop_all()
            self._add(run)
            run.thread.start()
            return run.number

    def control(self, number: int, action: str) -> None:
        """Pause, step, resume or stop a run, change its pace, show it, or remove it."""
        check_choice("The action", action, ["pause", "step", "resume", "stop", *PACES, "show", "remove"])
        with self._lock:
            run = self.run(number)
            if action == "show":
                self._shown = run
            elif action == "remove":
                self._remove(run)
            elif isinstance(run, TrainedRun):
                run.pacer.control(action)
            self._post_runs()

    def run(self, number: int) -> Run:
        """The run of that number."""
        if (run := self._runs.get(number)) is None:
            raise ValueError(f"There is no run {number}.")
        return run

    def close(self) -> None:
        """Stop training, and remove the temporary files."""
        with self._lock:
            stopped = self._stop_all()
        for run in stopped:
            run.thread.join(LAST_WAIT)
        self._temporary.cleanup()

    def _data(self) -> Dataset:
        if self._dataset is None:
            raise ValueError("Open a file, or pick a sample or a shape, first.")
        return self._dataset

    def _use(self, dataset: Dataset) -> None:
        payload = dataset.payload()
        with self._lock:
            is_other = self._dataset is None or dataset.file is not self._dataset.file
            self._dataset = dataset
            self.board.post(data=payload)
            if is_other and self._shown and not _is_training(self._shown):
                self._shown = None
                self._post_runs()

    def _load(self, file: File) -> None:
        model = SOM.from_som_pak(file.path) if file.path.suffix.lower() == ".cod" else load(file.path)
        run = LoadedRun(self._next_number(), file, model)
        with self._lock:
            self._add(run)

    def _next_number(self) -> int:
        if sum(run.status != "failed" for run in list(self._runs.values())) >= MAX_RUNS:
            raise ValueError(f"The studio keeps at most {MAX_RUNS} runs. Remove one first.")
        return next(self._numbers)

    def _add(self, run: Run) -> None:
        self._runs = {number: kept for number, kept in self._runs.items() if kept.status != "failed"}
        self._runs[run.number] = self._shown = run
        self._post_runs()

    def _remove(self, run: Run) -> None:
        if _is_training(run):
            raise ValueError(f"Stop run {run.number} before removing it.")
        del self._runs[run.number]
        self._shown = None if self._shown is run else self._shown

    def _stop_all(self) -> list[TrainedRun]:
        training = [run for run in self._runs.values() if isinstance(run, TrainedRun) and _is_training(run)]
        for run in training:
            run.pacer.control("stop")
        return training

    def _hear(self, run: Run, only_frame: bool) -> None:
        with self._lock:
            if not only_frame:
                self._post_runs()
            elif run is self._shown:
                self.board.post(frame=run.frame)

    def _post_runs(self) -> None:
        runs = list(self._runs.values())
        shown = self._shown
        spaces = [run.space for run in runs]
        listed: list[dict[str, Any]] = [
            run.payload() | {"space": spaces.index(run.space), "shown": run is shown} for run in runs
        ]
        self.board.post(runs=listed, scene=shown and shown.scene, frame=shown and shown.frame)


class UnreadFile(ValueError):
    """A file that other reading options might open."""


def _is_training(run: Run) -> bool:
    return run.status in ("starting", "training", "finishing")
