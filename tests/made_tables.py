"""Generated tables with known segments."""

import numpy as np
import polars as pl


def customers(n=900, seed=0):
    """Three kinds of customers, of 50%, 30% and 20%, and the kind of each. `color` and `noise` tell nothing."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    frame = pl.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in range(n)],
            "age": rng.normal(np.array([25, 45, 70])[kind], 3).round().astype(int),
            "spend": rng.normal(np.array([100, 300, 200])[kind], 15).round(2),
            "visits": rng.normal(np.array([40, 10, 25])[kind], 3).round(1),
            "channel": np.array(["online", "o'shop", "telephone"])[kind],
            "color": rng.choice(["red", "blue"], n),
            "noise": rng.normal(size=n).round(3),
            "left": np.where(rng.random(n) < np.array([0.1, 0.4, 0.8])[kind], "yes", "no"),
            "joined": np.datetime64("2020-01-01") + rng.integers(300, size=n) + 300 * kind,
        }
    )
    return frame, kind


def with_gaps(frame, column, every):
    """The frame with every so many cells of a column emptied."""
    return frame.with_columns(pl.when(pl.int_range(pl.len()) % every != 0).then(column))
