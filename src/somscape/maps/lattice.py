"""The regular lattices: chain, rectangular, hexagonal and cube, each as a sheet, a cylinder or a torus."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import ceil, prod
from numbers import Integral
from typing import Any

import numpy as np

from somscape.arrays import Array
from somscape.engines import Shortcut
from somscape.kernels.batches import GROUP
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

    @cached_property
    def order(self) -> Array:
        """The units along strips that run to and fro, so that each `GROUP` of them is a compact patch."""
        layer, row, column = self.cells.T
        strip = layer // 2 * self.sides[1] + row // (4 if self.sides[0] == 1 else 3)
        return np.lexsort([np.where(strip % 2, -column, column), strip])

    def shortcut(self, winners: Array) -> Shortcut:
        """Look for each row in the patch of its last winner and the patches that touch it."""
        groups, nearby = self._patches
        return Shortcut(groups[winners], nearby)

    @cached_property
    def _patches(self) -> tuple[Array, Array]:
        groups = (np.argsort(self.order) // GROUP).astype(np.int32)
        ends = distinct_pairs(groups[self.geometry().touching])
        own, other = np.vstack([ends, ends[:, ::-1]])[np.argsort(np.append(*ends.T))].T
        places = np.arange(len(own)) - np.searchsorted(own, own) + 1
        nearby = np.full((groups.max() + 1, places.max(initial=0) + 1), -1, np.int32)
        nearby[:, 0] = np.arange(len(nearby))
        nearby[own, places] = other
        return groups, nearby

    def coarser(self, step: float) -> "Lattice":
        """A rectangular lattice over the same ground whose units are at most `step` apart, if that is smaller."""
        if step <= 1:
            return self
        lengths = [side * own for side, own in zip(self.sides, self.spacing, strict=True)]
        sides = tuple(
            min(n, max(4, ceil(length / step))) for n, length in zip(self.sides, lengths, strict=True)
        )
        spacing = tuple(length / side for length, side in zip(lengths, sides, strict=True))
        return (
            replace(self, sides=sides, kind="rect", spacing=spacing) if prod(sides) < self.n_units else self
        )

    def _neighbors(self, offsets: list[tuple[int, ...]]) -> Array:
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

    def geometry(self) -> Geometry:
        """The lattice as views see it. A cube has no flat form: it is a free map with its layers side by side."""
        if self.kind == "hex":
            found = self._neighbors([(0, 0, 1), (0, 1, 0), (0, 1, -1), (0, 1, 1)])
            odd = self.cells[:, 1:2] % 2
            edges = _pairs(found, np.where(odd, [True, True, False, True], [True, True, True, False]))
            corners = None
        else:
            steps = product(*((-1, 0, 1) if side > 1 else (0,) for side in self.sides))
            forward = [step for step in steps if step >= (0, 0, 0)]
            found = self._neighbors(forward)
            straight = np.abs(forward).sum(1) == 1
            edges = _pairs(found, straight)
            corners = _pairs(found, ~straight)
        layers, rows, columns = self.sides
        z, y, x = self.places.T
        positions = np.column_stack([x + z * (columns + 1), y])
        if layers > 1:
            return Geometry(positions, edges, corners=corners)
        return Geometry(positions, edges, self.kind, (rows, columns), self.wrap, corners)


def _pairs(found: Array, chosen: Array) -> Array:
    units, which = np.nonzero(chosen & (found >= 0))
    return distinct_pairs(np.column_stack([units, found[units, which]]))
