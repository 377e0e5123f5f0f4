"""A Zarr store that many workers write, and that opens only once all of it is there.

Workers put chunks in a work folder beside the output. The chunks then move into place, and the metadata
follow, the root's last.
"""

import itertools
import json
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
import zarr
from zarr.buffer import default_buffer_prototype
from zarr.codecs import BloscCodec
from zarr.storage import MemoryStore

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.store.location import Store

KEY_ATTRIBUTE = "oceancarbon_key"
ROOT = "zarr.json"
_WORK_SUFFIX = ".partial"

Region = dict[str, slice]


def regions(sizes: Mapping[Any, int], chunk: Mapping[str, int]) -> Iterator[Region]:
    """The place of every chunk."""
    for starts in itertools.product(*(range(0, size, chunk[dim]) for dim, size in sizes.items())):
        yield {dim: slice(start, start + chunk[dim]) for dim, start in zip(sizes, starts, strict=True)}


def frame_files(frame: xr.Dataset, chunks: Mapping[str, Mapping[str, int]]) -> dict[str, bytes]:
    """The files of `frame` as a store, with only the metadata of the variables in `chunks`."""
    import dask.array

    frame = frame.drop_encoding()
    encoding: dict[Any, dict[str, Any]] = {}
    for name, variable in list(frame.variables.items()):
        encoding[name] = {} if "_FillValue" in variable.attrs else {"_FillValue": None}
        if name in chunks:
            frame[name] = variable.copy(
                data=dask.array.empty(variable.shape, dtype=variable.dtype, chunks=-1)
            )
            encoding[name]["chunks"] = tuple(chunks[str(name)][str(dim)] for dim in variable.dims)
            encoding[name]["compressors"] = [BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")]
    files: dict[str, Any] = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")
        warnings.filterwarnings("ignore", ".*does not have a Zarr V3 specification")
        frame.to_zarr(MemoryStore(files), zarr_format=3, consolidated=True, compute=False, encoding=encoding)
    return {name: content.to_bytes() for name, content in files.items()}


def write_chunk(
    store: Store, folder: str, name: str, metadata: bytes, region: Region, values: xr.Variable
) -> list[str]:
    """Write one chunk of the array `name` under `folder`. Returns its path there, or none if it is empty."""
    files: dict[str, Any] = {ROOT: default_buffer_prototype().buffer.from_bytes(metadata)}
    dims = json.loads(metadata)["dimension_names"]
    array = zarr.open_array(MemoryStore(files), mode="r+", zarr_format=3)
    array[tuple(region[dim] for dim in dims)] = np.asarray(values.transpose(*dims))
    del files[ROOT]
    for path, content in files.items():
        store.write(f"{folder}/{name}/{path}", content.to_bytes())
    return [f"{name}/{path}" for path in files]


@dataclass(frozen=True)
class Output:
    """The store `name` in the folder `parent`."""

    parent: Store
    name: str

    @classmethod
    def at(cls, target: str, source: str) -> "Output":
        """Refuses a target whose replacement would destroy the source, or anything but a Zarr store."""
        url, read = Store.at(target).url, Store.at(source).url
        parent, _, name = url.rpartition("/")
        if not name.lower().endswith(".zarr") or parent.endswith(":/"):
            raise InputError(f"{url}: workers write Zarr, so name the output like estimates.zarr")
        for written in (url, url + _WORK_SUFFIX):
            if f"{read}/".startswith(f"{written}/") or f"{written}/".startswith(f"{read}/"):
                raise InputError(f"writing {url} would overwrite the input {read}; choose another output")
        output = cls(Store(parent), name)
        names = output.parent.names(name)
        # Without its root, a store can only be ours if the work folder shows that a run was cut short.
        if names and not {ROOT, ".zgroup"} & set(names) and not output.work.exists("placing"):
            raise InputError(f"{url} exists and is no Zarr store; choose another output")
        return output

    @property
    def url(self) -> str:
        return self.parent.url_of(self.name)

    @property
    def work(self) -> Store:
        return Store(self.url + _WORK_SUFFIX)

    def holds(self, key: str) -> bool:
        try:
            root = self.parent.read_json(f"{self.name}/{ROOT}")
        except FileNotFoundError:
            return False
        return bool(root.get("attributes", {}).get(KEY_ATTRIBUTE) == key)

    def place(self, frame: Mapping[str, bytes], chunks: Iterable[tuple[str, str]]) -> None:
        """Replace the output by `frame` and the `chunks`: each a folder of `work`, and a path in it."""
        sources = {
            f"{self.name}/{path}": f"{self.name}{_WORK_SUFFIX}/{folder}/{path}" for folder, path in chunks
        }
        if not all(map(self.parent.exists, sources.values())):
            raise ServiceError(f"Finished chunks have vanished; remove {self.work.url} and run again.")
        self.work.write("placing", b"")
        for root in (ROOT, ".zmetadata", ".zgroup"):
            self.parent.remove(f"{self.name}/{root}")
        self.parent.remove(self.name)
        self.parent.copy(sources)
        for path in sorted(frame, key=lambda path: (path == ROOT, path.endswith(ROOT))):
            self.parent.write(f"{self.name}/{path}", frame[path])

    def remove_work(self) -> None:
        self.parent.remove(self.name + _WORK_SUFFIX)
