"""Rows and codebooks as PyTorch tensors, which may lie on a card."""

from typing import Any

import numpy as np
import torch

from somscape.arrays import Array, on_host
from somscape.engines.metric import Metric
from somscape.engines.search import Search
from somscape.engines.sources import Block, Source, check_weights


class TensorSource(Source):
    """The GPU pass reads the tensor where it lies. Other readers are given copies of the rows that they ask for."""

    def __init__(self, values: Any, weights: Any = None) -> None:
        if values.ndim != 2 or not values.numel() or values.is_complex() or values.layout != torch.strided:
            raise ValueError(
                "Expected a dense tensor of real numbers, of shape (rows, features) and not empty; "
                f"not {values.dtype} of {tuple(values.shape)}."
            )
        self.values = values.detach()
        self.weights: Array | None = None
        self.n_rows, self.n_features = values.shape
        self._dtype = (
            torch.float32 if values.dtype == torch.float32 or values.itemsize <= 2 else torch.float64
        )
        if weights is not None:
            given = weights.detach().double().cpu() if torch.is_tensor(weights) else weights
            self.weights = np.asarray(given, np.float64)
            check_weights("sample_weight", self.weights, self.n_rows)

    @classmethod
    def of(cls, block: Block) -> "TensorSource":
        """Some rows of a source that has been checked. Their weights may all be zero."""
        source = cls(block.values)
        source.weights = block.weights
        return source

    def rows(self, start: int, stop: int) -> Block:
        return _on_host(self.in_place(slice(start, stop)))

    def take(self, indices: Array) -> Block:
        return _on_host(self.in_place(np.array(indices)))

    def in_place(self, rows: slice | Array) -> Block:
        """Some rows, with their values as a tensor on the source's own device."""
        values = self.values[rows].to(self._dtype).contiguous()
        return Block(values, None if self.weights is None else self.weights[rows])


class TensorSearch(Search):
    """A codebook that is already on a card. Only the GPU pass can search it."""

    def __init__(self, codebook: Any, metric: Metric | None, order: Array | None) -> None:
        super().__init__(np.empty(codebook.shape), metric, order)
        self.codebook = codebook


def _on_host(block: Block) -> Block:
    return Block(on_host(block.values), block.weights)
