"""Timing and tables, for all benchmarks."""

import os
import time
import tracemalloc

from rich import box
from rich.console import Console
from rich.table import Table


def best_time(work, repeats=20, budget=2.0):
    """The least wall time of up to `repeats` calls within about `budget` seconds, and the last result."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_megabytes(work):
    """The most that Python, NumPy and Numba hold at once during a call, beyond what they held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 1e6, 1)


def show(title, rows):
    """Print dicts with the same keys as a Markdown table."""
    table = Table(*rows[0], box=box.MARKDOWN)
    for row in rows:
        table.add_row(*(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row.values()))
    print(f"\n{title}", flush=True)
    Console(width=200, markup=False).print(table)


def require_fair_blas():
    """An override of OpenBLAS's kernel slows the peers and flatters us."""
    if "OPENBLAS_CORETYPE" in os.environ:
        raise SystemExit(
            "Unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE, so that the peers get their best kernel."
        )
