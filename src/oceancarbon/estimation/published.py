"""ESPER's published parameters, from its pinned commit or a local copy, converted once into a cache.

They state no licence, so they are not distributed with this package.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.estimation.equations import EQUATIONS, FILE_NAMES, REGIONS, VARIABLES
from oceancarbon.estimation.fields import Regressions
from oceancarbon.estimation.network_layout import scaled_range
from oceancarbon.estimation.parameters import OnDemand, ParameterSet
from oceancarbon.estimation.uncertainty import UncertaintyTable
from oceancarbon.learning.committee import Committee

COMMIT = "a05d4bba94180ce8fc2bb1800d5c679a59369364"
REPOSITORY_URL = f"https://raw.githubusercontent.com/BRCScienceProducts/ESPER/{COMMIT}"
CREDIT = (
    "ESPER: Carter et al. (2021), https://doi.org/10.1002/lom3.10461, trained on GLODAPv2.2020. "
    "Anthropogenic carbon: Lauvset et al. (2016)."
)

# The `fingerprint` of NETWORK_FILES at the commit, and git's id of each file of regressions.
NETWORKS_SHA256 = "f238a8e6fb9f4078187f577f92cb4578c46726e78cc1182341bdedef0d4a3e7a"
REGRESSION_IDS = {
    "alkalinity": "795cce0686d4ec715b45ca5729358fc6dde6e94b",
    "dic": "08ed62f25b52a730a7aa1ed808ad2a3a305bab06",
    "ph": "5d6a8c4f001ec1b3b715501429d9ea67a6f653a8",
    "phosphate": "1dadf8f1a93bd206d09d416b155a1007ba8b79ca",
    "nitrate": "442ef5ee5a036aafdaaf2929359fbae001b0d215",
    "silicate": "a5f3ac07d7556c7cd73a9c04fd96d3b8c236cf9d",
    "oxygen": "1d1c3e1d70e831b5ddc17e5c222c72382589af64",
}

MEMBER_FILES = {
    (variable, equation, region): [f"private/ESPER_{name}_{equation}_{region}_{k}.m" for k in range(1, 5)]
    for (variable, name), equation, region in product(FILE_NAMES.items(), EQUATIONS, REGIONS)
}
TABLE_FILES = {v: f"ESPER_NN_Files/NN_files_{name}_Unc_Poly.mat" for v, name in FILE_NAMES.items()}
CARBON_FILE = "SimpleCantEstimateFiles/Cant2002LEAInterpolantLR.mat"
NETWORK_FILES = [
    *(name for names in MEMBER_FILES.values() for name in names),
    *TABLE_FILES.values(),
    CARBON_FILE,
]
REGRESSION_FILES = {v: f"ESPER_LIR_Files/LIR_files_{name}_v3.mat" for v, name in FILE_NAMES.items()}

_CONCURRENT_REQUESTS = 8
_BY_HAND = f"or clone github.com/BRCScienceProducts/ESPER at {COMMIT[:7]} and give its folder as parameters"


def published_parameters(copy: str | None = None) -> ParameterSet:
    """The published set. A property's regressions, which are large, are fetched when first used.

    A download must match the pinned commit. A local `copy` that does not is used, and named as modified.
    """
    cache = Path(os.environ.get("OCEANCARBON_CACHE") or platformdirs.user_cache_dir("oceancarbon"))
    if copy is None:
        url = os.environ.get("OCEANCARBON_ESPER_URL", REPOSITORY_URL).rstrip("/")
        return _parameters(_Download(url), cache / f"esper-{COMMIT[:7]}")
    files = [Path(copy, name) for name in [*NETWORK_FILES, *REGRESSION_FILES.values()]]
    state = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    return _parameters(
        _Copy(copy), cache / f"esper-copy-{hashlib.sha256(repr(state).encode()).hexdigest()[:12]}"
    )


def fingerprint(files: Mapping[str, bytes]) -> str:
    """One SHA-256 for many files. It ignores the line ends that git may change in a checkout."""
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(
            hashlib.sha256(content.replace(b"\r", b"") if name.endswith(".m") else content).digest()
        )
    return digest.hexdigest()


def git_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


@dataclass(frozen=True)
class _Download:
    url: str

    def with_regressions(self) -> list[str]:
        return list(VARIABLES)

    def networks(self) -> tuple[str, dict[str, bytes]]:
        files = self._get(NETWORK_FILES)
        self._verify("networks", fingerprint(files), NETWORKS_SHA256)
        return "esper", files

    def regressions(self, variable: str) -> bytes:
        (content,) = self._get([REGRESSION_FILES[variable]]).values()
        self._verify(f"regressions for {variable}", git_id(content), REGRESSION_IDS[variable])
        return content

    def _get(self, names: list[str]) -> dict[str, bytes]:
        import aiohttp
        from fsspec.implementations.http import HTTPFileSystem

        from oceancarbon.store.location import redact

        patience = aiohttp.ClientTimeout(sock_connect=20, sock_read=60)
        server = HTTPFileSystem(client_kwargs={"timeout": patience, "trust_env": True})
        urls = [f"{self.url}/{name}" for name in names]
        try:
            first = server.cat_file(urls[0])  # alone, so that a dead server costs one wait
            rest = server.cat(urls[1:], batch_size=_CONCURRENT_REQUESTS) if urls[1:] else {}
        except (OSError, aiohttp.ClientError) as error:
            reason = f"{type(error).__name__}: {error}"
            raise ServiceError(
                redact(
                    f"cannot download ESPER's parameters from {self.url} ({reason}); try later, {_BY_HAND}"
                )
            ) from None
        return dict(zip(names, [first, *map(rest.__getitem__, urls[1:])], strict=True))

    def _verify(self, what: str, found: str, expected: str) -> None:
        if found != expected:
            raise ServiceError(
                f"ESPER's {what} arrived with checksum {found[:12]}, not {expected[:12]}, and were discarded; "
                f"try again, {_BY_HAND}"
            )


@dataclass(frozen=True)
class _Copy:
    folder: str

    def with_regressions(self) -> list[str]:
        return [variable for variable, name in REGRESSION_FILES.items() if Path(self.folder, name).is_file()]

    def networks(self) -> tuple[str, dict[str, bytes]]:
        try:
            files = {name: Path(self.folder, name).read_bytes() for name in NETWORK_FILES}
        except OSError as error:
            raise InputError(f"cannot read {error.filename} ({error.strerror}); copy ESPER again") from None
        changes = {fingerprint(files)} - {NETWORKS_SHA256}
        for variable in self.with_regressions():
            changes |= {git_id(self.regressions(variable))} - {REGRESSION_IDS[variable]}
        mark = hashlib.sha256("".join(sorted(changes)).encode()).hexdigest()[:8]
        return f"esper-modified-{mark}" if changes else "esper", files

    def regressions(self, variable: str) -> bytes:
        return Path(self.folder, REGRESSION_FILES[variable]).read_bytes()


@lru_cache(maxsize=2)
def _parameters(source: _Download | _Copy, folder: Path) -> ParameterSet:
    networks = _cached(folder, partial(_convert_networks, source))
    variables = source.with_regressions()
    fitted = OnDemand(
        variables, lambda v: _cached(folder / f"lir_{v}", partial(_convert_regressions, source, networks, v))
    )

    def regressions(variable: str) -> Regressions:
        return fitted[variable].regressions[variable]

    def table(key: tuple[str, str]) -> UncertaintyTable:
        return (networks if key[0] == "nn" else fitted[key[1]]).uncertainties[key]

    tables = [*networks.uncertainties, *(("lir", variable) for variable in variables)]
    return replace(
        networks, regressions=OnDemand(variables, regressions), uncertainties=OnDemand(tables, table)
    )


def _cached(folder: Path, make: Callable[[], ParameterSet]) -> ParameterSet:
    """The set in `folder`, made first if need be. The folder appears whole or not at all."""
    if not folder.is_dir():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.parent) as draft:
                make().save(Path(draft, "set"), np.float64)
                with suppress(OSError):  # another process was quicker
                    Path(draft, "set").rename(folder)
        except OSError as error:
            raise InputError(
                f"cannot write to {folder.parent} ({error.strerror}); set OCEANCARBON_CACHE to another folder"
            ) from None
    try:
        return ParameterSet.load(folder)
    except InputError:
        raise InputError(f"the cached parameters in {folder} are damaged; delete that folder") from None


def _convert_networks(source: _Download | _Copy) -> ParameterSet:
    from oceancarbon.estimation import matlab

    name, files = source.networks()

    def read(reader: Callable[[bytes], Any], file: str) -> Any:
        with _reading(file):
            return reader(files[file])

    def committee(variable: str, equation: int, region: str) -> Committee:
        members = tuple(read(matlab.read_network, file) for file in MEMBER_FILES[variable, equation, region])
        return Committee(members, *scaled_range(members[0]))

    return ParameterSet(
        name=name,
        networks={
            (v, e): (committee(v, e, "Atl"), committee(v, e, "Other"))
            for v, e in product(VARIABLES, EQUATIONS)
        },
        uncertainties={("nn", v): read(matlab.read_uncertainty, file) for v, file in TABLE_FILES.items()},
        anthropogenic=read(matlab.read_anthropogenic_carbon, CARBON_FILE),
        ph="measured",
        credit=CREDIT,
    )


def _convert_regressions(source: _Download | _Copy, networks: ParameterSet, variable: str) -> ParameterSet:
    from oceancarbon.estimation import matlab

    content = source.regressions(variable)
    with _reading(REGRESSION_FILES[variable]):
        regressions, table = matlab.read_regressions(content, variable), matlab.read_uncertainty(content)
    return replace(
        networks, networks={}, regressions={variable: regressions}, uncertainties={("lir", variable): table}
    )


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # SciPy reports a damaged file with whatever went wrong
        raise InputError(
            f"{file} is not laid out as at ESPER's commit {COMMIT[:7]} ({error!r}); copy it again"
        ) from error
