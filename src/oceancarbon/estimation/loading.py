"""Finds the parameter set that a name or URL stands for, and keeps the last few in memory."""

from functools import lru_cache
from pathlib import Path

from oceancarbon.errors import InputError
from oceancarbon.estimation.parameters import MANIFEST, ParameterSet, read_file

BUNDLED = Path(__file__).with_name("bundled")


def load_parameters(source: str | Path | ParameterSet) -> ParameterSet:
    """`source` is "bundled", "esper", a copy of ESPER's repository, or a folder of parameters at any URL."""
    if isinstance(source, ParameterSet):
        return source
    if not isinstance(source, str | Path):
        raise InputError(f"parameters is {source!r}; give 'bundled', 'esper', or a folder or URL")
    if source == "bundled":
        source = BUNDLED
    folder = str(source).rstrip("/") if "://" in str(source) else str(Path(source).expanduser().resolve())
    if source == "esper" or Path(folder, "ESPER_NN_Files").is_dir():
        from oceancarbon.estimation.published import published_parameters

        return published_parameters(None if source == "esper" else folder)
    return _load(folder, read_file(folder, MANIFEST))


@lru_cache(maxsize=4)
def _load(folder: str, _manifest: bytes | None) -> ParameterSet:
    """The manifest is part of the cache's key, so a folder that was trained anew is read anew."""
    return ParameterSet.load(folder)
