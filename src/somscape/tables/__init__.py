"""From files to a typed table, and from a typed table to a matrix and back."""

from somscape.tables.coders import OneHot, Scale
from somscape.tables.columns import KINDS, MISSING, UNSEEN, Column, Layout, Reading
from somscape.tables.encoding import EncodedTable, Encoding
from somscape.tables.opening import as_table, open_table, read_table
from somscape.tables.roles import Roles, choose_roles
from somscape.tables.settings import Settings
from somscape.tables.table import Table
from somscape.tables.textfile import decode
from somscape.tables.writing import defuse, write_csv, write_rows

__all__ = [
    "KINDS",
    "MISSING",
    "UNSEEN",
    "Column",
    "EncodedTable",
    "Encoding",
    "Layout",
    "OneHot",
    "Reading",
    "Roles",
    "Scale",
    "Settings",
    "Table",
    "as_table",
    "choose_roles",
    "decode",
    "defuse",
    "open_table",
    "read_table",
    "write_csv",
    "write_rows",
]
