"""Which columns form the segments, which describe them, and which are left out."""

from typing import NamedTuple

from somscape.config.settings import Settings
from somscape.tables.columns import ROLES, Column
from somscape.tables.table import Table
from somscape.wording import quote


class Roles(NamedTuple):
    """The names of the columns in each role, in the table's order."""

    form: list[str]
    describe: list[str]
    ignore: list[str]

    def by_column(self) -> dict[str, str]:
        """The role of each column."""
        return {name: role for role, names in zip(ROLES, self, strict=True) for name in names}


def choose_roles(table: Table, settings: Settings | None = None) -> Roles:
    """Give each column the role that the settings name, or else its default.

    Parameters
    ----------
    table : Table
    settings : Settings, optional

    Returns
    -------
    Roles

    Examples
    --------
    >>> from somscape.tables import as_table
    >>> choose_roles(as_table([[1, 2, 7], [3, 5, 7]]), Settings(describe=["x1"]))
    Roles(form=['x0'], describe=['x1'], ignore=['x2'])
    """
    settings = settings or Settings()
    for name in [*(settings.columns or ()), *settings.ignore, *settings.describe]:
        table.column(name)
    roles = {column.name: _role(column, settings.use_of(column.name)) for column in table.columns}
    if (
        "form" not in roles.values()
    ):  # A table of places or times alone, or of one row, is mapped by what it has.
        spare = [c for c in table.columns if c.has_values and not settings.use_of(c.name)]
        roles |= {c.name: "form" for c in [c for c in spare if c.role == "describe"] or spare}
    return Roles(*([name for name, role in roles.items() if role == wanted] for wanted in ROLES))


def _role(column: Column, asked: str | None) -> str:
    if column.kind == "empty":
        return "ignore"
    if asked in ("form", "describe") and not column.has_values:
        raise ValueError(
            f"Column {quote(column.name)} was read as {'text' if column.kind == 'text' else 'an identifier'}, "
            f"so it cannot {asked} segments. Name it in --categorical or --numeric too."
        )
    return asked or column.role
