"""The cells of a workbook's sheets, as the spreadsheet shows them but with every digit."""

import datetime
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import python_calamine as calamine

from somscape.tables import limits
from somscape.tables.formats.damage import unless_damaged
from somscape.tables.formats.grid import Grid
from somscape.tables.formats.sheet_styles import MINUTES, PERCENT, Place, Styles, read_styles
from somscape.wording import unknown

UNCALCULATED = "#UNCALCULATED!"
_DAY_ZERO = datetime.datetime(1899, 12, 31)
_LONGEST_DURATION = datetime.timedelta(days=59)  # Past it comes Excel's 29 February 1900, which never was.


class Sheet(NamedTuple):
    """A sheet's cells, and the places of the columns with true fractions and with durations."""

    name: str
    grid: Grid
    fractions: set[int]
    durations: set[int]


def read_sheets(path: Path, title: str, wanted: str | None) -> list[Sheet]:
    """The sheet of that name or number, or else all that are visible."""
    faults = (calamine.CalamineError, zipfile.BadZipFile)
    if zipfile.is_zipfile(path):
        with unless_damaged(title, "a workbook", *faults), zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(size, path.stat().st_size, title, limits.MAX_WORKBOOK_BYTES)
    try:
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            names = [_sheet_named(wanted, book.sheet_names)] if wanted is not None else _visible(book)
            with unless_damaged(title, "a workbook", Exception):  # xlrd raises all kinds.
                styles = read_styles(path, names)
            return [_sheet(book, name, styles.get(name, Styles()), title) for name in names]
    except faults as error:
        raise ValueError(f"{title} is damaged, locked, too large or not a workbook ({error}).") from error


def sheet_names(path: Path) -> list[str]:
    """The names of the visible sheets; none if the file is no workbook."""
    with suppress(calamine.CalamineError), path.open("rb") as file:
        return _visible(calamine.CalamineWorkbook.from_filelike(file))
    return []


def _visible(book: calamine.CalamineWorkbook) -> list[str]:
    sheets = (sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet)
    return [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]


def _sheet_named(wanted: str | int, names: list[str]) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    choices = by_number | {name.casefold(): name for name in names}
    if str(wanted).casefold() not in choices:
        raise unknown("sheet", wanted, names)
    return choices[str(wanted).casefold()]


def _sheet(book: calamine.CalamineWorkbook, name: str, styles: Styles, title: str) -> Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=styles.merged is None)
    top, left = sheet.start or (0, 0)
    width = max(sheet.width, 1 + max((column - left for _, column in styles.uncalculated), default=0))
    limits.check_area(top + sheet.height, width, title)
    rows: list[list[Any]] = sheet.to_python()
    columns: list[list[Any]] = [list(cells) for cells in zip(*rows, strict=True)]
    columns += [[""] * len(rows) for _ in range(width - len(columns))]

    def inside(places: Iterable[Place]) -> list[Place]:
        moved = ((row - top, column - left) for row, column in places)
        return [(row, column) for row, column in moved if 0 <= row < len(rows) and 0 <= column < width]

    fractions = {at for at, cells in enumerate(columns) if any(type(c) is float and c % 1 for c in cells)}
    durations = {at for at, cells in enumerate(columns) if _holds_durations(cells)}
    for row, column in inside(styles.formats):
        number_format = styles.formats[row + top, column + left]
        columns[column][row] = _formatted(columns[column][row], number_format)
        if number_format == MINUTES and isinstance(columns[column][row], datetime.time):
            durations.add(column)
        elif number_format == PERCENT:
            fractions.add(column)
    for row, column in inside(styles.uncalculated):
        columns[column][row] = UNCALCULATED
    for first, last in sheet.merged_cell_ranges if styles.merged is None else styles.merged:
        for row, column in inside([first]):  # A label holds for each row that it is merged over.
            stop = min(last[0] - top + 1, len(rows))
            columns[column][row:stop] = [columns[column][row]] * (stop - row)
    texts = [_texts(cells, at in durations) for at, cells in enumerate(columns)]
    lines = [row if any(row) else () for row in zip(*texts, strict=True)]
    return Sheet(name, Grid.of_rows([()] * top + lines, title), fractions, durations)


def _holds_durations(cells: list[Any]) -> bool:
    """Whether a column has lengths of time. In a clock's format, those past 24 hours come as days of 1900."""
    types = set(map(type, cells))
    if datetime.timedelta in types:
        return True
    days = (cell for cell in cells if isinstance(cell, datetime.date))
    has_clock = datetime.datetime in types or {datetime.date, datetime.time} <= types
    return has_clock and all(datetime.timedelta() < _duration(day) <= _LONGEST_DURATION for day in days)


def _duration(cell: datetime.date | datetime.time) -> datetime.timedelta:
    if isinstance(cell, datetime.time):
        return datetime.datetime.combine(_DAY_ZERO, cell) - _DAY_ZERO
    return cell - (_DAY_ZERO if isinstance(cell, datetime.datetime) else _DAY_ZERO.date())


def _formatted(cell: Any, number_format: str) -> Any:
    if type(cell) not in (float, int) or number_format == MINUTES:
        return cell
    if number_format == PERCENT:
        return f"{100 * cell:.15g}%"
    return cell if cell % 1 or cell < 0 else f"{cell:0{len(number_format)}.0f}"


def _texts(cells: list[Any], are_durations: bool) -> list[str]:
    if are_durations:
        cells = [_duration(c) if isinstance(c, datetime.date | datetime.time) else c for c in cells]
    return [cell if type(cell) is str else _text(cell) for cell in cells]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) < 1e15 else repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(abs(cell).total_seconds(), 3), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return f"-{clock}" if cell.days < 0 else clock
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
