"""Runs a function of arrays on whatever the user holds: numbers, arrays, Series or (lazy) DataArrays."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from oceancarbon.errors import InputError

ArrayFunction = Callable[[dict[str, np.ndarray]], Mapping[str, np.ndarray]]


def is_data_array(value: object) -> bool:
    return "xarray" in sys.modules and isinstance(value, sys.modules["xarray"].DataArray)


def is_series(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Series)


def apply_pointwise(
    function: ArrayFunction, inputs: Mapping[str, Any], outputs: Mapping[str, str], dtype: Any = np.float64
) -> Any:
    """Call `function` on the inputs as broadcastable arrays of `dtype`, with NaN for what is masked.

    `outputs` gives the units of each result. DataArrays give a Dataset, lazy if any of them is; Series
    give a DataFrame; anything else gives a dict.
    """
    for name, value in inputs.items():
        if value is None:
            raise InputError(f"{name} is None, expected a number or an array")

    def on_values(*values: Any) -> list[np.ndarray]:
        arrays = {name: as_array(name, value, dtype) for name, value in zip(inputs, values, strict=True)}
        try:
            np.broadcast_shapes(*(array.shape for array in arrays.values()))
        except ValueError:
            shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
            raise InputError(f"the inputs' shapes do not fit together: {shapes}") from None
        results = function(arrays)
        return [results[name] for name in outputs]

    if any(is_data_array(value) for value in inputs.values()):
        return _apply_to_data_arrays(on_values, inputs, outputs, dtype)
    index = _shared_index(inputs)
    results = dict(zip(outputs, on_values(*inputs.values()), strict=True))
    if index is not None:
        return sys.modules["pandas"].DataFrame(results, index=index, copy=False)
    return {name: result[()] for name, result in results.items()}


def common_float_type(values: Sequence[Any]) -> type:
    """float32 if every array among `values` is float32, and otherwise float64."""
    types = {str(getattr(value, "dtype", "float64")) for value in values if np.ndim(value)}
    return np.float32 if types == {"float32"} else np.float64


def as_array(name: str, value: Any, dtype: Any = np.float64) -> np.ndarray:
    try:
        if is_series(value):
            return value.to_numpy(dtype=dtype, na_value=np.nan)
        if isinstance(value, np.ma.MaskedArray):
            return np.ma.filled(value.astype(dtype), np.nan)
        return np.asarray(value, dtype=dtype)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}") from None


def _shared_index(inputs: Mapping[str, Any]) -> Any:
    indexes = {name: value.index for name, value in inputs.items() if is_series(value)}
    if not indexes:
        return None
    first, index = next(iter(indexes.items()))
    for name, other in indexes.items():
        if not other.equals(index):
            raise InputError(f"{first} and {name} have different indexes; take them from one DataFrame")
    return index


def _apply_to_data_arrays(
    on_values: Callable[..., list[np.ndarray]],
    inputs: Mapping[str, Any],
    outputs: Mapping[str, str],
    dtype: Any,
) -> Any:
    import xarray as xr

    for name, value in inputs.items():
        if not is_data_array(value) and np.ndim(value):
            raise InputError(f"{name} has no dimension names; give it as a DataArray, like the other inputs")
    labelled = [value if is_data_array(value) else xr.DataArray(value) for value in inputs.values()]
    try:
        labelled = list(xr.unify_chunks(*xr.align(*labelled, join="exact", copy=False)))
    except ValueError as error:
        raise InputError(
            f"the inputs are not on one grid; select or interpolate them first: {error}"
        ) from None
    single = len(outputs) == 1
    results = xr.apply_ufunc(
        lambda *values: on_values(*values)[0] if single else tuple(on_values(*values)),
        *labelled,
        output_core_dims=[()] * len(outputs),
        dask="parallelized",
        output_dtypes=[dtype] * len(outputs),
        keep_attrs="drop_conflicts",
    )
    dataset = xr.Dataset(dict(zip(outputs, [results] if single else results, strict=True)))
    for name, units in outputs.items():
        dataset[name].attrs = {"units": units}
    return dataset
