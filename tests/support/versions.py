"""A tiny product, made by the real publisher without Ray or Prefect."""

from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from unittest import mock

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import BaseModel

from oceancarbon.reports.page import Report
from oceancarbon.reports.version import Findings
from oceancarbon.store.checks import Check
from oceancarbon.store.formats import write_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, digest
from oceancarbon.store.shards import encode_shard, shard_path, write_frame
from oceancarbon.store.sources import Origin, stage
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.job import job, publish_version


class Recipe(BaseModel):
    level: float
    note: str = ""


def _map(level, store, folder):
    store.write(f"{folder}/x", encode_shard(np.full((12, 4, 8), level, np.float32)))
    return {"level": level}


def _fill(recipe, piece, store, version):
    store.copy({shard_path(f"{version}/data.zarr/x", 0): f"{piece}/x"})
    time = pd.date_range("2000-01", periods=12, freq="MS")
    frame = xr.Dataset(coords={"time": time, "lat": range(4), "lon": range(8)})
    write_frame(store, f"{version}/data.zarr", frame, [("x", np.float32, {})])
    write_parquet(store, f"{version}/validation.parquet", pd.DataFrame({"observed": [recipe.level]}))
    checks = [Check("Positive", recipe.level > 0, f"{recipe.level:g} {recipe.note}")]
    facts = {"Level": f"{recipe.level:g} m"}
    return Findings(Report(title="Level", checks=checks, simulated=True, sections=[], facts=facts), {})


def _in_this_process(workers, stage, pieces):
    return ((piece, piece.finished(workers.store) or piece.run(workers.store)) for piece in pieces)


class _Killed(BaseException):
    pass


@contextmanager
def killed_after(changes):
    """The store takes that many writes or deletes, and no more. Yields a list that says if one was refused."""
    taken, refused = count(), []

    def mortal(method):
        def change(*arguments):
            if next(taken) >= changes:
                refused.append(arguments[1])
                raise _Killed
            return method(*arguments)

        return change

    methods = {name: mortal(getattr(Store, name)) for name in ("_put", "create", "copy", "upload", "delete")}
    with mock.patch.multiple(Store, **methods), suppress(_Killed):
        yield refused


def make_version(store, folder, level, product="surface", note="", meanwhile=lambda: None, **record):
    """Stage a source, fit a model, map and publish. `meanwhile` is called just before the last step."""
    recipe, source = Recipe(level=level, note=note), folder / "level.csv"
    source.write_text(str(level))
    with (
        mock.patch.object(Workers, "stream", _in_this_process),
        job(product, store.url, None, 1) as (pool, draft),
    ):
        staged = stage(pool.store, Origin("levels", str(source)))
        model = f"models/{product}/{digest(level)}"
        store.write(f"{model}/weights", b"1")
        piece = Piece.keyed("map", level, partial(_map, level))
        pool.run("Map", [piece])
        meanwhile()
        fill = partial(_fill, recipe, piece.folder)
        return publish_version(pool, draft, fill, recipe, [staged], f"level {level:g}", model=model, **record)
