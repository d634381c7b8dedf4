"""The exact winner search on a card."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from triton import cdiv, next_power_of_2

from somscape.engines.backends import check_gpu_metric
from somscape.engines.cuda import CudaBlock, shared_bytes, to_device
from somscape.engines.search import Search, UnmeasurableRow
from somscape.kernels import gpu as kernels

LANES = 64
LINES_ON_CHIP = 128 + 3 * LANES  # A tile of rows, and three tiles of units in flight
STEP = 64
# The longest unit in the frame. Half its square fits in float16, as do rows 500 times as long.
RADIUS = 128.0
FUSED = {"enable_fp_fusion": True}  # Triton's default depends on its version.


class CudaSearch:
    """A codebook on a card. Tensor cores screen the units, and float64 decides whatever they leave in doubt."""

    def __init__(self, search: Search, device: Any) -> None:
        check_gpu_metric(search.metric.name)
        self.metric = search.metric
        self.device = device
        self.codebook = to_device(search.codebook, device)
        self.weights = to_device(search.metric.weights, device)
        self._columns = self.codebook.T.contiguous()
        # In the lattice's row order, a unit would share its lane with the one below it on a map 64 wide.
        order = np.arange(len(search.codebook)) if search.order is None else search.order
        self._names = to_device(order.astype(np.int32), device)
        self._lines: dict[bool, Any] = {}
        # A longer line does not stay on the chip, and is read again for each `LANES` units.
        self._widest_whole = 256 if shared_bytes(device) >= LINES_ON_CHIP * 256 * 2 else 128

    def find(self, block: CudaBlock, ranked: bool) -> tuple[Any, Any]:
        """The int32 winners of a block (-1 for a row with no values), and if `ranked` their runners-up."""
        winners, candidates = self.screen(block, ranked)
        tied, doubtful = (
            (winners == mark.value).nonzero().ravel() for mark in (kernels.TIED, kernels.DOUBTFUL)
        )
        runners_up = torch.full_like(winners, -1) if ranked else None
        for rows, among in ((tied, candidates), (doubtful, None)):
            self._settle(block.values, rows, among, winners)
            if ranked:
                self._settle(block.values, rows, among, runners_up, passed_over=winners)
        if len(tied) + len(doubtful) and not block.values[winners < 0].isnan().all():
            raise UnmeasurableRow("A row's distance to every unit is infinite.")
        return winners, runners_up

    def distances(self, values: Any, winners: Any) -> Any:
        """Each row's float64 distance to its winner; NaN for a row with no values."""
        rows = torch.arange(len(values), device=self.device)
        distances = self.weights.new_empty(len(values))
        measured = torch.empty_like(winners)
        self._settle(values, rows, winners[:, None], measured, distances=distances)
        return distances.masked_fill_(measured < 0, torch.nan)

    def screen(self, block: CudaBlock, ranked: bool) -> tuple[Any, Any]:
        """The winners that low precision is sure of, with marks for the rest; and the candidates of tied rows."""
        n_rows, features = block.values.shape
        winners = torch.full((n_rows,), kernels.DOUBTFUL.value, dtype=torch.int32, device=self.device)
        if not self._can_screen(block):
            return winners, None
        units = self._unit_lines(block.has_missing)
        longest = self._framed[2]
        width = units.shape[1]
        candidates = winners.new_empty((n_rows, LANES))
        lines = units.new_empty((n_rows, width))
        lengths = longest.new_empty(n_rows)
        kernels.split[(cdiv(n_rows, 32),)](
            self._as_points(block.values), self._framed[1], lines, lengths, n_rows,
            FEATURES=features, MISSING=block.has_missing, WIDTH=width, ROWS=32, STEP=min(width, STEP), **FUSED,
        )  # fmt: skip
        rows, warps = (64, 4) if width <= 128 else (128, 8)
        kernels.screen[(cdiv(n_rows, rows),)](
            lines, lengths, units, self._names, longest, winners, candidates, n_rows, len(units),
            rounding(features, block.has_missing),
            WIDTH=width, STEP=width if width <= self._widest_whole else STEP, ROWS=rows, LANES=LANES,
            RANKED=ranked, num_warps=warps, num_stages=3, **FUSED,
        )  # fmt: skip
        return winners, candidates

    def _settle(
        self,
        values: Any,
        rows: Any,
        candidates: Any,
        winners: Any,
        passed_over: Any = None,
        distances: Any = None,
    ) -> None:
        if len(rows):
            lanes = 256 if candidates is None else candidates.shape[1]
            tile = max(8, 128 // lanes)
            kernels.settle[(cdiv(len(rows), tile),)](
                values, rows, candidates, passed_over, self._columns, self.weights, winners, distances,
                len(rows), len(self.codebook),
                FEATURES=values.shape[1], METRIC=self.metric.code, ROWS=tile, LANES=lanes, **FUSED,
            )  # fmt: skip

    def _can_screen(self, block: CudaBlock) -> bool:
        """Only the Euclidean order is a product. So is the cosine's, with no missing values and no zero unit."""
        if self.metric.name == "cosine":
            return not block.has_missing and bool(self._framed[2].isfinite())
        return self.metric.name == "euclidean"

    def _as_points(self, values: Any) -> Any:
        if self.metric.name != "cosine":
            return values
        points = values.double()
        return points / (points.square() * self.weights).sum(1, keepdim=True).sqrt()

    @cached_property
    def _framed(self) -> tuple[Any, Any, Any]:
        """The units centered on a median and scaled to `RADIUS`; that center and scale; and the greatest length."""
        points = self._as_points(self.codebook)
        factors = self.weights.sqrt()
        center = points[:: 1 + len(points) // 127].sort(0).values
        center = center[len(center) // 2]
        points = (points - center) * factors
        longest = points.norm(dim=1).max()
        scale = RADIUS / longest.clamp_min(1e-150)
        return points * scale, torch.stack([center, factors * scale]), (longest * scale).float()

    def _unit_lines(self, has_missing: bool) -> Any:
        """The units as `kernels.gpu` lays them out, and after them slots that can never win."""
        if has_missing not in self._lines:
            points = self._framed[0][self._names]
            (count, features) = points.shape
            squares = points.square() / 2
            norms = [squares, squares.new_zeros(count, 1)] if has_missing else [squares.sum(1, keepdim=True)]
            terms = torch.cat([-points, *norms], 1)
            high = terms.half()
            used = torch.cat([high[:, :features], (terms - high).half(), high], 1)
            lines = used.new_zeros(cdiv(count, LANES) * LANES, self._width(used.shape[1]))
            lines[:count, : used.shape[1]] = used
            lines[count:, used.shape[1] - 1] = torch.inf
            self._lines[has_missing] = lines
        return self._lines[has_missing]

    def _width(self, used: int) -> int:
        return int(max(16, next_power_of_2(used)) if used <= self._widest_whole else cdiv(used, STEP) * STEP)


def rounding(features: int, has_missing: bool) -> float:
    """The worst error of a score, over ``|x| |w| + |w|^2 / 2``.

    Splitting costs under 2^-20. Tensor cores then cut each large term, and the sum so far, to 24 bits or more.
    """
    return 2.0**-20 + ((2 if has_missing else 1) * features + 1 + 16) * 1.25 * 2.0**-23
