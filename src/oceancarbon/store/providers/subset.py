"""The part of a provider's Zarr store that a job needs, as one NetCDF file."""

import re
import tempfile
from pathlib import Path

import xarray as xr

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.readers.names import canonical_name
from oceancarbon.store.holdings import Holding, keep
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import digest
from oceancarbon.store.providers.delivery import Answer, Delivery
from oceancarbon.store.providers.origins import Origin, Subset, identity
from oceancarbon.store.providers.remote_zarr import open_zarr, require_variables

MAX_SUBSET_BYTES = 32 * 2**30


def select(dataset: xr.Dataset, subset: Subset, origin: Origin) -> xr.Dataset:
    """Lazy."""
    if subset.variables:
        require_variables(dataset, list(subset.variables), origin)
        bounds = {axis.attrs.get("bounds") for axis in dataset.coords.values()} & set(dataset.variables)
        dataset = dataset[[*subset.variables, *sorted(bounds)]]
    since, until = origin.layout.since, origin.layout.until
    if "time" in dataset.indexes and (since or until):
        dataset = dataset.sel(time=slice(since, until))
        if not dataset.sizes["time"]:
            raise InputError(f"{origin.name} has no time from {since} to {until}; change `since` or `until`.")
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


def deliver_subset(store: Store, origin: Origin, subset: Subset) -> Delivery:
    key = digest(identity(origin.url), origin.name, subset, origin.layout.since, origin.layout.until)
    held = now = Holding.read(store, key)
    dataset = select(open_zarr(origin, chunks={}), subset, origin)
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
    dataset = dataset.copy()
    dataset.attrs = {name: value for name, value in dataset.attrs.items() if isinstance(value, str)}
    for variable in dataset.variables.values():
        variable.encoding = {
            key: variable.encoding[key] for key in ("units", "calendar") if key in variable.encoding
        }
    dataset.to_netcdf(file, engine="netcdf4", compute=False).compute(scheduler="synchronous")
    with xr.open_dataset(file, engine="netcdf4", decode_times=False) as written:
        for name, array in written.data_vars.items():
            steps = array.transpose("time", ...) if "time" in array.dims else [array]
            if array.ndim > 2 and (blank := sum(bool(step.isnull().all()) for step in steps)):
                raise ServiceError(
                    f"{origin.name} at {origin.place} gave no value of {name} for {blank} of its steps. Try later, "
                    "or leave them out with `since` and `until`."
                )
