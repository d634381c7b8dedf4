"""Sizes past which a table is refused, and the sizes of the pieces in which it is handled."""

MAX_COLUMNS = 20_000
MAX_LEVELS = 1_000
MAX_FEATURES = 20_000
MAX_LINE_CHARS = 16 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**30
MAX_WORKBOOK_BYTES = 2 * 2**30
MAX_SHEET_CELLS = 50_000_000
# Real tables pack at 3 to 50 to one. The ratio is tested only past the first `FREE_UNPACKED_BYTES`.
MAX_PACKING_RATIO = 250
FREE_UNPACKED_BYTES = 128 * 2**20

BATCH_BYTES = 8 * 2**20
BATCH_CELLS = 2_000_000
SPAN_ROWS = 65_536
MEMORY_BYTES = 128 * 2**20


def check_width(n_columns: int, title: str) -> None:
    """Refuse a table with more than `MAX_COLUMNS` columns."""
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"{title} has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def check_area(n_rows: int, n_columns: int, title: str) -> None:
    """Refuse a grid that must be held whole and has more than `MAX_SHEET_CELLS` cells."""
    if n_rows * n_columns > MAX_SHEET_CELLS:
        raise ValueError(
            f"{title} spans {n_rows:,} rows by {n_columns:,} columns; the limit is {MAX_SHEET_CELLS:,} cells at once."
        )


def batch_rows(n_columns: int) -> int:
    """How many rows make a batch of about `BATCH_CELLS` cells."""
    return max(1, BATCH_CELLS // max(n_columns, 16))


def check_unpacked(size: int, packed_size: int, title: str, most: int = MAX_UNPACKED_BYTES) -> None:
    """Refuse a file that unpacks to more than `most` bytes, or to far more than real tables do."""
    if size > most:
        raise ValueError(f"{title} unpacks to more than the limit of {most // 2**30} GB.")
    if size > FREE_UNPACKED_BYTES and size > MAX_PACKING_RATIO * packed_size:
        raise ValueError(f"{title} unpacks to more than the limit of {MAX_PACKING_RATIO} times its size.")
