"""What pieces cost at full size, and from that a projection to 256 cores. All inputs are simulated."""

import argparse
import math
import os
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from tests.support.services import s3_server

from oceancarbon.osse.config import OsseConfig
from oceancarbon.osse.ensemble import BATCH, Ensemble
from oceancarbon.osse.member import MemberPiece
from oceancarbon.readers.regrid import Grid
from oceancarbon.simulation.ocean import MEASUREMENT_NOISE, GlobalOcean
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result
from oceancarbon.store.products import Draft
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.plan import Plan
from oceancarbon.tasks import osse, surface
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.job import stage_sources

CORES, YEARS, MEMBERS = 256, 45, 10_000
TRIALS = 9
"""Of the default settings: four folds of years, four of blocks, and the final years."""
ROWS, FULL_ROWS = 620_000, 1_240_000
"""Observed cell-months. SOCAT has 310,000 at 1°, and a track crosses four times as many cells at 0.25°."""
DRIVERS = ("sst", "sss", "mld", "chl", "xco2", "wind_moment2", "slp", "ice")
Shape = Mapping[str, tuple[int, float]]
"""For each stage, its pieces at full scale, and how many times the dearest measured one each costs."""


class Metered(Workers):
    """One worker, whose traffic is counted too."""

    def __init__(self, folder: Path) -> None:
        super().__init__(Store.at(folder), limit=1)
        self.traffic: dict[str, np.ndarray] = {}
        self.run("Start", [Piece.keyed("start", 0, lambda *_: {})])

    def stream(self, stage: str, pieces: Iterable[Piece]) -> Iterator[tuple[Piece, Result]]:
        pieces = list(pieces)
        if stage == "Ingest":  # The observations come first, and grow in another way.
            yield from self.stream("Ingest observations", pieces[:1])
            stage, pieces = "Ingest a driver", pieces[1:]
        before = self._bytes()
        yield from super().stream(stage, pieces)
        self.traffic[stage] = self._bytes() - before

    def _bytes(self) -> np.ndarray:
        """Read by the worker, and held by the store, where a hard link counts as the copy that a bucket makes."""
        workers = [child for child in psutil.Process().children(True) if child.name().startswith("ray::")]
        files = [file for file in Path(self.store.url).rglob("*") if file.is_file()]
        read = sum(worker.io_counters().read_chars for worker in workers)
        return np.array([read, sum(file.stat().st_size for file in files)])

    def project(self, title: str, shape: Shape) -> None:
        rows = {}
        for stage, (pieces, growth) in shape.items():
            cost, (read, written) = self.costs[stage], self.traffic[stage] / 1e6
            rows[stage] = {
                "measured pieces": cost.pieces,
                "core-s": cost.core_seconds,
                "dearest": cost.longest,
                "peak GB": cost.peak_bytes / 1e9,
                "MB read": read,
                "MB written": written,
                "projected pieces": pieces,
                "growth": growth,
                "core-h": pieces * growth * cost.longest / 3600,
                "seconds": math.ceil(pieces / CORES) * growth * cost.longest,
            }
        table = pd.DataFrame.from_dict(rows, orient="index")
        print(f"\n{title}\n{table.round(2).to_string()}")
        print(
            f"PROJECTION, {CORES} cores: {table['seconds'].sum() / 60:.1f} min, {table['core-h'].sum():.1f} core-h\n"
        )


def surface_config(folder: Path, resolution: float) -> SurfaceConfig:
    """Drivers at 1° for 2019 and the next January, the shortest record that has two folds."""
    fields = GlobalOcean(0, max(1, resolution)).fields(pd.date_range("2019-01", "2020-01", freq="MS"))
    fields[[*DRIVERS, "elevation"]].to_netcdf(folder / "fields.nc")
    random, grid = np.random.default_rng(0), Grid(resolution)
    truth = fields["fco2"].sel(lat=grid.lat, lon=grid.lon, method="nearest")
    at_sea = np.flatnonzero(np.isfinite(truth.values))
    rows = round(ROWS * (0.25 / resolution) ** 2)
    month, row, column = np.unravel_index(random.choice(at_sea, rows, replace=False), truth.shape)
    fco2 = truth.values[month, row, column] + random.normal(0, MEASUREMENT_NOISE, rows)
    samples = {"time": truth.time.values[month], "lat": grid.lat[row], "lon": grid.lon[column], "fco2": fco2}
    pd.DataFrame(samples).to_parquet(folder / "samples.parquet")
    gridded = {"url": str(folder / "fields.nc")}
    return SurfaceConfig.model_validate(
        {
            "first_year": 2019,
            "through": "2019-12",
            "resolution": resolution,
            "observations": {"url": str(folder / "samples.parquet")},
            "elevation": gridded,
            "drivers": dict.fromkeys(DRIVERS, gridded),
            "model": {"folds": 2, "block_folds": 0, "final_years": 0},
        }
    )


def measure_surface(folder: Path, resolution: float) -> None:
    config = surface_config(folder, resolution)
    with Metered(folder / "surface") as workers:
        staged = stage_sources.fn(workers.store, config.sources(), None)
        inputs = surface.ingest.fn(workers, config, staged)
        model = surface.train.fn(workers, config, inputs, None)
        plan = Plan(config, inputs, model, None)
        years = surface.predict.fn(workers, plan)
        surface.publish.fn(workers, Draft.begin(workers.store, "surface"), plan, staged, years)
    by_rows = FULL_ROWS / ROWS
    shape = {
        "Find the ocean": (1, 1.0),
        "Ingest observations": (1, by_rows),
        "Ingest a driver": (len(DRIVERS), 12 * YEARS / 13),
        "Splice and fill drivers": (1, YEARS / 2),
        "Match observations": (YEARS, 1),
        "Plan trials": (1, by_rows),
        "Train": (TRIALS + 1, by_rows),
        "Calibrate uncertainty": (TRIALS + 1, by_rows),
        "Validate": (1, TRIALS / 2),
        "Predict": (YEARS, 1),
        "Write data and report": (1, 1),
    }
    workers.project(f"Surface product at {resolution}°, projected to {YEARS} years", shape)


def measure_osse(folder: Path, config: OsseConfig) -> Ensemble:
    with Metered(folder / "osse") as workers:
        ensemble = osse.run_members.fn(workers, osse.prepare.fn(workers, config, {}), None)
        osse.gather.fn(workers, ensemble)
    if ensemble.failures:
        raise SystemExit(f"Members failed: {ensemble.failures}")
    shape = {"Run members": (MEMBERS, 1.0), "Gather members": (MEMBERS // BATCH, BATCH / config.members)}
    workers.project(f"OSSE of {len(ensemble.scenarios)} scenarios, projected to {MEMBERS:,} members", shape)
    return ensemble


def measure_driver(case: str, store: str, pieces: Iterable[Piece]) -> None:
    """The driver is one Python process, so its core-seconds a piece set the most pieces a second."""
    with Workers(Store.at(store)) as workers:
        workers.run("Start", [Piece.keyed("start", 0, lambda *_: {})])
        start, process = time.process_time(), psutil.Process()
        memory = [process.memory_info().rss / 1e6 for _ in workers.stream(case, pieces)]
        rate = len(memory) / (time.process_time() - start)
    print(
        f"Driver, {case}: {rate:.0f} pieces a core-second; {memory[len(memory) // 4]:.0f} MB after a quarter of "
        f"{len(memory):,}, {memory[-1]:.0f} MB at the end"
    )


def measure_drivers(folder: Path, ensemble: Ensemble) -> None:
    class Idle(MemberPiece):
        """Looked up and sent like a member, but not computed."""

        def run(self, store: Store) -> Result:
            return {}

    empty = (Piece.keyed("empty", number, lambda *_: {}) for number in range(4000))
    measure_driver("empty pieces on disk", str(folder / "empty"), empty)
    config = ensemble.experiment.config.model_copy(update={"members": 200})
    members = Ensemble(replace(ensemble.experiment, config=config)).member_pieces()
    with s3_server(folder / "s3") as bucket:
        measure_driver("OSSE members in a bucket", bucket, (Idle(each.folder, each.work) for each in members))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["surface", "osse"])
    parser.add_argument("--resolution", type=float, default=0.25, help="of the surface product")
    given = parser.parse_args()
    os.environ.update(RAY_worker_niceness="0")  # Or else it would wait for whatever else the machine does.
    with tempfile.TemporaryDirectory() as name:
        if given.only != "surface":
            measure_drivers(Path(name), measure_osse(Path(name), OsseConfig(members=1)))
        if given.only != "osse":
            measure_surface(Path(name), given.resolution)


if __name__ == "__main__":
    main()
