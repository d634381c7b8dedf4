"""From format 1: the classes of its package `maps`."""

from somscape.storage.nodes import Node, State, Upgrade


def _som(state: State) -> Node:
    if "_schedule_steps" in state:
        state["schedule_steps"] = state.pop("_schedule_steps")
    return Node("som", state)


UPGRADES: dict[str, Upgrade] = {
    "maps.Branches": "tree-branches",
    "maps.EvolvingTree": "evolving-tree",
    "maps.Geometry": "geometry",
    "maps.GrowingCellStructures": "growing-cell-structures",
    "maps.GrowingNeuralGas": "growing-neural-gas",
    "maps.Growth": "growth",
    "maps.MultilayerSOM": "multilayer-som",
    "maps.SOM": _som,
}
