"""A parameter set, and the folder that stores it. docs/estimation.md describes the files."""

import hashlib
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.estimation.equations import FILE_NAMES
from oceancarbon.estimation.fields import AnthropogenicCarbon, Grid, Regressions
from oceancarbon.estimation.network_layout import Networks, stack_networks, unstack_networks
from oceancarbon.estimation.uncertainty import UncertaintyTable
from oceancarbon.store.formats import pack, unpack

FORMAT_VERSION = 1
MANIFEST = "parameters.json"
_PUBLISHED = {"format": FORMAT_VERSION, "name": "esper", "ph": "measured"}
_TABLE_PARTS = ("nodes", "rmse", "triangles")

Arrays = dict[str, Any]


@dataclass(frozen=True, eq=False)
class ParameterSet:
    """All that estimation needs. Any variable or equation may be absent.

    `networks[variable, equation]` holds the Atlantic/Arctic committee and the other one;
    `uncertainties[method, variable]` the table of "nn" or "lir". DIC and pH refer to 2002.0.
    `ph` says whether the set gives pH as measured or as calculated from DIC and alkalinity.
    `checksum` identifies the files that a set was loaded from.
    """

    name: str
    networks: Networks
    uncertainties: Mapping[tuple[str, str], UncertaintyTable]
    anthropogenic: AnthropogenicCarbon
    ph: Literal["measured", "calculated"]
    regressions: Mapping[str, Regressions] = field(default_factory=dict)
    credit: str = ""
    checksum: str = ""

    @property
    def label(self) -> str:
        """How outputs name this set."""
        return f"{self.name} ({self.checksum})" if self.checksum else self.name

    def to_files(self, dtype: DTypeLike = np.float32) -> dict[str, bytes]:
        """The contents of the set's folder, by file name. Equal sets give equal bytes."""
        carbon = self.anthropogenic
        files = {
            "networks.npz": pack(stack_networks(self.networks, dtype)),
            "cant2002.npz": pack(_axes(carbon.grid) | {"cant": np.asarray(carbon.cant, dtype)}),
            "uncertainty.npz": pack(
                {
                    f"{method}_{FILE_NAMES[variable]}_{part}": getattr(table, part)
                    for (method, variable), table in sorted(self.uncertainties.items())
                    for part in _TABLE_PARTS
                }
            ),
        }
        for variable, regressions in self.regressions.items():
            files[_regression_file(variable)] = _pack_regressions(regressions, dtype)
        manifest = {
            "format": FORMAT_VERSION,
            "name": self.name,
            "ph": self.ph,
            "growth_rate": float(carbon.growth_rate),
            "last_valid_year": float(carbon.last_valid_year),
            "credit": self.credit,
            "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())},
        }
        return files | {MANIFEST: (json.dumps(manifest, indent=2, ensure_ascii=False) + "\n").encode()}

    def save(self, url: str | Path, dtype: DTypeLike = np.float32) -> None:
        """Write to a folder, local or at any fsspec URL. Its checksums keep a partial write from loading."""
        from oceancarbon.store.location import filesystem

        system, folder = filesystem(str(url))
        system.makedirs(folder, exist_ok=True)
        for name, content in reversed(self.to_files(dtype).items()):  # the manifest first
            system.pipe_file(f"{folder}/{name}", content)

    @classmethod
    def load(cls, url: str | Path) -> "ParameterSet":
        """Read a folder, local or at any fsspec URL. One without a manifest holds ESPER's published set."""
        try:
            return _load(str(url).rstrip("/"))
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"the parameters at {_public(url)} are damaged ({error!r}); copy or train them again"
            ) from error


def _regression_file(variable: str) -> str:
    return f"lir_{FILE_NAMES[variable]}.npz"


def _pack_regressions(regressions: Regressions, dtype: DTypeLike) -> bytes:
    tables = {f"eq{number}": np.asarray(table, dtype) for number, table in regressions.coefficients.items()}
    return pack(_axes(regressions.grid) | {"nodes": regressions.nodes} | tables)


def _unpack_regressions(content: bytes) -> Regressions:
    arrays = unpack(content)
    tables = {int(name[2:]): arrays[name] for name in arrays if name.startswith("eq")}
    return Regressions(_grid(arrays), arrays["nodes"].astype(np.int32), tables)


class OnDemand(Mapping[Any, Any]):
    """A mapping whose values are made when first asked for."""

    def __init__(self, keys: list[Any], make: Callable[[Any], Any]) -> None:
        self._keys, self._make = keys, make
        self._made: dict[Any, Any] = {}

    def __getitem__(self, key: Any) -> Any:
        if key not in self._keys:
            raise KeyError(key)
        if key not in self._made:
            self._made[key] = self._make(key)
        return self._made[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _load(folder: str) -> ParameterSet:
    stored = read_file(folder, MANIFEST)
    manifest: dict[str, Any] = _PUBLISHED if stored is None else json.loads(stored)
    if manifest["format"] != FORMAT_VERSION or manifest["ph"] not in ("measured", "calculated"):
        raise InputError(f"{MANIFEST} at {_public(folder)} is of an unknown format; upgrade oceancarbon")
    checksums = manifest.get("sha256", {})

    def verified(name: str) -> bytes:
        content = read_file(folder, name)
        if content is None:
            raise InputError(
                f"there is no {name} in {_public(folder)}; parameters must be 'bundled', 'esper' "
                "or a folder of parameters, such as `oceancarbon train` writes"
            )
        if name in checksums and hashlib.sha256(content).hexdigest() != checksums[name]:
            raise InputError(f"{name} in {_public(folder)} differs from its checksum; copy it again")
        return content

    contents = [verified(name) for name in ("networks.npz", "cant2002.npz", "uncertainty.npz")]
    networks, carbon, errors = map(unpack, contents)
    if stored is None and "node_cant" not in carbon:  # it would get ESPER's name and kind of pH
        raise InputError(f"there is no {MANIFEST} in {_public(folder)}; copy the whole folder")
    growth = {key: manifest[key] for key in ("growth_rate", "last_valid_year") if key in manifest}
    return ParameterSet(
        name=manifest["name"],
        networks=unstack_networks(networks),
        uncertainties={
            (method, variable): UncertaintyTable(*(errors[f"{method}_{name}_{p}"] for p in _TABLE_PARTS))
            for method in ("nn", "lir")
            for variable, name in FILE_NAMES.items()
            if f"{method}_{name}_nodes" in errors
        },
        anthropogenic=AnthropogenicCarbon(_grid(carbon), carbon["cant"], **growth),
        ph=manifest["ph"],
        regressions=OnDemand(
            [variable for variable in FILE_NAMES if _regression_file(variable) in checksums],
            lambda variable: _unpack_regressions(verified(_regression_file(variable))),
        ),
        credit=manifest.get("credit", ""),
        checksum=hashlib.sha256(stored or b"".join(contents)).hexdigest()[:12],
    )


def read_file(folder: str, name: str) -> bytes | None:
    """The file's content, or None if it does not exist."""
    try:
        if "://" not in folder:  # spares a local call the import of fsspec
            return Path(folder, name).expanduser().read_bytes()
        from oceancarbon.store.location import filesystem

        system, path = filesystem(f"{folder}/{name}")
        return system.cat_file(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except Exception as error:  # each file system has its own exceptions
        raise ServiceError(
            _public(f"cannot read {folder}/{name} ({error}); check the address and access")
        ) from None


def _public(text: str | Path) -> str:
    from oceancarbon.store.location import redact

    return redact(str(text))


def _axes(grid: Grid) -> Arrays:
    return {"lon": grid.lon, "lat": grid.lat, "depth": grid.depth}


def _grid(arrays: Mapping[str, Any]) -> Grid:
    return Grid(arrays["lon"], arrays["lat"], arrays["depth"])
