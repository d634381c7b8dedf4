"""An xarray object or an N-dimensional array, seen as rows."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from somscape.arrays import Array, unmasked
from somscape.fields.grid import ARRAY_AXIS, GEOGRAPHIC, Axis, Grid

ARRAY_NAME = "field"
TIME_NAMES = ("time", "valid_time", "date")
ENSEMBLE_NAMES = ("member", "number", "realization", "ensemble")
BAND_NAMES = ("band", "bands", "wavelength", "wavenumber", "channel", "channels")
SPACE_NAMES = {"x", "y", *GEOGRAPHIC["latitude"], *GEOGRAPHIC["longitude"]}
XARRAY_UNNAMED = "__xarray_dataarray_variable__"
LOADED_CELLS = 2**24


class Field:
    """Gridded data, with the dimensions along which its rows lie.

    Every map and `Segmenter` takes an xarray object or an N-dimensional array as it is. Wrap it in a `Field` to
    change what they assume.

    Parameters
    ----------
    data : xarray.DataArray, xarray.Dataset or ndarray
        Masked values and NaN are missing. The variables of a dataset are layers.
    sample_dims : str, int or sequence of them, default=None
        The dimensions that count the rows, such as "time" or ("y", "x"); for an array, their positions. None is time,
        with an ensemble's members; or else the pixels, if a dimension is called band, wavelength or channel, or
        if x and y come first; or else the first.
    weights : dict, default=None
        A variable's share in squared distances, which is otherwise 1 whatever its units and its size.
    area : bool, default=True
        Whether points count by the cosine of their latitude.

    Attributes
    ----------
    grids : list of Grid
        The points of each layer.
    samples : Grid
        The sample dimensions. Rows are numbered along them, the last changing fastest.

    Examples
    --------
    >>> from somscape import SOM
    >>> cube = np.random.default_rng(0).random((20, 30, 5))  # An image with five bands
    >>> pixels = Field(cube, sample_dims=(0, 1))
    >>> som = SOM((2, 3)).fit(pixels)
    >>> som.labels_like(pixels).shape, som.codebook_like(pixels).shape
    ((20, 30), (6, 5))
    """

    def __init__(
        self,
        data: Any,
        sample_dims: Hashable | Sequence[Hashable] | None = None,
        *,
        weights: Mapping[str, float] | None = None,
        area: bool = True,
    ) -> None:
        self.data = data if _is_xarray(data) else np.asanyarray(data)
        self.area = area
        self.weights = dict(weights or {})
        self.sample_dims = self._checked(self._usual_sample_dims() if sample_dims is None else sample_dims)
        self.layers = {name: each for name, each in self._variables.items() if self._is_layer(each)}
        if not self.layers:
            raise ValueError(
                f"No variable of numbers has the dimensions {self.sample_dims} and another one too. "
                "A field needs both: a grid for each time, say, or a spectrum for each pixel."
            )
        first = next(iter(self.layers.values()))
        self.samples = Grid("samples", [self._axis(first, dim) for dim in self.sample_dims])
        self.grids = [
            Grid(name, [self._axis(each, dim) for dim in self._point_dims(each)], _units(each))
            for name, each in self.layers.items()
        ]
        if not self.samples.size or not all(grid.size for grid in self.grids):
            raise ValueError("The field is empty.")
        for name, weight in self.weights.items():
            if name not in self.layers or not 0 <= weight < np.inf:
                raise ValueError(
                    f"weights takes numbers of 0 or more for {', '.join(self.layers)}; not {name}={weight}."
                )

    def rows(self, name: str, dtype: Any = None) -> Array:
        """A layer as an array of shape (samples, points). With a `dtype` it is read a piece at a time."""
        layer = self.layers[name]
        order = [*self.sample_dims, *self._point_dims(layer)]
        if not _is_xarray(layer):
            return np.asarray(unmasked(layer), dtype).transpose(order).reshape(self.samples.size, -1)
        if dtype is None or not self.sample_dims:
            return np.asarray(layer.transpose(*order), dtype).reshape(self.samples.size, -1)
        rows = np.empty([layer.sizes[dim] for dim in order], dtype)
        step = max(1, LOADED_CELLS // rows[0].size)
        for start in range(0, len(rows), step):
            piece = layer.isel({order[0]: slice(start, start + step)}).compute()
            rows[start : start + step] = piece.transpose(*order)
        return rows.reshape(self.samples.size, -1)

    def series(self) -> dict[str, Array]:
        """The coordinates of each row, and the variables that have just one value for each."""
        if not _is_xarray(self.data):
            return {
                f"{ARRAY_AXIS}{dim}": each.ravel()
                for dim, each in zip(self.sample_dims, np.indices(self.samples.shape), strict=True)
            }
        named = {
            str(name): self.data[name] for name in [*self.sample_dims, *self.data.coords]
        } | self._variables
        return {
            name: self._by_row(each)
            for name, each in named.items()
            if each.dims and {*each.dims} <= {*self.sample_dims}
        }

    @cached_property
    def times(self) -> Array | None:
        """Each row's seconds since the first, its year and its month, in any calendar; None if rows have no time."""
        time = next((self.data[dim] for dim in self.sample_dims if _is_time(self.data, dim)), None)
        if time is None or time.isnull().any():
            return None
        elapsed = np.asarray(time - time[0], "m8[s]").astype(np.int64)
        parts = (time.copy(data=elapsed), time.dt.year, time.dt.month)
        return np.column_stack([self._by_row(part) for part in parts])

    def like(self, fields: Mapping[str, Array], dim: str, **coords: Array) -> Any:
        """Rows of each layer, in the form of the data with `dim` in place of the sample dimensions."""
        shaped = {
            grid.name: fields[grid.name].reshape(-1, *grid.shape)
            for grid in self.grids
            if grid.name in fields
        }
        if not _is_xarray(self.data):
            return shaped[ARRAY_NAME]
        xarray = sys.modules["xarray"]
        made = {}
        for name, values in shaped.items():
            layer = self.layers[name]
            dims = self._point_dims(layer)
            own = {key: each for key, each in layer.coords.items() if {*each.dims} <= {*dims}}
            own[dim] = np.arange(len(values))
            made[name] = xarray.DataArray(values, own, [dim, *dims], layer.name, layer.attrs)
        result = xarray.Dataset(made) if isinstance(self.data, xarray.Dataset) else made.popitem()[1]
        return result.assign_coords({name: (dim, values) for name, values in coords.items()})

    def labels(self, values: Array, name: str) -> Any:
        """A value for each row, in the shape of the sample dimensions."""
        values = values.reshape(self.samples.shape)
        if not _is_xarray(self.data):
            return values
        coords = {key: each for key, each in self.data.coords.items() if {*each.dims} <= {*self.sample_dims}}
        return sys.modules["xarray"].DataArray(values, coords, self.sample_dims, name)

    @cached_property
    def _variables(self) -> dict[str, Any]:
        if not hasattr(self.data, "data_vars"):
            return {str(getattr(self.data, "name", None) or ARRAY_NAME): self.data}
        bounds = {
            each.attrs.get("bounds") or each.encoding.get("bounds") for each in self.data.variables.values()
        }
        return {
            ARRAY_NAME if name == XARRAY_UNNAMED else str(name): each
            for name, each in self.data.data_vars.items()
            if name not in bounds and not str(name).endswith(("_bnds", "_bounds"))
        }

    def _usual_sample_dims(self) -> list[Hashable]:
        dims = _dims(max(self._variables.values(), key=lambda each: each.size, default=np.empty(())))
        if not _is_xarray(self.data):
            return dims[:1]
        times = [dim for dim in dims if _is_time(self.data, dim) or str(dim).lower() in TIME_NAMES][:1]
        if times and self.data.sizes[times[0]] > 1:
            members = [dim for dim in dims if str(dim).lower() in ENSEMBLE_NAMES]
            return members + times if len(members) + 1 < len(dims) else times
        space = [dim for dim in dims if str(dim).lower() in SPACE_NAMES]
        if len(space) == 2 and dims[0] in space:
            return space
        pixels = [dim for dim in dims if str(dim).lower() not in BAND_NAMES]
        return pixels if 0 < len(pixels) < len(dims) else dims[:1]

    def _checked(self, given: Any) -> list[Any]:
        known = _dims(self.data)
        dims = list(given) if isinstance(given, list | tuple) else [given]
        dims = [
            known[dim] if isinstance(dim, int) and -len(known) <= dim < len(known) else dim for dim in dims
        ]
        if not {*dims} <= {*known} or len({*dims}) < len(dims):
            raise ValueError(f"The sample dimensions must be among {known}, not {given!r}.")
        return dims

    def _is_layer(self, variable: Any) -> bool:
        return variable.dtype.kind in "fiub" and {*self.sample_dims} < {*_dims(variable)}

    def _point_dims(self, variable: Any) -> list[Any]:
        return [dim for dim in _dims(variable) if dim not in self.sample_dims]

    def _axis(self, variable: Any, dim: Any) -> Axis:
        return (
            Axis.of(variable, dim)
            if _is_xarray(variable)
            else Axis(f"{ARRAY_AXIS}{dim}", variable.shape[dim])
        )

    def _by_row(self, variable: Any) -> Array:
        sizes = dict(zip(self.sample_dims, self.samples.shape, strict=True))
        return np.asarray(variable.variable.set_dims(sizes)).ravel()


def is_field(X: Any) -> bool:
    """Whether `X` is a `Field`, an xarray object, or an array of more than two dimensions."""
    return isinstance(X, Field) or _is_xarray(X) or (isinstance(X, np.ndarray) and X.ndim > 2)


def _is_xarray(X: Any) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(X, xarray.DataArray | xarray.Dataset)


def _dims(data: Any) -> list[Hashable]:
    return list(data.dims if _is_xarray(data) else range(data.ndim))


def _is_time(data: Any, dim: Hashable) -> bool:
    """Dates of other calendars than ours are objects, which also have a month."""
    return _is_xarray(data) and hasattr(getattr(data[dim], "dt", None), "month")


def _units(variable: Any) -> str:
    return str(getattr(variable, "attrs", {}).get("units", ""))
