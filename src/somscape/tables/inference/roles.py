"""Which columns form the segments, which describe them, and which are left out."""

from collections.abc import Sequence
from dataclasses import replace

from somscape.config.settings import Settings
from somscape.notes import Note, RemediableError
from somscape.tables.columns import USES, Column, Role
from somscape.tables.inference.suggestions import role_notes
from somscape.tables.table import Table
from somscape.wording import quote, some

LONG_VECTOR = 8  # Its variance is spread so thinly that any one column beside it would form the segments.


class Roles(dict[str, Role]):
    """The role of each column, in the table's order. `notes` tells of those that a user may not expect."""

    notes: Sequence[Note] = ()

    def having(self, *roles: Role) -> list[str]:
        """The names of the columns that have one of `roles`."""
        return [name for name, role in self.items() if role in roles]

    @property
    def form(self) -> list[str]:
        """The names of the inputs, which form the segments."""
        return self.having(Role.INPUT)

    def profiled(self) -> dict[str, Role]:
        """The inputs, and then the columns that only describe the segments."""
        return {name: self[name] for name in [*self.form, *self.having(Role.OUTCOME, Role.CONTEXT)]}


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
    >>> choose_roles(as_table([[1, 2, 7], [3, 5, 7]]), Settings(describe=["x1"])).form
    ['x0']
    """
    settings = settings or Settings()
    for name in [*(settings.columns or ()), *settings.ignore, *settings.describe]:
        table.column(name)
    long = [c.name for c in table.columns if _is_long(c, table) and _role(c, settings) == Role.INPUT]
    beside = {c.name for c in table.columns if long and c.role == Role.INPUT and not c.grid}
    roles = Roles(
        {
            c.name: _role(replace(c, role=Role.CONTEXT) if c.name in beside else c, settings)
            for c in table.columns
        }
    )
    guessed = [c for c in table.columns if not settings.use_of(c.name) and c.name != settings.target]
    if not roles.form:  # A table of places or times alone, or of one row, is mapped by what it has.
        spare = [c for c in guessed if c.has_values]
        roles.update({c.name: Role.INPUT for c in [c for c in spare if c.role == Role.CONTEXT] or spare})
    roles.notes = role_notes([c for c in guessed if roles[c.name] != Role.INPUT], settings.target is None)
    if any(c.name in beside for c in guessed) and table.source.layout.format != "field":
        message = f"The vectors of {some(long)} form the segments, and the other columns describe them"
        roles.notes = [*roles.notes, Note("beside_vectors", message, remedy="--include trains on one too")]
    return roles


def _is_long(column: Column, table: Table) -> bool:
    return column.grid is not None and (
        column.grid.size >= LONG_VECTOR or table.source.layout.format == "field"
    )


def _role(column: Column, settings: Settings) -> Role:
    use = settings.use_of(column.name)
    if column.name == settings.target and column.has_values:
        return Role.OUTCOME
    if use is None or column.kind == "empty":
        return column.role
    if USES[use] != Role.LEFT_OUT and not column.has_values:
        raise RemediableError(
            f"Column {quote(column.name)} was read as {'text' if column.kind == 'text' else 'an identifier'}, "
            f"so it cannot {use} segments.",
            "Name it in --categorical or --numeric too.",
        )
    # A settings file repeats a date's default use, which does not make the date an outcome.
    return column.role if use == column.role.use and column.name not in settings.describe else USES[use]
