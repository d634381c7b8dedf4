"""Excel and OpenDocument workbooks."""

import datetime
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import python_calamine as calamine

from somscape.config.settings import Settings
from somscape.notes import Note
from somscape.tables import limits
from somscape.tables.columns import Layout, TableSchema
from somscape.tables.formats.body import Body
from somscape.tables.formats.grid import Grid
from somscape.tables.formats.raw_table import RawTable, belong_together, joined
from somscape.tables.formats.regions import choose_region
from somscape.wording import quote, some, unknown

# A table or sheet with this share of all the cells is plainly the main one.
_MAIN_SHARE = 0.75


class _Sheet(NamedTuple):
    name: str
    grid: Grid
    fractions: set[int]  # The places of the columns that hold true numbers with decimals.


def workbook_cells(path: Path, title: str, settings: Settings, like: TableSchema | None) -> RawTable:
    """The table of a workbook: on the sheet named, the main sheet, or all the sheets that share a header."""
    sheets = [sheet for sheet in _read_sheets(path, title, settings.sheet) if sheet.grid.filled.any()]
    if not sheets:
        raise ValueError(f"{title if settings.sheet is None else 'Sheet ' + quote(settings.sheet)} is empty.")
    earlier = [sheet for sheet in sheets if like and sheet.name == like.layout.sheet]
    main = sheets if len(sheets) == 1 else earlier or _main_sheets(sheets, title, like)
    parts = [_sheet_cells(sheet, f"Sheet {quote(sheet.name)}", settings, like) for sheet in main]
    cells = joined(parts, title) if len(parts) > 1 else replace(parts[0], title=title)
    if len(sheets) > 1:
        names = some([sheet.name for sheet in main], 6)
        message = f"Of {len(sheets)} sheets, read {names} as the table"
        cells.notes.insert(0, Note("several_sheets", message, remedy="--sheet chooses one"))
    return cells


def _main_sheets(sheets: list[_Sheet], title: str, like: TableSchema | None) -> list[_Sheet]:
    """The largest sheet, and those that go on with its table."""
    sizes = {sheet.name: int(sheet.grid.filled.sum()) for sheet in sheets}
    names = {sheet.name: _column_names(sheet, title, like) for sheet in sheets}
    largest = max(sizes, key=sizes.__getitem__)
    main = [s for s in sheets if s.name == largest or belong_together(names[s.name], names[largest])]
    if sum(sizes[sheet.name] for sheet in main) < _MAIN_SHARE * sum(sizes.values()):
        raise ValueError(
            f"{title} has tables on {len(sheets)} sheets. Choose one with --sheet: {some(sizes, 20)}."
        )
    return main


def _column_names(sheet: _Sheet, title: str, like: TableSchema | None) -> list[str]:
    """The header of a sheet that holds one table."""
    region, regions = choose_region(sheet.grid, title, Settings(), like)
    if region.header is None or len(regions) > 1:
        return []
    return [name for name in sheet.grid.frame.row(region.header) if name]


def _sheet_cells(sheet: _Sheet, title: str, settings: Settings, like: TableSchema | None) -> RawTable:
    region, regions = choose_region(sheet.grid, title, settings, like)
    several = settings.table is None and len(regions) > 1
    if several and region.size < _MAIN_SHARE * sum(other.size for other in regions):
        choices = ", ".join(f"{number} ({other})" for number, other in enumerate(regions, 1))
        raise ValueError(f"{title} has {len(regions)} tables. Choose one with --table: {choices}.")
    body = Body(title, sheet.grid, region)
    cells = body.cells(Layout("workbook", sheet=sheet.name))
    cells.pointed = body.names_at(sheet.fractions)
    if several:
        message = f"Read the largest of {len(regions)} tables, in {region}"
        cells.notes.insert(0, Note("several_tables", message, remedy="--table chooses another"))
    return cells


def _read_sheets(path: Path, title: str, wanted: str | None) -> list[_Sheet]:
    try:
        if zipfile.is_zipfile(path):
            _check_unpacked_size(path, title)
        with (
            path.open("rb") as file,
            calamine.CalamineWorkbook.from_filelike(file) as book,
        ):
            names = [_sheet_named(wanted, book.sheet_names)] if wanted is not None else _visible(book)
            return [_sheet(book.get_sheet_by_name(name, load_merged_cells=False), title) for name in names]
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{title} is damaged, locked, too large or not a workbook ({error}).") from error


def _check_unpacked_size(path: Path, title: str) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.check_unpacked(size, path.stat().st_size, title, limits.MAX_WORKBOOK_BYTES)


def _visible(book: calamine.CalamineWorkbook) -> list[str]:
    sheets = (sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet)
    return [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]


def _sheet_named(wanted: str | int, names: list[str]) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    choices = by_number | {name.casefold(): name for name in names}
    if str(wanted).casefold() not in choices:
        raise unknown("sheet", wanted, names)
    return choices[str(wanted).casefold()]


def _sheet(sheet: calamine.CalamineSheet, title: str) -> _Sheet:
    above = sheet.start[0] if sheet.start else 0
    limits.check_area(above + sheet.height, sheet.width, title)
    rows = sheet.to_python()
    columns = enumerate(zip(*rows, strict=True))
    fractions = {place for place, cells in columns if any(type(cell) is float and cell % 1 for cell in cells)}
    typed = ([cell if type(cell) is str else _typed(cell) for cell in row] for row in rows)
    return _Sheet(
        sheet.name, Grid.of_rows([[]] * above + [row if any(row) else [] for row in typed], title), fractions
    )


def _typed(cell: object) -> str:
    """A number, date or truth value as the spreadsheet shows it in full."""
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) < 1e15 else repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        return _typed(cell.total_seconds() / 3600)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
