"""A small ocean model's output, and what estimating on it must give."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.store.location import Store


def model_output(months=3):
    """A curvilinear grid with land, packed salinity, kelvin, and variables that estimation does not use."""
    rng = np.random.default_rng(0)
    dims, shape = ("time", "depth", "y", "x"), (months, 4, 9, 11)
    salinity = rng.uniform(34, 36, shape)
    salinity[:, :, :4] = np.nan
    lat, lon = np.meshgrid(np.linspace(-50, 40, 9), np.linspace(150, 350, 11), indexing="ij")
    grid = xr.Dataset(
        {
            "salinity": (dims, salinity),
            "temperature": (dims, rng.uniform(277, 290, shape).astype("float32"), {"units": "K"}),
            "wet": (dims, ~np.isnan(salinity)),
            "run": ((), "control"),
        },
        {
            "time": pd.date_range("2010-01-01", periods=months, freq="MS"),
            "depth": [0.0, 100, 500, 1000],
            "lat": (("y", "x"), lat),
            "lon": (("y", "x"), lon),
        },
        {"title": "a model"},
    )
    grid.salinity.encoding = {
        "dtype": "int16",
        "scale_factor": 1e-3,
        "add_offset": 30.0,
        "_FillValue": -32768,
    }
    return grid


def assert_complete(folder, variables=("dic", "ph")):
    given, written = (xr.open_zarr(f"{folder}/{name}").load() for name in ("in.zarr", "out.zarr"))
    expected = oc.estimate(given, variables)
    assert expected.dic_estimate.count() == given.wet.sum()
    for name in expected:
        xr.testing.assert_allclose(written[name], expected[name].transpose(*written[name].dims), rtol=1e-6)
    for name in given:
        xr.testing.assert_identical(written[name], given[name])
    assert written.attrs.items() >= (given.attrs | expected.attrs).items()
    assert Store.at(folder).names("") == ["in.zarr", "out.zarr"]


def assert_does_not_open(path):
    for consolidated in (True, False):
        with pytest.raises((FileNotFoundError, ValueError)):
            xr.open_zarr(path, consolidated=consolidated)
