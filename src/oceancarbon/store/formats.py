"""Arrays and tables as files of the store. Neither format can hold code."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

# Estimation unpacks its parameters here, and needs neither pandas nor fsspec.
if TYPE_CHECKING:
    import pandas as pd

    from oceancarbon.store.location import Store


def pack(arrays: Mapping[str, Any], compress: bool = True) -> bytes:
    buffer = io.BytesIO()
    (np.savez_compressed if compress else np.savez)(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(file: bytes) -> dict[str, np.ndarray]:
    return dict(np.load(io.BytesIO(file)))


def write_arrays(store: Store, path: str, arrays: Mapping[str, Any]) -> None:
    store.write(path, pack(arrays, compress=False))


def read_arrays(store: Store, path: str) -> dict[str, np.ndarray]:
    return unpack(store.read(path))


def write_parquet(store: Store, path: str, table: pd.DataFrame) -> None:
    store.write(path, table.to_parquet(index=False))


def read_parquet(store: Store, path: str, **options: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.read_parquet(io.BytesIO(store.read(path)), **options)
