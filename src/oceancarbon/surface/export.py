"""The product as one NetCDF file: a subset of it, or the Global Carbon Budget's submission layout."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import dask.array
import numpy as np
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.regrid import Grid
from oceancarbon.readers.writers import replacing
from oceancarbon.seawater.flux import HOURS_PER_YEAR, flux_total
from oceancarbon.store.location import Store
from oceancarbon.store.products import open_product
from oceancarbon.store.shards import MONTHLY
from oceancarbon.surface.skill import BANDS, band_of
from oceancarbon.surface.track import monthly_maps

Box = tuple[float, float, float, float]
"""West, east, south and north, in degrees."""


class _Guarded:
    """A lazy variable whose reads fail as faults of the store, wherever in a computation they happen."""

    def __init__(self, variable: xr.Variable, store: Store) -> None:
        self._variable, self._store = variable, store
        self.shape, self.dtype, self.ndim = variable.shape, variable.dtype, variable.ndim

    def __getitem__(self, key: Any) -> np.ndarray:
        with self._store.access("products"):
            return self._variable[key].compute(scheduler="synchronous").to_numpy()


def open_for_export(store: str, product: str, version: str | None) -> xr.Dataset:
    """As `open_product`, but a store that fails later is not mistaken for an output that cannot be written."""
    location = Store.at(store)
    with location.access("products"):
        dataset = open_product(store, product, version)
    for variable in dataset.variables.values():
        if variable.chunks:
            guarded = _Guarded(variable.copy(deep=False), location)
            variable.data = dask.array.from_array(guarded, variable.chunks, name=False, meta=np.ndarray)
    return dataset


def in_period(product: xr.Dataset, start: str | None, end: str | None) -> xr.Dataset:
    """`start` and `end` are months or years, and inclusive."""
    for given in (start, end):
        if given and not re.fullmatch(r"\d{4}(-(0?[1-9]|1[0-2]))?", given):
            raise InputError(f"{given!r} is no year or month; write it as 2010 or 2010-03.")
    chosen = product.sel(time=slice(start, end))
    if not chosen.sizes["time"]:
        first, last = product.indexes["time"][[0, -1]].strftime("%Y-%m")
        raise InputError(
            f"No month lies from {start or first} to {end or last}; the product spans {first} to {last}."
        )
    return chosen


def with_variables(product: xr.Dataset, variables: Iterable[str]) -> xr.Dataset:
    """Only those monthly maps, with the coordinates and static fields."""
    chosen = product.drop_vars(
        set(monthly_maps(product, None)) - set(monthly_maps(product, variables))
    ).copy()
    for variable in chosen.variables.values():
        companions = [
            name for name in variable.attrs.pop("ancillary_variables", "").split() if name in chosen
        ]
        if companions:
            variable.attrs["ancillary_variables"] = " ".join(companions)
    return chosen


def in_box(product: xr.Dataset, box: Box) -> xr.Dataset:
    """The cells whose centres lie in the box. Across the date line, longitudes run on past 180."""
    west, east, south, north = box
    width = 360 if east - west >= 360 else (east - west) % 360
    from_west = (product["lon"].values - west) % 360
    columns = np.argsort(from_west)[: np.count_nonzero(from_west <= width)]
    chosen = product.isel(lon=columns).sel(lat=slice(south, north))
    if not (chosen.sizes["lat"] and chosen.sizes["lon"]):
        raise InputError(f"The box {box} holds no cell; give WEST EAST SOUTH NORTH in degrees.")
    lon, bounds = chosen["lon"].variable, chosen["lon_bounds"].variable
    shift = 360.0 * (lon.values < lon.values[0])
    chosen = chosen.assign_coords(lon=lon.copy(data=lon.values + shift))
    return chosen.assign(lon_bounds=bounds.copy(data=bounds.values + shift[:, None]))


def in_region(product: xr.Dataset, name: str) -> xr.Dataset:
    """The product with all but one of its named regions blanked, as land is."""
    flags = product["region"].attrs if "region" in product else {"flag_meanings": "", "flag_values": []}
    codes = dict(zip(str(flags["flag_meanings"]).lower().split(), flags["flag_values"], strict=True))
    codes.pop("land", None)
    code = codes.get("_".join(name.lower().split()))
    if code is None:
        raise InputError(
            f"The product has no region {name!r}; use --box, or one of: {', '.join(codes) or 'none'}."
        )
    inside = product["region"].compute() == code
    blanked = {
        key: variable.where(inside, np.nan if variable.dtype.kind == "f" else 0)
        for key, variable in product.data_vars.items()
        if {"lat", "lon"} <= set(variable.dims)
    }
    return product.assign({key: product[key].copy(data=variable.data) for key, variable in blanked.items()})


def budget_layout(product: xr.Dataset) -> xr.Dataset:
    """The names, units and longitudes (0 to 360) in which products are sent to the Global Carbon Budget."""
    if (product.sizes["lat"], product.sizes["lon"]) != (180, 360):
        raise InputError(
            "The Global Carbon Budget takes a global 1° grid; build the product with `resolution: 1`."
        )
    product = in_box(product, (0, 360, -90, 90))
    ocean_area = product["cell_area"].compute()
    band = product["lat"].copy(data=band_of(product["lat"].values))
    areas = xr.concat(
        [ocean_area, *(ocean_area.where(band == number) for number in range(len(BANDS)))], "region"
    )
    fields = {
        "fgco2": (
            product["co2_flux"] / (3600 * HOURS_PER_YEAR),
            "mol m-2 s-1",
            "CO2 flux, positive into the ocean",
        ),
        "sfco2": (product["fco2"], "uatm", "fCO2 of surface water"),
        "fco2atm": (product["air_fco2"], "uatm", "fCO2 of the air"),
        "kw": (product["transfer_velocity"], "cm h-1", "gas transfer velocity of open water"),
        "alpha": (product["solubility"] * 1e-3, "mol m-3 uatm-1", "solubility of CO2"),
        "tos": (product["sst"], "degC", "sea surface temperature"),
        "fice": (product["ice"], "1", "ice-covered fraction"),
        "area": (ocean_area.copy(data=Grid(1).area), "m2", "area of the whole cell"),
        "mask_sfc": (ocean_area.notnull().astype(np.float32), "1", "ocean fraction of the cell"),
        "fgco2_reg": (
            flux_total(product["co2_flux"], areas, ("lat", "lon")).transpose("region", "time"),
            "Pg yr-1",
            "carbon flux of the region, positive into the ocean, with no river term",
        ),
        "area_reg": (areas.sum(("lat", "lon")), "m2", "ocean area of the region"),
    }
    layout = product[["time_bounds", "lat_bounds", "lon_bounds"]]
    for name, (values, units, long_name) in fields.items():
        layout[name] = values.dims, values.data, {"units": units, "long_name": long_name}
    return layout.assign_coords(region=("region", np.arange(4), {"long_name": "; ".join(("Global", *BANDS))}))


def write_netcdf(dataset: xr.Dataset, target: Path) -> None:
    """A year at a time, compressed; `target` appears only when it is whole."""
    dataset = dataset.copy()
    for variable in dataset.variables.values():
        variable.encoding = {
            key: value for key, value in variable.encoding.items() if key in ("units", "calendar", "dtype")
        }
        if variable.dims == MONTHLY:
            variable.encoding |= {"zlib": True, "complevel": 1, "chunksizes": (1, *variable.shape[1:])}
        elif variable.dims != ("lat", "lon"):
            variable.encoding["_FillValue"] = None
    with replacing(target) as draft, warnings.catch_warnings():
        # Zarr spells out the byte order even where it is the machine's own.
        warnings.filterwarnings("ignore", "endian-ness of dtype")
        dataset.chunk(time=12, lat=-1, lon=-1).to_netcdf(draft, engine="netcdf4")
