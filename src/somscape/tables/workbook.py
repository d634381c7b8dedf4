"""Excel and OpenDocument workbooks."""

import datetime
import zipfile
from pathlib import Path
from typing import NamedTuple

import python_calamine as calamine

from somscape.tables import limits
from somscape.tables.body import Body, choose_region
from somscape.tables.cells import Cells, joined
from somscape.tables.columns import Layout, Reading
from somscape.tables.grid import Grid
from somscape.tables.settings import Settings
from somscape.tables.wording import count, quote, some, unknown

# A table or sheet with this share of all the cells is plainly the main one.
_MAIN_SHARE = 0.75


class _Sheet(NamedTuple):
    name: str
    grid: Grid


def workbook_cells(path: Path, title: str, settings: Settings, like: Reading | None) -> Cells:
    """The table of a workbook: on the sheet named, the main sheet, or all the sheets that share a header."""
    sheets = [sheet for sheet in _read_sheets(path, title, settings.sheet) if sheet.grid.filled.any()]
    if not sheets:
        raise ValueError(f"{title if settings.sheet is None else 'Sheet ' + quote(settings.sheet)} is empty.")
    if len(sheets) == 1:
        return _sheet_cells(sheets[0], title, settings, like)
    earlier = [sheet for sheet in sheets if like and sheet.name == like.layout.sheet]
    main = earlier or _main_sheets(sheets, title, like)
    cells = joined([_sheet_cells(sheet, title, settings, like) for sheet in main], title)
    names = some([sheet.name for sheet in main], 6)
    cells.notes.insert(0, f"Read {names} of {len(sheets)} sheets as the table; --sheet chooses one.")
    cells.layout.sheet = main[0].name if len(main) == 1 else None
    return cells


def _main_sheets(sheets: list[_Sheet], title: str, like: Reading | None) -> list[_Sheet]:
    groups: dict[object, list[_Sheet]] = {}
    for sheet in sheets:
        region, regions = choose_region(sheet.grid, title, Settings(), like)
        stackable = region.header is not None and len(regions) == 1
        names = frozenset(filter(None, sheet.grid.frame.row(region.header or 0)))
        groups.setdefault(names if stackable else sheet.name, []).append(sheet)
    sizes = {key: sum(int(sheet.grid.filled.sum()) for sheet in group) for key, group in groups.items()}
    largest = max(sizes, key=sizes.__getitem__)
    if sizes[largest] < _MAIN_SHARE * sum(sizes.values()):
        names_ = some([sheet.name for sheet in sheets], 20)
        raise ValueError(f"{title} has tables on {len(sheets)} sheets. Choose one with --sheet: {names_}.")
    return groups[largest]


def _sheet_cells(sheet: _Sheet, title: str, settings: Settings, like: Reading | None) -> Cells:
    region, regions = choose_region(sheet.grid, title, settings, like)
    tables = {number: r for number, r in enumerate(regions, 1) if r.width > 1}
    several = settings.table is None and len(tables) > 1
    if several and region.size < _MAIN_SHARE * sum(r.size for r in regions):
        choices = ", ".join(f"{number} ({r})" for number, r in tables.items())
        raise ValueError(
            f"Sheet {quote(sheet.name)} of {title} has {count(len(tables), 'table')}. Choose one with --table: {choices}."
        )
    cells = Body(title, sheet.grid, region).cells(Layout("workbook", sheet=sheet.name))
    if several:
        cells.notes.insert(
            0, f"Read the largest of {len(tables)} tables, in {region}; --table chooses another."
        )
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
            return [
                _Sheet(name, _grid(book.get_sheet_by_name(name, load_merged_cells=False), title))
                for name in names
            ]
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{title} is damaged, locked or not a workbook ({error}).") from error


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


def _grid(sheet: calamine.CalamineSheet, title: str) -> Grid:
    if sheet.start is None:
        return Grid.of_rows([], title)
    limits.check_area(sheet.start[0] + sheet.height, sheet.width, title)
    rows = [[cell if type(cell) is str else _typed(cell) for cell in row] for row in sheet.to_python()]
    return Grid.of_rows([[]] * sheet.start[0] + rows, title)


def _typed(cell: object) -> str:
    """A number, date or truth value as the spreadsheet shows it in full."""
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) < 1e15 else repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        return _typed(cell.total_seconds() / 3600)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
