"""Made-up weather: three pressure patterns, each of which lasts four days."""

import numpy as np
import xarray as xr

LATITUDES = np.array([80.0, 60, 40, 20, 0])
LONGITUDES = np.array([-20.0, -10, 0, 10, 20, 30])
CENTERS = [(1, 1), (2, 4), (4, 2)]


def weather(days=240, start="2001-01-01", calendar="standard"):
    """A dataset of pressure `msl` and of temperature `t`, which is noise; and each day's pattern."""
    rng = np.random.default_rng(0)
    kinds = np.arange(days) // 4 % 3
    y, x = np.indices((len(LATITUDES), len(LONGITUDES)))
    patterns = np.array([np.exp(-((y - row) ** 2 + (x - column) ** 2) / 2) for row, column in CENTERS])
    pressure = 101_000 + 2000 * patterns[kinds] + rng.normal(0, 60, (days, *y.shape))
    dims = ("time", "latitude", "longitude")
    variables = {
        "msl": (dims, pressure, {"units": "Pa"}),
        "t": (dims, rng.normal(280, 3, pressure.shape), {"units": "K"}),
    }
    time = xr.date_range(start, periods=days, calendar=calendar, use_cftime=calendar != "standard")
    return xr.Dataset(variables, {"time": time, "latitude": LATITUDES, "longitude": LONGITUDES}), kinds
