"""`ocean_uptake`: a product's flux, summed over the user's region."""

from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.names import canonical_name
from oceancarbon.readers.regrid import Grid, Regridder
from oceancarbon.surface.export import in_region
from oceancarbon.surface.uncertainty.totals import FluxErrors, flux_error

_NEEDED = (
    "co2_flux",
    "fco2_uncertainty",
    "transfer_velocity",
    "solubility",
    "ice",
    "cell_area",
    "lat_bounds",
)


def ocean_uptake(
    product: xr.Dataset, mask: xr.DataArray | str | None = None, by: Literal["year", "month", "all"] = "year"
) -> pd.DataFrame:
    """The mean flux into the ocean in each year, month or `all` the period, in PgC/yr.

    `product` is a version of `surface`, or any months and box of it. `mask` is the name of one of its regions, or a
    map on any regular grid that is true, or a share from 0 to 1, where the flux counts.

    The columns are `flux`; its `uncertainty` (68 %), made up of `from_mapping` and `from_transfer`; and `months`,
    how many the mean covers. A part of a year is biased by its season.
    """
    if not {*_NEEDED} <= {*product.variables} or "error_covariance" not in product.attrs:
        raise InputError(
            f"Pass the product `surface` with its attributes and the variables {', '.join(_NEEDED)}."
        )
    for axis in {"time", "lat", "lon"} - {*product.dims}:
        product = product.expand_dims(axis)
    time = product.indexes["time"]
    periods = {"year": time.year, "month": time, "all": pd.Index(["all"] * len(time))}
    if by not in periods:
        raise InputError(f"by is {by!r}; choose from {', '.join(periods)}.")

    cell_area = (in_region(product, mask) if isinstance(mask, str) else product)["cell_area"]
    area = cell_area.isel(time=0, missing_dims="ignore").transpose("lat", "lon").to_numpy()
    if mask is not None and not isinstance(mask, str):
        area = area * _shares(mask, product)
    row, column = np.nonzero(area > 0)
    if not (len(row) and len(time)):
        raise InputError(
            "No ocean cell and month is left; check the mask, and the part of the product that you pass."
        )

    flux, sizes = (
        field.transpose("time", "lat", "lon").to_numpy()[:, row, column]
        for field in (product["co2_flux"], flux_error(product))
    )
    lat, lon = product["lat"].to_numpy()[row], product["lon"].to_numpy()[column]
    months = time.to_numpy().astype("datetime64[M]").astype(int)
    totals = FluxErrors.from_attributes(product.attrs).totals(
        flux, sizes, area[row, column], months, lat, lon
    )
    groups = pd.Series(months).groupby(periods[by])
    table = pd.DataFrame(
        [totals.mean(places) for places in groups.indices.values()], pd.Index([*groups.indices])
    )
    return table.assign(months=groups.size()).rename_axis(by)


def _shares(mask: xr.DataArray, product: xr.Dataset) -> np.ndarray:
    """(lat, lon) of the product. Each cell takes the value of the mask's cell that overlaps it most."""
    axes = (
        [canonical_name(str(name)) for name in mask.dims if name in mask.coords]
        if hasattr(mask, "dims")
        else []
    )
    if len(axes) != np.ndim(mask) or sorted(map(str, axes)) not in (["lat"], ["lon"], ["lat", "lon"]):
        raise InputError(
            "The mask must be a DataArray over latitude and longitude alone, or a region's name."
        )
    grid = Grid(float(np.ptp(product["lat_bounds"].to_numpy().reshape(-1, 2)[0])))
    mask = xr.DataArray(
        mask.to_numpy().astype(float), [mask[name].to_numpy() for name in mask.dims], axes
    ).fillna(0)
    mask = mask.expand_dims({axis: getattr(grid, axis) for axis in ("lat", "lon") if axis not in axes})
    if mask.min() < 0 or mask.max() > 1:
        raise InputError(
            f"The mask runs from {float(mask.min()):g} to {float(mask.max()):g}, not from 0 to 1; "
            "to pick one region of a map of codes, pass `codes == 3`."
        )
    if min(mask.shape) < 2:
        raise InputError(
            "The mask has one latitude or longitude, so its cells have no size; pass more of it."
        )
    regrid = Regridder(mask["lat"].to_numpy(), mask["lon"].to_numpy(), grid)
    rows, columns = grid.index(product["lat"].to_numpy(), product["lon"].to_numpy())
    return np.nan_to_num(regrid.pick(mask.transpose("lat", "lon").to_numpy()))[np.ix_(rows, columns)]
