"""Estimates for a Zarr store of any size, as pieces that each read and write one region."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dask
import numpy as np
import xarray as xr
from dask.array.core import normalize_chunks
from pydantic import Field

from oceancarbon.errors import InputError
from oceancarbon.estimation.from_file import estimate_raw
from oceancarbon.estimation.grid_output import (
    KEY_ATTRIBUTE,
    ROOT,
    Output,
    Region,
    frame_files,
    regions,
    write_chunk,
)
from oceancarbon.readers.files import format_of, naming
from oceancarbon.readers.options import ReadOptions
from oceancarbon.readers.raw import CHUNK_CELLS, from_dataset, open_dataset
from oceancarbon.settings import Settings
from oceancarbon.store.location import Store, filesystem
from oceancarbon.store.pieces import Piece, Result, code_version, digest

RESULT_BYTES_PER_PIECE = 200_000_000
"""With many outputs a region shrinks to this, so that a worker's memory depends on neither grid nor request."""

# A worker opens the grid for its first region, and keeps it for the others.
_opened: dict[str, xr.Dataset] = {}


class GridJob(Settings):
    """`reading` holds the keywords of `read_table`, and `options` those of `estimate_raw`."""

    source: str
    target: str
    variables: list[str]
    reading: dict[str, Any] = Field(default_factory=dict)
    options: dict[str, Any] = Field(default_factory=dict)
    region_cells: int = Field(default=CHUNK_CELLS, gt=0)


@dataclass(frozen=True)
class GridPlan:
    """`key` names all that decides the result. `frame` is the output's metadata and its small arrays."""

    job: GridJob
    output: Output
    key: str
    source_state: str
    frame: dict[str, bytes]
    pieces: list[Piece]

    def finish(self, results: list[Result]) -> None:
        if _state_of(self.job.source) != self.source_state:
            raise InputError(f"{self.job.source} changed during the run; run again once it is complete")
        pairs = zip(self.pieces, results, strict=True)
        self.output.place(
            self.frame, [(piece.folder, path) for piece, done in pairs for path in done["chunks"]]
        )
        self.output.remove_work()


def plan_grid(job: GridJob) -> GridPlan:
    """Check the job and divide it. Nothing is written."""
    job = _with_absolute_paths(job)
    output = Output.at(job.target, job.source)
    state = _state_of(job.source)
    with naming(job.source):
        stored = _as_stored(job.source)
        largest = max(stored.variables.values(), key=lambda variable: variable.size, default=None)
        if largest is None or not largest.ndim or not all(stored.sizes.values()):
            raise InputError(f"it holds no grid: its dimensions are {dict(stored.sizes)}")
    results = _lazy_results(job, _chunk(largest.sizes, job.region_cells, largest))
    if taken := [str(name) for name in results if name in stored.variables]:
        raise InputError(
            f"{job.source} already has {', '.join(taken)}; rename or remove what you want replaced"
        )
    settings = job.model_dump(exclude={"source", "target"})
    key = digest(
        settings, state, results.attrs, code_version("estimation", "learning", "readers", "seawater")
    )

    sizes = results[next(iter(results))].sizes
    cell_bytes = sum(result.dtype.itemsize for result in results.data_vars.values())
    chunk = _chunk(sizes, min(job.region_cells, RESULT_BYTES_PER_PIECE // cell_bytes), largest)
    copied = {
        str(name): _chunk(variable.sizes, job.region_cells, variable)
        for name, variable in stored.variables.items()
        if variable.size > job.region_cells and variable.dtype.kind in "fiub" and name not in stored.indexes
    }
    frame = stored.assign(_placeholders(results, stored)).assign_attrs(results.attrs | {KEY_ATTRIBUTE: key})
    files = frame_files(frame, copied | dict.fromkeys(map(str, results), chunk))

    metadata = {str(name): files[f"{name}/{ROOT}"] for name in results}
    estimate_region = partial(_estimate_region, job, key, results.attrs["parameters"], chunk, metadata)
    work = [partial(estimate_region, region) for region in regions(sizes, chunk)]
    for name, its_chunk in copied.items():
        copy_region = partial(_copy_region, job.source, name, files[f"{name}/{ROOT}"])
        work += [partial(copy_region, region) for region in regions(stored[name].sizes, its_chunk)]
    pieces = [Piece.keyed("grid", (key, number), call) for number, call in enumerate(work)]
    return GridPlan(job, output, key, state, files, pieces)


def _with_absolute_paths(job: GridJob) -> GridJob:
    """Workers do not share the driver's working directory."""
    options = dict(job.options)
    parameters = str(options.get("parameters", "bundled"))
    if parameters not in ("bundled", "esper"):
        options["parameters"] = Store.at(parameters).url
    return job.model_copy(update={"source": Store.at(job.source).url, "options": options})


def _state_of(source: str) -> str:
    """Changes whenever a file of the store does. Reading the data to hash them would cost a second pass."""
    with naming(source):
        if Store(source).is_local and format_of(Path(source)) != "zarr":
            raise InputError("workers read Zarr only; convert it, or leave --ray out")
        if not {ROOT, ".zgroup"} & set(Store(source).names("")):
            raise InputError("there is no Zarr store; check the address")
        fs, path = filesystem(source)
        stamps = ("size", "ETag", "etag", "mtime")
        files = fs.find(path, detail=True)
        return digest({name: [str(about.get(stamp)) for stamp in stamps] for name, about in files.items()})


def _lazy_results(job: GridJob, chunk: Mapping[str, int]) -> xr.Dataset:
    """For the whole grid, so that names and units are judged once and never region by region."""
    with naming(job.source):
        raw = from_dataset(open_dataset(job.source, "zarr").chunk(chunk))
    return estimate_raw(raw, job.variables, ReadOptions(**job.reading), job.options, job.source)


def _as_stored(source: str) -> xr.Dataset:
    """Undecoded, so that a copy keeps every value and attribute."""
    return xr.open_dataset(source, engine="zarr", decode_cf=False, consolidated=False, cache=False)


def _chunk(sizes: Mapping[Any, int], cells: int, like: xr.Variable) -> dict[str, int]:
    """A chunk of about `cells` cells that lines up with those in which `like` is stored."""
    stored = like.encoding.get("preferred_chunks", {})
    previous = tuple(min(stored.get(dim, 1), size) for dim, size in sizes.items())
    chunks = normalize_chunks("auto", tuple(sizes.values()), cells, np.dtype("u1"), previous)
    return {str(dim): int(lengths[0]) for dim, lengths in zip(sizes, chunks, strict=True)}


def _placeholders(results: xr.Dataset, stored: xr.Dataset) -> dict[Any, xr.Variable]:
    """The outputs as they will be stored, tied to the source's auxiliary coordinates."""
    described = [stored.attrs, *(variable.attrs for variable in stored.variables.values())]
    listed = " ".join(str(attributes.get("coordinates", "")) for attributes in described)
    coordinates = [
        name
        for name in sorted(set(listed.split()))
        if name in stored and set(stored[name].dims) <= set(results.dims)
    ]
    placeholders = {}
    for name, result in results.data_vars.items():
        attributes = result.attrs | ({"coordinates": " ".join(coordinates)} if coordinates else {})
        attributes |= {"_FillValue": np.nan} if result.dtype.kind == "f" else {}
        placeholders[name] = xr.Variable(result.dims, result.data, attributes)
    return placeholders


def _estimate_region(
    job: GridJob,
    key: str,
    parameters: str,
    chunk: dict[str, int],
    metadata: dict[str, bytes],
    region: Region,
    store: Store,
    folder: str,
) -> Result:
    with dask.config.set(scheduler="synchronous"), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # The driver has shown them.
        if key not in _opened:
            _opened.clear()
            _opened[key] = _lazy_results(job, chunk)
        if (found := _opened[key].attrs["parameters"]) != parameters:
            raise InputError(
                f"a worker found the parameters {found}, not {parameters}; "
                "give all nodes the same, or put them in the bucket"
            )
        results = _opened[key].isel(region).compute()
    written = [
        write_chunk(store, folder, name, metadata[name], region, results.variables[name]) for name in metadata
    ]
    return {"chunks": [path for paths in written for path in paths]}


def _copy_region(
    source: str, name: str, metadata: bytes, region: Region, store: Store, folder: str
) -> Result:
    with naming(source):
        values = _as_stored(source).variables[name].isel(region).load()
    return {"chunks": write_chunk(store, folder, name, metadata, region, values)}
