"""A product along the user's track."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.options import Reading, ReadOptions
from oceancarbon.readers.raw import from_frame
from oceancarbon.readers.standard import standardise
from oceancarbon.readers.tables import read_table
from oceancarbon.store.shards import MONTHLY

_PLACE = ("time", "lat", "lon")


def sample(
    product: xr.Dataset,
    table: pd.DataFrame | str | Path,
    variables: str | Iterable[str] | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """`table`, with the product's values in the cell and month of each row.

    The table (a DataFrame or a file) needs a time, a latitude and a longitude, under any usual name; `reading`
    takes the options of `read_table`. A row on land, or outside the product's area or period, gets NaN. Where
    the table has a column `fco2` of its own, the product's is `fco2_product`. By default all monthly maps are
    sampled.
    """
    names = monthly_maps(product, variables)
    if isinstance(table, pd.DataFrame):
        options = ReadOptions(**reading)
        place = standardise(from_frame(table, options), options, _PLACE)
    else:
        place = table = read_table(table, **reading)
    if lacking := [name for name in _PLACE if name not in place]:
        raise InputError(
            f"The track has no {' or '.join(lacking)}; it needs dates, latitudes and longitudes. "
            f'Name their columns like columns={{"{lacking[0]}": "HEADING"}}.'
        )

    months = pd.DatetimeIndex(np.asarray(place["time"], "datetime64[M]"))
    index = {"time": product.indexes["time"].get_indexer(months)}
    index |= {name: _cell_index(product, name, np.asarray(place[name], float)) for name in ("lat", "lon")}
    inside = np.all([positions >= 0 for positions in index.values()], axis=0)

    values = np.full((len(names), len(table)), np.nan)
    if inside.any():
        picked = product[names].isel({name: xr.Variable("row", at[inside]) for name, at in index.items()})
        values[:, inside] = picked.to_dataarray().values
    columns = [f"{name}_product" if name in table else name for name in names]
    return table.assign(**dict(zip(columns, values, strict=True)))


def monthly_maps(product: xr.Dataset, wanted: str | Iterable[str] | None) -> list[str]:
    """The `wanted` variables, by default all with dimensions (time, lat, lon)."""
    present = [str(name) for name, variable in product.data_vars.items() if variable.dims == MONTHLY]
    names = present if wanted is None else [wanted] if isinstance(wanted, str) else list(wanted)
    if not names or not set(names) <= set(present):
        unknown = ", ".join(sorted(set(names) - set(present))) or "variable"
        raise InputError(f"The product has no monthly {unknown}; choose from {', '.join(present)}.")
    return names


def _cell_index(product: xr.Dataset, axis: str, positions: np.ndarray) -> np.ndarray:
    """-1 where no cell holds the position. The product may be a subset, with any range of longitudes."""
    centres = product[axis].values
    if f"{axis}_bounds" in product:
        step = float(np.ptp(product[f"{axis}_bounds"].values[0]))
    elif len(centres) > 1:
        step = float(np.abs(np.diff(centres)).min())
    else:
        raise InputError(
            f"The product has one {axis} and no bounds, so its cell has no size; pass all of it."
        )
    edges = centres - step / 2
    if axis == "lon":
        edges, positions = edges % 360, positions % 360
    else:
        positions = np.minimum(positions, 90 - step / 2)
    order = np.argsort(edges)
    below = order[np.searchsorted(edges[order], positions, side="right") - 1]
    return np.where((positions - edges[below]) % 360 < step, below, -1)
