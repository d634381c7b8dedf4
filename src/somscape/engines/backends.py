"""The doors to Dask and PyTorch. Neither is imported until a user's input or option calls for it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from importlib.util import find_spec
from typing import Any

import numpy as np

from somscape.engines.sources import Source

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


def foreign_source(X: Any, sample_weight: Any = None, keep: bool = False) -> tuple[Source, Any] | None:
    """The source for a Dask collection or a tensor, and an empty table with its columns; None for other input.

    With `keep`, a cluster holds the partitions for as long as the source lives.
    """
    if _is_a(X, "dask.array", "Array") or _is_a(X, "dask.dataframe", "DataFrame"):
        from somscape.engines.dask import CollectionSource

        source = CollectionSource(X, sample_weight, keep)
        return source, source.header
    if _is_a(X, "torch", "Tensor"):
        from somscape.engines.tensors import TensorSource

        return TensorSource(X, sample_weight), np.empty((0, X.shape[1]))
    return None


def _is_a(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@contextmanager
def connect(scheduler: str) -> Iterator[Any]:
    """A client of the Dask scheduler at an address such as ``tcp://127.0.0.1:8786``, once it has a worker."""
    if find_spec("distributed") is None:
        raise ValueError("A scheduler needs Dask: pip install 'somscape[dask]'.")
    from distributed import Client

    with Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        _check_workers(client, scheduler)
        yield client


def _check_workers(client: Any, scheduler: str) -> None:
    try:
        client.wait_for_workers(1, WORKER_SECONDS)
    except TimeoutError:
        raise ValueError(f"The scheduler at {scheduler} has no workers.") from None
    check_versions(client)


def check_versions(client: Any) -> None:
    """Refuse a cluster with a worker that has another version of somscape, or none."""
    ours = metadata.version("somscape")
    for worker, theirs in client.run(metadata.version, "somscape", on_error="return").items():
        if theirs != ours:
            raise ValueError(
                f"The worker at {worker} does not have somscape {ours}. Install it on every worker."
            )


def on_cluster(source: Source, client: Any) -> Source:
    """The same rows, with every full pass over them run by a Dask client's workers. With no client, `source`."""
    if client is None:
        return source
    from somscape.engines.dask import SentSource

    check_versions(client)
    return SentSource(source, client)


def is_interpreted() -> bool:
    """Whether Triton has been told to run its kernels on the CPU, as the tests do."""
    return os.environ.get("TRITON_INTERPRET") == "1"


def require_cuda() -> None:
    """Refuse unless the GPU pass can run."""
    if find_spec("torch") is None or find_spec("triton") is None:
        raise ValueError("The device 'cuda' needs PyTorch and Triton, on Linux: pip install 'somscape[gpu]'.")
    import torch

    if not (torch.cuda.is_available() or is_interpreted()):
        reason = "finds no CUDA card" if torch.version.cuda else "was built without CUDA"
        raise ValueError(
            f"The device 'cuda' cannot be used: PyTorch {torch.__version__} {reason}. Use 'cpu'."
        )
