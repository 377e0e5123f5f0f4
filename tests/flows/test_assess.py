"""`oceancarbon assess`: its pieces in this process, and the real command once."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.settings import load_config
from oceancarbon.stations.config import StationsConfig
from oceancarbon.stations.demo import simulated_months, write_demo
from oceancarbon.stations.methods import fill
from oceancarbon.stations.pieces import Study, load_record
from oceancarbon.stations.product import fill_version
from oceancarbon.store.location import Store
from oceancarbon.store.sources import locate, sources_in, stage
from support.services import run_command
from support.surface import cf_complaints


def staged(config, folder):
    store, sources = Store.at(folder / "store"), sources_in(config)
    origins = zip(sources, locate(sources, config.catalog), strict=True)
    return store, Study(config, {source.key: stage(store, origin) for source, origin in origins})


def own_station(folder, table, name="Mine", **settings):
    table.to_csv(folder / "station.csv", index=False)
    station = {"files": {"url": str(folder / "station.csv")}, "lat": 30, "lon": 300}
    return staged(StationsConfig(stations={name: station}, **settings), folder)


@pytest.mark.slow
def test_the_command_publishes_a_cf_product(tmp_path):
    config, store = write_demo(tmp_path, years=6, replicates=4), tmp_path / "store"
    done = run_command("assess", config, "--store", store, "--workers", 1)
    assert done.returncode == 0, done.stderr
    product, version = oc.open_product(store, "stations"), Path(oc.versions(store, "stations")[0]["url"])
    assert cf_complaints(product, tmp_path) == []
    assert "simulated" in (version / "report.html").read_text().lower()

    # The mooring's DIC came from pCO2, and its gap of seven months is filled.
    mooring, truth = product.sel(station_name="Subpolar"), simulated_months(2, 72, warmth=9)["dic"] + 80
    error, gaps = mooring["dic"].to_numpy() - truth, mooring["dic_filled"].to_numpy() == 1
    assert list(np.flatnonzero(gaps)) == list(range(30, 37))
    assert error[~gaps].abs().max() < 4
    assert (error.abs() < 3 * mooring["dic_uncertainty"].to_numpy()).all()
    assert mooring["bootstrap_rmse"].notnull().sum() == 9 * 8 * 4

    rows = pd.read_parquet(version / "validation.parquet").set_index(
        ["station", "covariates", "method", "fold"]
    )
    rows = rows.sort_index().loc["Subpolar", "gridded", "kalman", "Oct-Mar"]
    stored = mooring["rmse"].sel(covariates_name="gridded", method_name="kalman", scheme_name="Oct-Mar")
    assert float(stored) == pytest.approx(np.sqrt(np.mean((rows["predicted"] - rows["observed"]) ** 2)))
    metrics = json.loads((version / "metrics.json").read_text())["stations"]["Subpolar"]
    assert metrics["bootstrap"]["years"] == [2000, 2001, 2003, 2004, 2005]
    assert max(metrics["omission"], key=lambda row: row["rmse"])["omitted"] in ("temperature", "salinity")


@pytest.mark.slow
def test_a_sparse_station_of_another_variable_without_covariates(tmp_path):
    table = simulated_months(months=72)[::2].assign(d13C=lambda rows: rows["dic"] / 100 - 19)[
        ["time", "d13C"]
    ]
    name = "<b>../Mine"
    store, study = own_station(tmp_path, table, name, variable="d13C", units="1e-3")
    years = study.record_piece(name).run(store)["years"]
    study.experiments_piece(name).run(store)
    findings = fill_version(study, {name: years}, store, "version")
    page, product = findings.report.html(), xr.open_zarr(store.url_of("version/data.zarr"))
    assert "There is no bootstrap" in page
    assert name not in page
    assert all(check.passed for check in findings.report.checks)
    assert product["d13C"][0, ::2].to_numpy() == pytest.approx(table["d13C"].to_numpy())
    assert product["rmse"].sel(scheme_name="bimonthly").isnull().all()


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (simulated_months(months=20), {}, "station Mine: it has 20 observed months"),
        (simulated_months().assign(dic=2000), {}, "nothing to assess"),
        (simulated_months(), {"variable": "oxygen"}, "no oxygen, but"),
        (simulated_months()[["time"]].assign(pco2=380), {}, "deriving DIC needs temperature"),
    ],
)
def test_a_useless_record_is_named(tmp_path, table, settings, message):
    store, study = own_station(tmp_path, table, **settings)
    with pytest.raises(oc.InputError, match=message):
        study.record_piece("Mine").run(store)


def test_the_configuration_survives_json(tmp_path):
    config = load_config(Path(__file__).parents[2] / "examples/reference/stations.yaml", StationsConfig)
    assert StationsConfig.model_validate(config.model_dump(mode="json")) == config
    assert (config.case, config.bootstrap.replicates, list(config.bootstrap.withheld)) == (
        "gridded",
        1000,
        [*range(1, 9)],
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["HOT", "BATS"])
def test_auto_beats_every_other_method_at_real_stations(reference_data, tmp_path, monkeypatch, name):
    monkeypatch.setenv("OCEANCARBON_REFERENCE_DATA", str(reference_data))
    store, study = staged(
        load_config(Path(__file__).parents[2] / "examples/reference/stations.yaml", StationsConfig), tmp_path
    )
    study.record_piece(name).run(store)
    record = load_record(store, study.record_piece(name).folder)
    withheld = np.array(list(record.schemes().values()))
    for case in ("known", "gridded", "none"):
        rmse = {}
        for method in record.methods(case):
            filled, stated = fill(record.gapped(withheld, case), method)
            rmse[method] = np.sqrt(np.mean((filled - record.values) ** 2, axis=1, where=withheld)).mean()
            if method == "auto":
                assert 0.90 <= (np.abs(filled - record.values) <= 1.96 * stated)[withheld].mean() <= 0.98
        assert min(rmse, key=rmse.get) == "auto", (case, rmse)
