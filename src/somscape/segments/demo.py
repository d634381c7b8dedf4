"""The table that ships with somscape."""

from pathlib import Path

import polars as pl

from somscape.tables import read_table

PENGUINS_FILE = Path(__file__).parent / "data" / "penguins.csv"
PENGUINS_CREDIT = (
    "Palmer penguins: Kristen Gorman and Palmer Station LTER; Horst, Hill and Gorman (2020), CC0."
)


def penguins() -> pl.DataFrame:
    """The Palmer penguins: the species, island, sex and measurements of 344 birds.

    The data were collected by Kristen Gorman and the Palmer Station LTER, and are in the public domain (CC0).

    Examples
    --------
    >>> penguins().shape
    (344, 8)
    """
    return read_table(PENGUINS_FILE)
