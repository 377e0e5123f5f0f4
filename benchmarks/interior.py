"""The interior climatology at full size: the paper's network on 300,000 bottles, and the 1° grid of 102 levels."""

import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest import mock

import lightgbm
import numpy as np
import PyCO2SYS
import xarray as xr
from scipy.linalg import blas
from threadpoolctl import threadpool_limits

from benchmarks.measure import REFERENCE_DATA, best_seconds, report_limit, report_ratio
from oceancarbon.interior import stages
from oceancarbon.interior.config import TARGETS, BottleSource, Broullon, ClimatologyConfig, Ensemble
from oceancarbon.interior.demo import write_demo
from oceancarbon.interior.mapping import Mapper, Maps
from oceancarbon.interior.models import broullon, ensemble
from oceancarbon.interior.models.bottles import read_bottles
from oceancarbon.interior.models.features import Features, describe, matrix, select
from oceancarbon.interior.product import Version
from oceancarbon.learning.committee import Committee
from oceancarbon.learning.network import new_trainee
from oceancarbon.learning.network_marquardt import MisfitProblem, fit_marquardt
from oceancarbon.settings import load_config
from oceancarbon.simulation.atlas import gridded
from oceancarbon.store.formats import read_arrays
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result
from oceancarbon.store.sources import stage_all
from oceancarbon.tasks.cost import measured
from oceancarbon.tasks.fanout import Workers

ROWS = 300_000
SLICE_CELLS = 100_000
YEAR = 1995
MAPPING_STAGES = ("Reconcile the atlas", "Reconcile its months", "Map", "Summarise years")


def train_one(seed: int, iterations: int) -> dict[str, float]:
    """One network on one thread, as a piece of the job trains it, but on all rows and without an early stop."""
    file = REFERENCE_DATA / "bottles" / "bottles.parquet"
    bottles = read_bottles(BottleSource(url=str(file)), [file], folds=5, seed=0)[0]
    bottles = bottles[bottles["complete"] & bottles["dic"].notna()]
    bottles = bottles.iloc[np.resize(np.arange(len(bottles)), ROWS)]
    x, y = broullon.paper_inputs(describe(bottles)), bottles["dic"].to_numpy(float)
    start = broullon.new_network(x, y, 128, seed)
    size = len(start.weights)
    sampled = broullon.CURVATURE_ROWS_PER_WEIGHT * size
    block, product = (
        np.ones((size, 4096), np.float32, order="F"),
        np.zeros((size, size), np.float32, order="F"),
    )
    counted = mock.patch.object(
        MisfitProblem, "curvature", autospec=True, side_effect=MisfitProblem.curvature
    )
    with threadpool_limits(1):
        fit_marquardt(
            new_trainee(x[:9], y[:9], (2,)), x[:9], y[:9], iterations=1
        )  # Loads the compiled kernels.
        syrk = best_seconds(lambda: blas.ssyrk(1.0, block, 1.0, product, overwrite_c=True), 10) / 4096
        with counted as curvature:
            began = time.perf_counter()
            fitted, cost = measured(
                lambda: fit_marquardt(start, x, y, iterations=iterations, curvature_rows=sampled)
            )
            seconds = time.perf_counter() - began
    return {
        "seconds": seconds,
        "core_seconds": cost.core_seconds,
        "iterations": curvature.call_count,
        "share": syrk * sampled * curvature.call_count / seconds,
        "gigabytes": cost.peak_bytes / 1e9,
        "rmse": float(np.sqrt(np.mean((fitted.predict(x) - y) ** 2))),
    }


def training(iterations: int = Broullon().iterations) -> None:
    """A job gives each network one core, so two train side by side. The slower one is reported."""
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        found = max(pool.map(train_one, (0, 1), (iterations, iterations)), key=lambda own: own["seconds"])
    case = f"128 units on {ROWS:,} rows, {found['iterations']} iterations to an RMSE of {found['rmse']:.1f}"
    report_limit(case, found["seconds"], 300, "s")
    report_limit("Its peak memory", found["gigabytes"], 2, "GB")
    verdict = "met" if found["share"] > 0.6 else "MISSED"
    print(f"Its share of the syrk rate, all else included: {found['share']:.0%} (target 60%, {verdict})")


def simulated_job(folder: Path, resolution: float) -> ClimatologyConfig:
    """Models of the default size. Fewer steps of training leave the cost of mapping as it is."""
    config = load_config(write_demo(folder, resolution), ClimatologyConfig)
    return config.model_copy(update={"method": Ensemble(steps=1000)})


def full_grid(store: Store, config: ClimatologyConfig) -> Version:
    staged, seconds = stage_all(store, config.sources(), config.catalog, print), {}
    with Workers(store, None, 2) as workers:

        def run(stage: str, pieces: Sequence[Piece]) -> list[Result]:
            began = time.perf_counter()
            results = workers.run(stage, pieces)
            seconds[stage] = time.perf_counter() - began
            return results

        inputs = stages.read_inputs(run, config, staged)
        fitted = stages.fit_models(run, inputs.training)
        version = stages.map_years(run, inputs, fitted, stages.validate(run, inputs, fitted))
    began = time.perf_counter()
    version.assemble(store, "data.zarr")
    total = time.perf_counter() - began + sum(seconds[stage] for stage in MAPPING_STAGES)
    case = (
        f"From the atlas's files to the product, {version.metrics['cells']['cells']:,} wet cells and months"
    )
    report_limit(case, total, 300, "s")
    report_limit(
        "Peak memory of a worker", max(workers.costs[s].peak_bytes for s in MAPPING_STAGES) / 1e9, 2, "GB"
    )
    return version


def against_the_truth(store: Store, resolution: float) -> None:
    product = xr.open_zarr(store.url_of("data.zarr"), chunks=None, consolidated=True)
    dic = product["dic"]
    winter, summer = (gridded(resolution, month, YEAR + 0.5)["dic"] for month in (2, 8))
    if not np.array_equal(np.isnan(dic[1]), np.isnan(winter)):
        raise RuntimeError("The product's ocean is not the atlas's.")
    swing = (dic[7, 0] - dic[1, 0]).to_numpy()
    print(
        f"Against the simulated truth, in µmol/kg: MAE {np.nanmean(np.abs(dic[1] - winter)):.2f} in February; "
        f"MAE {np.nanmean(np.abs(swing - (summer - winter)[0])):.2f} in the surface's change to August, "
        f"which is {np.nanmean(np.abs(summer - winter)[0]):.1f}"
    )
    one_map = best_seconds(lambda: dic.isel(time=6, depth=20).load())
    profile = best_seconds(lambda: dic.isel(time=6, lat=dic.sizes["lat"] // 2, lon=2).load())
    print(f"Reading a map: {one_map:.3f} s; a profile: {profile:.3f} s")


def numpy_networks(committee: Committee, x: np.ndarray) -> np.ndarray:
    total = np.zeros(len(x))
    for network in committee.members:
        values = ((x - network.x_offset) * network.x_gain - 1).astype(np.float32)
        for weights, biases in zip(network.weights[:-1], network.biases[:-1], strict=True):
            values = np.tanh(values @ weights.T + biases)
        total += (
            values @ network.weights[-1][0] + network.biases[-1][0] + 1
        ) / network.y_gain + network.y_offset
    return total / len(committee.members)


def beside_numpy(store: Store, maps: Maps) -> None:
    """The peer is handed its features, and computes no uncertainty. Ours does all, on one thread as well."""
    cells, mapper = maps.atlas.grid(store), maps.mapper(store)
    water = cells.positions() | maps.atlas.month(store, cells, maps.atlas.annual(store), 7)
    water = select(water, slice(None, None, -(-len(cells) // SLICE_CELLS)))
    features = mapper.model.groundwork.describe(water | {"year": YEAR + 0.5})
    x, estimators = matrix(features, ensemble.TREE_READS), mapper.model.estimators
    texts = {
        target: read_arrays(store, f"{maps.fits[target]}/fit.npz")["trees"].tobytes() for target in TARGETS
    }
    boosters = {target: lightgbm.Booster(model_str=text.decode()) for target, text in texts.items()}
    gained = mapper.model.groundwork.gained(features)

    def by_ensemble(target: str) -> np.ndarray:
        own: Any = estimators[target]
        networks = numpy_networks(own.networks, x[:, :-1]) + ensemble.PER_SALINITY * features["salinity"]
        linear = matrix(features, ensemble.LINEAR_READS) @ own.slopes[:-1] + own.slopes[-1]
        trees = boosters[target].predict(x, num_threads=1) + linear
        return networks + own.tree_share * (trees - networks) + (target == "dic") * gained

    _compare("The ensemble", mapper, water, features, by_ensemble)

    inputs, networks = broullon.paper_inputs(features), {}
    for target in TARGETS:
        y = mapper.model.estimate(features, target)[::50]
        networks[target] = broullon.FittedNetwork(
            broullon.fit_network(inputs[::50], y, y > 0, 128, 0, 5, 0)[0]
        )
    papers = replace(mapper, model=replace(mapper.model, estimators=dict(networks)))
    _compare(
        "The paper's networks",
        papers,
        water,
        features,
        lambda target: numpy_networks(networks[target].network, inputs),
    )


def _compare(
    case: str, mapper: Mapper, water: Features, features: Features, estimate: Callable[[str], np.ndarray]
) -> None:
    def peer() -> dict[str, Any]:
        state = {name: features[name] for name in ("temperature", "salinity", "pressure")}
        state |= {f"total_{name}": features[name] for name in ("phosphate", "silicate")}
        return PyCO2SYS.sys(estimate("alkalinity"), estimate("dic"), 1, 2, opt_k_carbonic=10, **state)

    with threadpool_limits(1):
        ours, theirs = (
            min((measured(work) for _ in range(2)), key=lambda own: own[1].core_seconds)
            for work in (lambda: mapper.fields(water, YEAR), peer)
        )
    np.testing.assert_allclose(ours[0]["pco2"], theirs[0]["pCO2"], rtol=1e-3)
    np.testing.assert_allclose(ours[0]["omega_aragonite"], theirs[0]["saturation_aragonite"], rtol=1e-3)
    our_cost, their_cost = (1e6 * own[1].core_seconds / len(water["depth"]) for own in (ours, theirs))
    case += f" and the chemistry, beside NumPy with PyCO2SYS {PyCO2SYS.__version__}"
    report_ratio(case, our_cost, their_cost, target=10, unit="µs a cell")


def mapping(resolution: float = 1.0) -> None:
    with tempfile.TemporaryDirectory(prefix="oceancarbon-") as scratch:
        store = Store.at(Path(scratch, "store"))
        version = full_grid(store, simulated_job(Path(scratch), resolution))
        against_the_truth(store, resolution)
        beside_numpy(store, version.maps)


def main() -> None:
    training()
    mapping()


if __name__ == "__main__":
    main()
