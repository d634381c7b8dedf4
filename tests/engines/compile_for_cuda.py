"""Compile the GPU pass's kernels for a card that need not be present, and print what each takes of it.

The pass runs on CPU tensors with every launch turned into a compilation, so the kernels get their real arguments.
"""

import argparse
import re
import subprocess
import tempfile
from types import SimpleNamespace

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget

from somscape.engines import Metric, Search, cuda_search, gpu
from somscape.engines.cuda import CudaBlock

SHARED_BYTES = {80: 163 * 1024, 86: 99 * 1024, 89: 99 * 1024, 90: 227 * 1024}
QUICK = [("euclidean", 34, 900, False, torch.float32)]
MORE = [
    ("euclidean", 60, 900, False, torch.float32),
    ("euclidean", 784, 400, True, torch.float64),
    ("euclidean", 1, 1, False, torch.float32),
    ("cosine", 10, 100, False, torch.float32),
    ("cityblock", 10, 100, True, torch.float32),
    ("chebyshev", 10, 100, False, torch.float64),
]


def compile_launches(arch):
    """From now on, a launch only compiles its kernel, which goes into the dict that is returned."""
    target, compiled = GPUTarget("cuda", arch, 32), {}
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0, get_current_stream=lambda _: 0, get_current_target=lambda: target
        )
    )

    def launch(function, grid):
        def compile_only(*args, **options):
            kernel = function.warmup(*args, grid=grid, **options)
            compiled[kernel.hash] = kernel, options

        return compile_only

    triton.JITFunction.__getitem__ = launch
    cuda_search.shared_bytes = lambda _: SHARED_BYTES[arch]
    return compiled


def launch_all(metric, features, units, has_missing, dtype, quick):
    codebook = np.random.default_rng(0).normal(size=(units, features))
    search = cuda_search.CudaSearch(Search(codebook, Metric(metric, np.ones(features))), torch.device("cpu"))
    block = CudaBlock(
        torch.zeros(1000, features, dtype=dtype),
        torch.ones(1000).double() if has_missing else None,
        has_missing,
    )
    rows, winners = torch.arange(1000), torch.zeros(1000, dtype=torch.int32)
    for ranked in [False] if quick else [False, True]:
        for candidates in (search.screen(block, ranked)[1], None):
            search._settle(block.values, rows, candidates, winners, winners if ranked else None)
    search.distances(block.values, winners)
    gpu._Groups(winners, block.weights, units).add(block.values, has_missing)


def registers_and_stack(kernel):
    with tempfile.NamedTemporaryFile() as file:
        file.write(kernel.asm["cubin"])
        file.flush()
        usage = subprocess.check_output(
            [triton.knobs.nvidia.cuobjdump.path, "-res-usage", file.name], text=True
        )
    return re.search(r"REG:(\d+) STACK:(\d+)", usage).groups()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", type=int, choices=SHARED_BYTES, default=90, help="90 is the H100")
    parser.add_argument("--quick", action="store_true", help="only the commonest form of each kernel")
    arguments = parser.parse_args()
    compiled = compile_launches(arguments.arch)
    for case in QUICK if arguments.quick else QUICK + MORE:
        launch_all(*case, arguments.quick)
    for kernel, options in compiled.values():
        registers, stack = registers_and_stack(kernel)
        sizes = " ".join(f"{name}={value}" for name, value in options.items() if name.isupper())
        print(
            f"{kernel.name:9}{registers:>4} registers{stack:>5} spilled{kernel.metadata.shared:>7} shared  {sizes}"
        )
        assert kernel.metadata.shared <= SHARED_BYTES[arguments.arch]
        assert kernel.name != "screen" or "mma" in kernel.asm["ptx"], "The search is not on tensor cores."
    assert {kernel.name for kernel, _ in compiled.values()} == {"split", "screen", "settle", "add_rows"}


if __name__ == "__main__":
    main()
