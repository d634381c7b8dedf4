"""From format 1: the classes of its package `tables`."""

from somscape.storage.nodes import Node, State, Upgrade


def _column(state: State) -> Node:
    """Reading new rows needs neither the suggested role nor its reason."""
    del state["role"], state["why"]
    return Node("column", state)


UPGRADES: dict[str, Upgrade] = {
    "tables.Column": _column,
    "tables.Encoding": "encoder",
    "tables.Layout": "file-layout",
    "tables.OneHot": "one-hot-coder",
    "tables.Scale": "scale-coder",
    "tables.Settings": "settings",
    "tables.Reading": "table-schema",
}
