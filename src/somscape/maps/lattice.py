"""The regular lattices: chain, rectangular, hexagonal and cube, each as a sheet, a cylinder or a torus."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import ceil, prod
from numbers import Integral
from typing import Any

import numpy as np

from somscape.arrays import Array
from somscape.maps.geometry import ROW_HEIGHT, Geometry, distinct_pairs

MAX_UNITS = 1_000_000
WRAPPED_AXES = {"none": (False,) * 3, "cylinder": (False, False, True), "torus": (True,) * 3}


@dataclass(frozen=True)
class Lattice:
    """Units numbered row by row. The axes are always (layers, rows, columns)."""

    sides: tuple[int, ...]
    kind: str
    wrap: str
    spacing: tuple[float, ...]

    @classmethod
    def of(cls, shape: Any, kind: str = "hex", wrap: str = "none") -> "Lattice":
        """The lattice for a user's `shape`: one, two or three numbers."""
        sides = tuple(shape) if np.iterable(shape) else (shape,)
        if not 1 <= len(sides) <= 3 or not all(
            isinstance(side, Integral) and int(side) > 0 for side in sides
        ):
            raise ValueError(f"shape must be one to three positive whole numbers, not {shape!r}.")
        if prod(map(int, sides)) > MAX_UNITS:
            raise ValueError(f"A map may have at most {MAX_UNITS:,} units; shape {shape!r} has more.")
        kind = kind if len(sides) == 2 else "rect"
        if kind == "hex" and wrap == "torus" and sides[0] % 2:
            raise ValueError(f"A hexagonal torus needs an even number of rows, not {sides[0]}.")
        return cls((1,) * (3 - len(sides)) + tuple(map(int, sides)), kind, wrap, (1.0, ROW_HEIGHT[kind], 1.0))

    @property
    def n_units(self) -> int:
        return prod(self.sides)

    @property
    def row_shifts(self) -> tuple[float, ...]:
        """How far even and odd rows are moved to the right."""
        return (0.0, 0.5) if self.kind == "hex" and self.sides[1] > 1 else (0.0,)

    @cached_property
    def periods(self) -> tuple[float, ...]:
        """The way round each axis; infinite where it does not wrap."""
        axes = zip(self.sides, self.spacing, WRAPPED_AXES[self.wrap], strict=True)
        return tuple(side * step if wraps else np.inf for side, step, wraps in axes)

    @cached_property
    def ticks(self) -> list[Array]:
        """The coordinates along each axis, counted from its middle so that coarser lattices line up."""
        return [(np.arange(n) - (n - 1) / 2) * step for n, step in zip(self.sides, self.spacing, strict=True)]

    @cached_property
    def cells(self) -> Array:
        """Each unit's (layer, row, column)."""
        return np.indices(self.sides).reshape(3, -1).T

    @cached_property
    def places(self) -> Array:
        """Each unit's (z, y, x)."""
        places: Array = self.cells * self.spacing
        places[:, 2] += self.cells[:, 1] % 2 * self.row_shifts[-1]
        return places

    def coarser(self, step: float) -> "Lattice":
        """A rectangular lattice over the same ground whose units are at most `step` apart, if that is smaller."""
        lengths = [side * own for side, own in zip(self.sides, self.spacing, strict=True)]
        sides = tuple(
            min(n, max(4, ceil(length / step))) for n, length in zip(self.sides, lengths, strict=True)
        )
        spacing = tuple(length / side for length, side in zip(lengths, sides, strict=True))
        return (
            replace(self, sides=sides, kind="rect", spacing=spacing) if prod(sides) < self.n_units else self
        )

    def neighbors(self, offsets: list[tuple[int, ...]]) -> Array:
        """For each unit and each offset in cells, the unit there, or -1. The shape is (units, offsets)."""
        numbers = np.arange(self.n_units).reshape(self.sides)
        for axis, wraps in enumerate(WRAPPED_AXES[self.wrap]):
            numbers = numbers.take(np.arange(-1, self.sides[axis] + 1), axis, mode="wrap")
            if not wraps:
                numbers.swapaxes(0, axis)[[0, -1]] = -1
        z, y, x = self.sides
        return np.column_stack(
            [numbers[1 + i : 1 + i + z, 1 + j : 1 + j + y, 1 + k : 1 + k + x].ravel() for i, j, k in offsets]
        )

    def geometry(self, positions: Array | None = None) -> Geometry:
        """The lattice as views see it. A cube has no flat form, and needs `positions`."""
        forward = [offset for offset in product((-1, 0, 1), repeat=3) if offset > (0, 0, 0)]
        forward = [
            o for o in forward if all(side > 1 or not step for side, step in zip(self.sides, o, strict=True))
        ]
        found = self.neighbors(forward or [(0, 0, 0)])
        joined = np.tile(np.abs(forward or [(0, 0, 0)]).sum(1) == 1, (self.n_units, 1))
        if self.kind == "hex":
            toward = self.cells[:, 1] % 2 * 2 - 1
            found = self.neighbors([(0, 0, 1), (0, 1, 0), (0, 1, -1), (0, 1, 1)])
            joined = np.column_stack([np.ones((self.n_units, 2), bool), toward < 0, toward > 0])
        edges, corners = _pairs(found, joined), None if self.kind == "hex" else _pairs(found, ~joined)
        if positions is not None:
            return Geometry(positions, edges, corners=corners)
        return Geometry(
            self.places[:, :0:-1].copy(), edges, self.kind, (self.sides[1], self.sides[2]), self.wrap, corners
        )


def _pairs(found: Array, chosen: Array) -> Array:
    units, which = np.nonzero(chosen & (found >= 0))
    return distinct_pairs(np.column_stack([units, found[units, which]]))
