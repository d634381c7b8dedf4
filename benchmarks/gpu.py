"""The map on a CUDA card beside fastersom, in one run.

    python benchmarks/gpu.py [batch] [fit]

The rows are on the card before the clock starts, and each fit runs once first, to compile.
`--tiny` only tries the script, and works under TRITON_INTERPRET=1.
"""

import argparse

import fastersom
import numpy as np
import torch
from timing import best_time, show

from somscape import SOM
from somscape.engines import require_cuda

CASES = [(480_000, 34, 30), (480_000, 34, 100), (5_000_000, 60, 200)]
TINY = [(100, 3, 3)]
EPOCHS = 10
JUDGED_ROWS = 200_000


def clustered_rows(count, columns):
    rng = np.random.default_rng(0)
    centers = 2 * rng.standard_normal((40, columns), np.float32)
    return centers[rng.integers(len(centers), size=count)] + rng.standard_normal((count, columns), np.float32)


def on_device(count, columns):
    require_cuda()
    return torch.from_numpy(clustered_rows(count, columns)).to("cuda" if torch.cuda.is_available() else "cpu")


def timed(fit):
    def finished():
        result = fit()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        return result

    finished()
    return best_time(finished, repeats=5, budget=10)


def peer_fit(X, side):
    return timed(lambda: fastersom.SOM(side, side, n_epochs=EPOCHS, random_state=0, device=X.device).fit(X))


def batch_som(side):
    """With the radii of fastersom's ten epochs."""
    first = np.ceil(side / 2) / 2
    radius = first, first * 0.1 ** (1 - 1 / EPOCHS)
    return SOM((side, side), lattice="rect", algorithm="batch", epochs=EPOCHS, radius=radius, device="cuda")


def errors(codebook, side, X):
    """Both libraries' maps are judged by the CPU pass."""
    som = SOM.from_codebook(torch.as_tensor(codebook).cpu().numpy(), (side, side), lattice="rect")
    return som.quantization_error(X[:JUDGED_ROWS]), som.topographic_error(X[:JUDGED_ROWS])


def compared(X, side, som, peer_seconds, peer_errors):
    seconds, _ = timed(lambda: som.fit(X))
    ours = errors(som.codebook_, side, X)
    on_cpu = SOM.from_codebook(som.codebook_, (side, side)).predict(X[:JUDGED_ROWS])
    return {
        "rows": len(X),
        "columns": X.shape[1],
        "side": side,
        "last radius": float(som.radius[1]),
        "ms": 1e3 * seconds,
        "fastersom x": peer_seconds / seconds,
        "QE (theirs)": f"{ours[0]:.4g} ({peer_errors[0]:.4g})",
        "TE (theirs)": f"{ours[1]:.3f} ({peer_errors[1]:.3f})",
        "winners unlike the CPU's": int((on_cpu != som.labels_[:JUDGED_ROWS]).sum()),
    }


def batch(cases):
    """The same ten epochs. Our fit also labels the rows, which is an eleventh pass."""
    for count, columns, side in cases:
        X = on_device(count, columns)
        seconds, peer = peer_fit(X, side)
        yield compared(X, side, batch_som(side), seconds, errors(peer.weights_, side, X))


def fit(cases):
    """The default fit. Its last radius is the first in a fixed list at which neither error is worse than the peer's."""
    for count, columns, side in cases:
        X = on_device(count, columns)
        seconds, peer = peer_fit(X, side)
        bounds = errors(peer.weights_, side, X)
        for radius in (0.7, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0):
            som = SOM((side, side), lattice="rect", radius=(None, radius), device="cuda").fit(X)
            if matched := (np.array(errors(som.codebook_, side, X)) <= bounds).all():
                break
        yield compared(X, side, som, seconds, bounds) | {"no worse": matched}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (batch, fit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--tiny", action="store_true")
    arguments = parser.parse_args()
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else "No card")
    for name in arguments.parts:
        show(name, list(parts[name](TINY if arguments.tiny else CASES)))
