"""The migration from format 1, with a module for each package.

Format 1 named a class by its package and its name in release 0.1.0, and stored all its attributes. Each such name
has an upgrade here: the tag that it has now, or a function from its state to a `Node` of today's format. Inner
objects are upgraded first.
"""

from somscape.storage.format1 import lab, maps, prepare, segments, supervised, tables, text
from somscape.storage.nodes import Node

UPGRADES = {
    name: upgrade
    for package in (maps, tables, prepare, supervised, segments, text, lab)
    for name, upgrade in package.UPGRADES.items()
}


def upgraded(node: Node) -> Node:
    """An object of format 1 as today's format holds it."""
    if node.tag not in UPGRADES:
        raise ValueError(f"it names an unknown class, {node.tag}")
    if "_sklearn_output_config" in node.state:
        node.state["transform_output"] = node.state.pop("_sklearn_output_config")
    upgrade = UPGRADES[node.tag]
    return Node(upgrade, node.state) if isinstance(upgrade, str) else upgrade(node.state)
