"""Rows on a card: sent in blocks, and kept there between passes while there is room."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch

from somscape.arrays import Array
from somscape.engines.backends import is_interpreted
from somscape.engines.search import UnmeasurableRow
from somscape.engines.sources import LARGEST_VALUE, Source
from somscape.engines.tensors import TensorSource

BLOCK_CELLS = 2**25
BLOCK_ROWS = 2**20
RESERVED_BYTES = 2 * 2**30  # For the search of one block, and for the blocks that are only passing through


class CardBlock(NamedTuple):
    """A `Block` of tensors."""

    values: Any
    weights: Any
    has_gaps: bool


_kept: WeakKeyDictionary[Source, dict[int, CardBlock]] = WeakKeyDictionary()


def card_for(source: Source) -> Any:
    """The card that holds the rows, or else PyTorch's current one."""
    if is_interpreted():
        return torch.device("cpu")
    if isinstance(source, TensorSource) and source.values.is_cuda:
        return source.values.device
    return torch.device("cuda", torch.cuda.current_device())


def blocks(source: Source, card: Any) -> Iterator[CardBlock]:
    """All rows, in order. The bounds do not depend on the card's memory, so neither do the sums."""
    size = max(1, min(BLOCK_ROWS, BLOCK_CELLS // source.n_features))
    kept = _kept.setdefault(source, {})
    for start, stop in pairwise([*range(0, source.n_rows, size), source.n_rows]):
        block = kept.get(start)
        if block is None or block.values.device != card:
            block = _send(source, start, stop, card)
            if free_bytes(card) > RESERVED_BYTES:
                kept[start] = block
        yield block


def free_bytes(card: Any) -> float:
    """The memory that is unused, whether the driver has it or PyTorch's allocator."""
    if card.type != "cuda":
        return np.inf
    spare = torch.cuda.memory_reserved(card) - torch.cuda.memory_allocated(card)
    return float(torch.cuda.mem_get_info(card)[0] + spare)


def shared_bytes(card: Any) -> float:
    """The fast memory that one program of a kernel may use."""
    if card.type != "cuda":
        return np.inf
    return float(torch.cuda.get_device_properties(card).shared_memory_per_multiprocessor - 1024)


def to_card(array: Array, card: Any) -> Any:
    """A copy on the card. DLPack, unlike ``torch.from_numpy``, takes a read-only array without a warning."""
    return torch.from_dlpack(np.ascontiguousarray(array)).to(card, copy=True)


def _send(source: Source, start: int, stop: int, card: Any) -> CardBlock:
    if isinstance(source, TensorSource):
        given, weights = source.in_place(slice(start, stop))
        values = torch.as_tensor(given, device=card)
    else:
        given, weights = source.rows(start, stop)
        values = to_card(given, card)
    sizes = values.abs()
    if (sizes > min(LARGEST_VALUE, torch.finfo(values.dtype).max)).any():
        raise UnmeasurableRow("A row holds an infinite value.")
    weights = None if weights is None else to_card(weights.astype(np.float64), card)
    return CardBlock(values, weights, bool(sizes.isnan().any()))
