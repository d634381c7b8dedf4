"""Rows on a card: sent in blocks, and kept there between passes while there is room."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch

from somscape.arrays import Array
from somscape.engines.backends import check_card, is_interpreted
from somscape.engines.search import UnmeasurableRow
from somscape.engines.sources import LARGEST_VALUE, Anchor, Block, Reweighted, Source
from somscape.engines.tensors import TensorSource

BLOCK_CELLS = 2**25
BLOCK_ROWS = 2**20
RESERVED_BYTES = 2 * 2**30  # For the search of one block, and for the blocks that are only passing through


class CudaBlock(NamedTuple):
    """A `Block` of tensors."""

    values: Any
    weights: Any
    has_missing: bool


_kept: WeakKeyDictionary[Source | Anchor, dict[int, CudaBlock]] = WeakKeyDictionary()


def device_for(source: Source) -> Any:
    """The card that holds the rows, or else PyTorch's current one."""
    if is_interpreted():
        return torch.device("cpu")
    if isinstance(source, Reweighted):
        return device_for(source.whole)
    device = torch.device("cuda", torch.cuda.current_device())
    if isinstance(source, TensorSource) and source.values.is_cuda:
        device = source.values.device
    check_card(device)
    return device


def blocks(source: Source, device: Any) -> Iterator[CudaBlock]:
    """All rows, in order. The bounds do not depend on the card's memory, so neither do the sums."""
    size = max(1, min(BLOCK_ROWS, BLOCK_CELLS // source.n_features))
    for start, stop in pairwise([*range(0, source.n_rows, size), source.n_rows]):
        yield _block(source, start, stop, device)


def take(source: Source, indices: Array) -> Block:
    """The rows at `indices`, gathered where they lie, with their values on the card."""
    if isinstance(source, Reweighted):
        return source.weighted(take(source.whole, indices), indices)
    values, weights = source.in_place(indices) if isinstance(source, TensorSource) else source.take(indices)
    return Block(_finite(to_device(values, device_for(source))), weights)


def free_bytes(device: Any) -> float:
    """The memory that is unused, whether the driver has it or PyTorch's allocator."""
    if device.type != "cuda":
        return np.inf
    spare = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return float(torch.cuda.mem_get_info(device)[0] + spare)


def shared_bytes(device: Any) -> float:
    """The fast memory that one program of a kernel may use."""
    if device.type != "cuda":
        return np.inf
    return float(torch.cuda.get_device_properties(device).shared_memory_per_multiprocessor - 1024)


def to_device(array: Any, device: Any) -> Any:
    """A tensor on the card. DLPack, unlike ``torch.from_numpy``, takes a read-only array without a warning."""
    if torch.is_tensor(array):
        return array.to(device)
    return torch.from_dlpack(np.ascontiguousarray(array)).to(device, copy=True)


def _block(source: Source, start: int, stop: int, device: Any) -> CudaBlock:
    kept = _kept.setdefault(source.anchor or source, {})
    block = kept.get(start)
    if block is None or block.values.device != device:
        block = _send(source, start, stop, device)
        if free_bytes(device) > RESERVED_BYTES:
            kept[start] = block
    return block


def _reweigh(source: Reweighted, start: int, stop: int, device: Any) -> CudaBlock:
    """Only the factors are sent: the values are those of the whole source."""
    block = _block(source.whole, start, stop, device)
    factors = to_device(source.factors(np.arange(start, stop) + source.first).astype(np.float64), device)
    return block._replace(weights=factors if block.weights is None else factors * block.weights)


def _send(source: Source, start: int, stop: int, device: Any) -> CudaBlock:
    if isinstance(source, Reweighted):
        return _reweigh(source, start, stop, device)
    if isinstance(source, TensorSource):
        given, weights = source.in_place(slice(start, stop))
    else:
        given, weights = source.rows(start, stop)
    values = _finite(to_device(given, device))
    weights = None if weights is None else to_device(weights.astype(np.float64), device)
    return CudaBlock(values, weights, bool(values.isnan().any()))


def _finite(values: Any) -> Any:
    if (values.abs() > min(LARGEST_VALUE, torch.finfo(values.dtype).max)).any():
        raise UnmeasurableRow("A row holds an infinite value.")
    return values
