"""The default method and its uncertainty through the whole job, against the truth of simulated oceans."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.seawater.flux import flux_from_terms, flux_total
from oceancarbon.settings import load_config
from oceancarbon.simulation.ocean import GlobalOcean
from oceancarbon.simulation.sources import write_sources
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.tasks.fanout import Workers

pytestmark = pytest.mark.slow
RESOLUTION, SEEDS = 4, (5, 6, 7)


class Run:
    def __init__(self, folder, seed, edit_ships=lambda ships: ships):
        from oceancarbon.flows.update import update

        config = write_sources(folder, RESOLUTION, seed)
        edit_ships(pd.read_parquet(folder / "ships.parquet")).to_parquet(folder / "ships.parquet")
        self.version = Path(update(load_config(config, SurfaceConfig), str(folder / "store")).url)
        self.product = oc.open_product(folder / "store", "surface").load()
        self.truth = GlobalOcean(seed, RESOLUTION).fields(self.product.indexes["time"])["fco2"]

    def table(self, name):
        return pd.read_parquet(self.version / f"{name}.parquet")


@pytest.fixture(scope="module")
def runs(prefect_url, tmp_path_factory):
    with Workers(Store.at(tmp_path_factory.mktemp("warm-up"))) as workers:
        workers.run("Start Ray", [Piece("nothing", lambda store, folder: {})])
        yield [Run(tmp_path_factory.mktemp("ocean"), seed) for seed in SEEDS]


def coverage(errors_over_uncertainty):
    sizes = np.abs(np.concatenate(errors_over_uncertainty))
    return np.mean(sizes <= 1), np.mean(sizes <= 1.96)


def test_intervals_hold_on_withheld_years(runs):
    tables = [run.table("validation") for run in runs]
    found = coverage([(rows["predicted"] - rows["observed"]) / rows["uncertainty"] for rows in tables])
    assert found == pytest.approx((0.68, 0.95), abs=0.03)


def test_intervals_hold_and_are_wider_in_cells_never_sampled(runs):
    scaled = []
    for run in runs:
        product, uncertainty = run.product, run.product["fco2_uncertainty"]
        never = (product["observation_count"].sum("time") == 0) & product["cell_area"].notnull()
        scaled.append(((product["fco2"] - run.truth) / uncertainty).to_numpy()[:, never].ravel())
        assert (
            uncertainty.where(never).median()
            > 1.1 * uncertainty.where(product["observation_count"] > 0).median()
        )
    assert coverage(scaled) == pytest.approx((0.68, 0.95), abs=0.07)


def test_intervals_hold_for_the_global_flux(runs):
    """Against the mapping's part alone, since the simulation's transfer velocity is exact."""
    scaled = []
    for run in runs:
        p, ours = run.product, oc.ocean_uptake(run.product, by="month")
        true = flux_from_terms(p["transfer_velocity"], p["solubility"], run.truth, p["air_fco2"], p["ice"])
        scaled.append((ours["flux"] - flux_total(true, p["cell_area"]).to_numpy()) / ours["from_mapping"])
    # Errors last for many months, so three oceans give only some twenty independent ones.
    narrow, wide = coverage(scaled)
    assert narrow == pytest.approx(0.68, abs=0.2)
    assert wide > 0.85


def test_metrics_agree_with_the_notebook_call(runs):
    metrics = json.loads((runs[0].version / "metrics.json").read_text())
    southern = oc.ocean_uptake(runs[0].product, "Southern").loc[2017]
    assert southern["flux"] == pytest.approx(metrics["yearly_flux"]["Southern"]["2017"], rel=1e-5)
    assert southern["uncertainty"] == pytest.approx(
        metrics["yearly_flux_uncertainty"]["Southern"]["2017"], rel=1e-5
    )
    blocks = metrics["skill"]["trials"]["blocks"]["by_distance"]
    assert blocks["over 800"]["rmse"] > 1.1 * metrics["skill"]["all"]["rmse"]


def test_scrambling_a_year_leaves_every_prediction_that_withheld_it(runs, tmp_path):
    def scramble(ships):
        year = ships["time"].dt.year == 2018
        ships.loc[year, "fco2"] = np.random.default_rng(0).permutation(ships.loc[year, "fco2"])
        return ships

    scrambled = Run(tmp_path, SEEDS[0], scramble)
    for name, withholds_2018 in (("validation", "fold == 2"), ("trials", "trial == 'final-years'")):
        before, after = runs[0].table(name), scrambled.table(name)
        same, withheld = before["predicted"] == after["predicted"], before.eval(withholds_2018)
        assert withheld.sum() > 1000
        assert same[withheld].all()
        assert not same[~withheld].any()
