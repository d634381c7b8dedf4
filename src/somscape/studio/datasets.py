"""What is open in the studio, and how to train on it. A change makes a new dataset, so a run keeps its own."""

import zipfile
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.engines import ArraySource, Source
from somscape.maps.parameters import check_choice
from somscape.segments import Segmenter
from somscape.studio import commands, samples
from somscape.studio.catalog import MAPS
from somscape.studio.files import File
from somscape.tables import Column, Settings, Table, choose_roles, open_table, write_csv
from somscape.tables.columns import USES
from somscape.tables.inference.guesses import known_order
from somscape.text import WEBSOM, Documents, read_documents

MEASURED_ROWS = 10_000


class Plan(NamedTuple):
    """An unfitted model, and what is known of its run beforehand.

    The errors of two runs can be compared only if they have the same `space`.
    """

    estimator: Segmenter | WEBSOM
    command: str
    needs_settings_file: bool
    space: object


@dataclass(frozen=True, eq=False)
class Rows:
    """A table, with the user's say on each column. A sample has a `credit`, and a shape its `points`."""

    file: File
    settings: Settings
    content: Table
    is_sample: bool = False
    credit: str = ""
    points: Array | None = field(default=None, repr=False)

    def with_kind(self, name: str, kind: str) -> "Rows":
        """The table read again, with one column as another kind and in that kind's usual role."""
        column = self.content.column(name)
        orders = {other: order for other, order in self.settings.orders.items() if other != name}
        if kind == "ordered" and column.has_levels and not column.numeric_levels:
            orders[name] = known_order(column.levels) or column.levels
        kinds = self.settings.kinds | {name: kind}
        return self._read_with(replace(self._without_role(name), kinds=kinds, orders=orders))

    def with_order(self, name: str, levels: list[str]) -> "Rows":
        """The table read again, with the `levels` of an ordered column from the lowest up."""
        return self._read_with(replace(self.settings, orders=self.settings.orders | {name: levels}))

    def with_role(self, name: str, role: str) -> "Rows":
        """One column made to "form" the map, only "describe" it, or be ignored ("ignore")."""
        check_choice("The role", role, USES)
        settings = self._without_role(name)
        if choose_roles(self.content, settings)[name].use != role:
            said: dict[str, Any] = {
                "form": {"uses": settings.uses | {name: role}},
                "describe": {"describe": [*settings.describe, name]},
                "ignore": {"ignore": [*settings.ignore, name]},
            }
            settings = replace(settings, **said[role])
        return replace(self, settings=settings)

    def with_weight(self, name: str, weight: float | None) -> "Rows":
        """One column with another share in the distances; None gives it its usual one."""
        weights = self.settings.weights | {self.content.column(name).name: weight}
        given = {name: weight for name, weight in weights.items() if weight is not None}
        return replace(self, settings=replace(self.settings, weights=given))

    def plan(self, model: str, options: dict[str, Any]) -> Plan:
        """A `Segmenter` whose settings hold the model and its `options`."""
        check_choice("The model", model, MAPS)
        settings = replace(self.settings, map=options if model == "som" else {"model": model} | options)
        inputs = [
            (name, self.content.column(name).kind) for name in choose_roles(self.content, settings).form
        ]
        reading = commands.reading_options(settings)
        metric = options.get("metric", "euclidean")
        return Plan(
            Segmenter(settings=settings),
            commands.map_command(self.file, settings),
            commands.needs_settings_file(settings),
            (self.file.path, reading, inputs, settings.weights, settings.orders, metric),
        )

    def measured_rows(self, fitted: Segmenter) -> Source:
        """The rows that a run's errors are measured on, as its map sees them."""
        return ArraySource(
            *fitted.encoding_.source(self.content).sample(MEASURED_ROWS, np.random.default_rng(0))
        )

    def payload(self) -> dict[str, Any]:
        """The table as `web/src/studio/news.ts` describes it."""
        roles = choose_roles(self.content, self.settings)
        return _common(
            self, "table", self.content.n_rows, [self.credit, *self.content.notes], self.content
        ) | {
            "models": list(MAPS),
            "presets": {} if self.points is None else samples.SHAPE_PRESETS,
            "points": self.points,
            "columns": [self._column(column, roles[column.name].use) for column in self.content.columns],
        }

    def _column(self, column: Column, role: str) -> dict[str, Any]:
        return {
            "name": column.name,
            "kind": column.kind,
            "role": role,
            "weight": self.settings.weights.get(column.name),
            "usable": column.has_values,
            "missing": column.missing,
            "summary": column.summary,
            "order": column.levels if column.kind == "ordered" else None,
            "why": column.reason,
        }

    def _read_with(self, settings: Settings) -> "Rows":
        return replace(self, settings=settings, content=open_table(self.file.path, settings))

    def _without_role(self, name: str) -> Settings:
        settings = self.settings
        name = self.content.column(name).name
        return replace(
            settings,
            uses={other: use for other, use in settings.uses.items() if other != name},
            describe=[other for other in settings.describe if other != name],
            ignore=[other for other in settings.ignore if other != name],
        )


@dataclass(frozen=True, eq=False)
class Texts:
    """A collection of documents: files, or the cells of a table's `column`."""

    file: File
    settings: Settings
    content: Documents
    column: str | None = None
    is_sample = False

    def plan(self, model: str, options: dict[str, Any]) -> Plan:
        """A `WEBSOM` with these `options`."""
        check_choice("The model", model, ["websom"])
        renamed = {"topics": "n_topics", "seed": "random_state"}
        websom = WEBSOM(**{renamed.get(name, name): value for name, value in options.items()})
        command = commands.documents_command(self.file, self.settings, {"column": self.column} | options)
        space = (self.file.path, self.settings, self.column, websom.method, websom.random_state)
        return Plan(websom, command, False, space)

    def measured_rows(self, fitted: WEBSOM) -> Source:
        """The documents that a run's errors are measured on, as its map sees them."""
        texts = self.content.texts
        return ArraySource(fitted.encode(texts[:: -(-len(texts) // MEASURED_ROWS)]))

    def payload(self) -> dict[str, Any]:
        """The collection as `web/src/studio/news.ts` describes it."""
        common = _common(self, "documents", len(self.content), self.content.notes(), self.content.table)
        return common | {"models": ["websom"], "text_column": self.column}


Dataset = Rows | Texts


def open_dataset(file: File, settings: Settings) -> Dataset:
    """A folder or a zip of several files holds documents, as does a table with nothing to map but text."""
    if file.path.is_dir() or _is_archive(file):
        return open_texts(file, settings)
    table = open_table(file.path, settings)
    if any(column.has_values for column in table.columns) or not _text_columns(table):
        return Rows(file, settings, table)
    return open_texts(file, settings, _text_columns(table)[0])


def open_texts(file: File, settings: Settings, column: str | None = None) -> Texts:
    """The documents in a folder or a zip, or in one `column` of a table."""
    reading = Settings(**commands.reading_options(settings))
    return Texts(file, reading, read_documents(file.path, reading, column=column, ignore=file.ignore), column)


def open_sample(name: str, file: File) -> Rows:
    """Write a shape or a sample table to `file`, so that it is read just as the command would read it."""
    if name in samples.SHAPES:
        points = samples.shape(name)
        write_csv(pl.DataFrame(points, ["across", "up"], orient="row"), file.path)
        return Rows(file, Settings(), open_table(file.path), is_sample=True, points=points)
    sample = samples.TABLES[name]
    write_csv(sample.make(), file.path)
    settings = Settings(describe=[sample.outcome])
    return Rows(file, settings, open_table(file.path, settings), is_sample=True, credit=sample.credit)


def _is_archive(file: File) -> bool:
    if file.path.suffix.lower() != ".zip" or not zipfile.is_zipfile(file.path):
        return False
    with zipfile.ZipFile(file.path) as archive:
        return sum(not name.endswith("/") and "__MACOSX" not in name for name in archive.namelist()) > 1


def _text_columns(table: Table | None) -> list[str]:
    return [] if table is None else [column.name for column in table.columns if column.kind == "text"]


def _common(dataset: Dataset, kind: str, size: int, notes: list[str], table: Table | None) -> dict[str, Any]:
    return {
        "kind": kind,
        "title": dataset.content.title,
        "size": size,
        "notes": list(filter(None, notes)),
        "is_sample": dataset.is_sample,
        "reading": commands.reading_options(dataset.settings),
        "text_columns": _text_columns(table),
        "text_column": None,
        "presets": {},
        "points": None,
        "columns": [],
    }
