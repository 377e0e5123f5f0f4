"""The part of a provider's Zarr store that a job needs, as one NetCDF file."""

import re
import tempfile
from pathlib import Path

import cftime
import xarray as xr

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.readers.names import canonical_name
from oceancarbon.store.holdings import Holding, keep
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import digest
from oceancarbon.store.providers.delivery import Answer, Delivery
from oceancarbon.store.providers.origins import Origin, Subset, identity
from oceancarbon.store.providers.remote_zarr import open_zarr, require_variables
from oceancarbon.store.providers.transfer import ATTEMPTS

MAX_SUBSET_BYTES = 32 * 2**30


def open_subset(origin: Origin, subset: Subset, attempts: int = ATTEMPTS) -> xr.Dataset:
    """Lazy, and with its times as the provider wrote them."""
    dataset = open_zarr(origin, attempts, chunks={}, decode_times=False)
    if subset.variables:
        require_variables(dataset, list(subset.variables), origin)
        bounds = {axis.attrs.get("bounds") for axis in dataset.coords.values()} & set(dataset.variables)
        dataset = dataset[[*subset.variables, *sorted(bounds)]]
    since, until = origin.layout.since, origin.layout.until
    if "time" in dataset.indexes and (since or until):
        dates = xr.decode_cf(dataset[["time"]]).indexes["time"]
        dataset = dataset.isel(time=dates.slice_indexer(since, until))
        if not dataset.sizes["time"]:
            raise InputError(f"{origin.name} has no time from {since} to {until}; change `since` or `until`.")
    dataset = _with_bounds_in_units_of_time(dataset)
    if subset.top_level:
        levels = [name for name in dataset.dims if canonical_name(str(name)) == "depth"]
        dataset = dataset.isel({name: [int(abs(dataset[name].values).argmin())] for name in levels})
    largest = max(dataset.data_vars.values(), key=lambda array: array.size)
    dataset = dataset.isel(dict.fromkeys(largest.dims[-2:], slice(subset.stride // 2, None, subset.stride)))
    if dataset.nbytes > MAX_SUBSET_BYTES:
        raise InputError(
            f"{origin.name} holds {dataset.nbytes >> 30:,} GiB, over the limit of {MAX_SUBSET_BYTES >> 30}; narrow "
            "`since` and `until`, or give its catalog entry a `reduce`."
        )
    return dataset


def _with_bounds_in_units_of_time(dataset: xr.Dataset) -> xr.Dataset:
    """As CF demands. Many of Pangeo's stores count the two from different days."""
    time = dataset.variables["time"].attrs if "time" in dataset.variables else {}
    bounds = dataset.variables.get(time.get("bounds"))
    if bounds is None or bounds.attrs.get("units", time.get("units")) == time.get("units"):
        return dataset
    calendar = time.get("calendar", "standard")
    dates = cftime.num2date(bounds.values, bounds.attrs["units"], calendar)
    return dataset.assign_coords(
        {time["bounds"]: (bounds.dims, cftime.date2num(dates, time["units"], calendar).astype(float))}
    )


def deliver_subset(store: Store, origin: Origin, subset: Subset) -> Delivery:
    key = digest(identity(origin.url), origin.name, subset, origin.layout.since, origin.layout.until)
    held = now = Holding.read(store, key)
    dataset = open_subset(origin, subset)
    # Chunks can change while the metadata stay. An entry that asks for a subset vouches that they do not.
    described = (
        str(sorted(dataset.attrs.items())),
        {str(name): it.shape for name, it in dataset.variables.items()},
    )
    stamp = {"metadata": digest(described)} if origin.layout.reduce else {}
    if not (held and stamp and held.stamp == stamp):
        with tempfile.TemporaryDirectory(prefix="oceancarbon-") as scratch:
            file = Path(scratch, re.sub(r"\W+", "_", origin.name) + ".nc")
            _write(dataset, file, origin)
            now = Holding(keep(store, [file]), stamp, not origin.is_local)
        now.write(store, key)
    delivery = Delivery(origin)
    delivery.add([Answer(held, now)])
    return delivery


def _write(dataset: xr.Dataset, file: Path, origin: Origin) -> None:
    """Chunk by chunk. A chunk that the server lacks reads as NaN, which must not pass for data."""
    dataset = dataset.drop_encoding()
    dataset.attrs = {name: value for name, value in dataset.attrs.items() if isinstance(value, str)}
    dataset.to_netcdf(file, engine="netcdf4", compute=False).compute(scheduler="synchronous")
    with xr.open_dataset(file, engine="netcdf4", decode_times=False) as written:
        for name, array in written.data_vars.items():
            steps = array.transpose("time", ...) if "time" in array.dims else [array]
            if array.ndim > 2 and (blank := sum(bool(step.isnull().all()) for step in steps)):
                raise ServiceError(
                    f"{origin.name} at {origin.place} gave no value of {name} for {blank} of its steps. Try later, "
                    "or leave them out with `since` and `until`."
                )
