"""The configurations of examples/production, on a loopback mirror of the providers."""

import json
import re
import shutil
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.cli import main
from oceancarbon.cli.ingest import load_any_config
from oceancarbon.errors import InputError
from oceancarbon.readers.grids import open_field
from oceancarbon.seawater.gas import air_pco2
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece
from oceancarbon.store.providers import periods
from oceancarbon.store.providers.origins import read_catalog
from oceancarbon.store.sources import Source, fetch, locate, sources_in, stage_all
from oceancarbon.surface.drivers import FLAG_BITS
from oceancarbon.tasks.fanout import Workers
from support.source_server import SourceServer
from support.surface import assert_same_values, edit_config
from support.upstream import RESOLUTION, Providers

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[2] / "examples" / "production"


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """The providers as they stand on 10 August 2020."""
    with SourceServer(tmp_path_factory.mktemp("mirror")) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OCEANCARBON_MIRROR", server.url)
        patch.setattr(periods, "today", lambda: date(2020, 8, 10))
        assert all(origin.url.startswith(server.url) for origin in read_catalog("upstream").values())
        server.providers = providers = Providers(server.folder)
        for publish in ("socat", "glodap", "hot", "mixed_layer", "indices", "geography", "atlas", "cmip6"):
            getattr(providers, publish)()
        providers.oisst("2020-07")
        providers.en4("2020-05", "2020-06")
        providers.godas("2020-06")
        providers.chlorophyll("2020-07")
        providers.xco2("2020-06")
        providers.era5("2020-04-30", "2020-08-04")
        yield server


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["oceancarbon", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    return run


def surface_config(folder):
    """Only the period, the grid and the size of the model differ from the example's."""
    config = Path(shutil.copy(EXAMPLES / "surface.yaml", folder))
    model = {
        "method": {"name": "trees", "boosting": {"trees": 30}},
        "folds": 2,
        "block_folds": 0,
        "final_years": 0,
    }
    edit_config(config, first_year=2018, resolution=RESOLUTION, model=model)
    return config


def staged_files(name, store):
    config = load_any_config(EXAMPLES / name)
    staged = stage_all(store, sources_in(config), config.catalog, lambda _: None, since="2018-01")
    files = {}
    for key, source in staged.items():
        with source.files(store) as files[key]:
            pass
    return config, staged, files


@pytest.fixture(scope="module")
def store(mirror, tmp_path_factory):
    return Store.at(tmp_path_factory.mktemp("store"))


def test_check_tries_every_address(mirror, command, tmp_path):
    code, lines = command("ingest", "--check", surface_config(tmp_path))
    assert not code
    assert "2018 to 2020; non-commercial use only" in lines
    assert "final through 2020-04, released through 2020-07" in lines

    mirror.fail("html", match="oni.data")
    mirror.fail("503", match="GLODAP")
    code, lines = command("ingest", "--check")
    verdicts = {line.split()[1]: line for line in lines.splitlines()}
    assert list(verdicts) == list(read_catalog("upstream"))
    assert "a web page instead of data" in verdicts["oni"]
    assert "status 503" in verdicts["glodap"]
    # The mirror's series begin in 2018, long after the providers'.
    assert code.endswith("cannot be had: glodap, en4, godas_salinity, occci_chl, oni.")


@pytest.mark.parametrize("name", ["train", "interior", "osse"])
def test_ingest_takes_any_jobs_configuration_and_fetches_it_once(mirror, store, command, name):
    for _ in range(2):
        mirror.downloads()
        code, lines = command("ingest", EXAMPLES / f"{name}.yaml", "--store", store.url)
        assert not code
    assert len(lines.splitlines()) == len(
        {source.key for source in sources_in(load_any_config(EXAMPLES / f"{name}.yaml"))}
    )
    metadata = re.compile(r"/(\.z\w+|(time|time_bnds|lat|lon)/[0.]+)$")
    assert all(map(metadata.search, mirror.downloads()))


def test_training_reads_glodap(store):
    from oceancarbon.estimation.training.pieces import bottles_piece

    config, staged, _ = staged_files("train.yaml", store)
    plan = bottles_piece(config, staged["glodap"]).run(store)["plan"]
    assert plan["nn"]["dic"] == list(range(1, 17))


def test_the_climatology_reads_the_atlas_bottles_and_ships(mirror, store):
    from oceancarbon.interior.atlas.stored import annual_piece
    from oceancarbon.interior.models.bottles import read_bottles
    from oceancarbon.interior.models.surface_cells import read_surface

    def from_atlas(table):
        return pd.DataFrame({"oxygen": 220, "nitrate": 2, "phosphate": 0.3, "silicate": 3}, table.index)

    config, staged, files = staged_files("interior.yaml", store)
    atlas = annual_piece(config, staged).run(store)
    assert atlas["shape"] == [4, 18, 36]
    assert atlas["levels"] == dict.fromkeys(["temperature", "salinity", "oxygen"], 3) | dict.fromkeys(
        ["nitrate", "phosphate", "silicate"], 2
    )
    bottles, _ = read_bottles(config.bottles, files["glodap"], 5, 0)
    assert (len(bottles), bottles["lon"].max()) == (600, -150)
    cells, _ = read_surface(config.surface, files["socat"], from_atlas, [], 0)
    assert len(cells) > 1000
    assert cells["pco2"].median() == pytest.approx(float(mirror.providers.truth["fco2"].median()), rel=0.1)
    np.testing.assert_allclose(cells["temperature"], 27 - abs(cells["lat"]) / 3, atol=0.01)


def test_the_experiment_reads_its_truth_from_cmip6(mirror, store):
    from oceancarbon.osse.truth.source import open_truth

    config = load_any_config(EXAMPLES / "osse.yaml")
    truth = open_truth(config.truth, config.catalog, store).load(0, 0)
    cells = truth.layout.cells
    known = mirror.providers.truth.sel(time="2018")
    for ours, theirs in (("pco2", "fco2"), ("chl", "chl")):
        expected = [
            known[theirs].sel(lat=lat, lon=lon).fillna(0.05)
            for lat, lon in zip(cells.lat, cells.lon, strict=True)
        ]
        np.testing.assert_allclose(truth.fields[ours], np.tile(np.transpose(expected), (5, 1)), rtol=1e-4)


def test_the_assessment_reads_the_station_and_its_covariates(mirror, store):
    from oceancarbon.stations.ingest import station_table

    config, _, files = staged_files("stations.yaml", store)
    table = station_table("HOT", config, files)
    assert list(table["value"][:3]) == [1990, 1991, 1992]
    nearest = mirror.providers.truth.sel(lat=25, lon=-155, time=table["time"].to_numpy())
    np.testing.assert_allclose(table["temperature_gridded"], nearest["sst"], atol=1)
    np.testing.assert_allclose(table["salinity_gridded"], nearest["sss"], atol=0.3)
    assert table["chl_gridded"].notna().all()


@pytest.mark.parametrize(
    ("source", "name", "variable", "last"),
    [("oni", "oni", None, 0.5), ("sam", "sam", None, 0.5), ("godas_salinity", "sss", "salt", 35)],
)
def test_the_sources_that_the_surface_example_offers_can_be_read(mirror, source, name, variable, last):
    [origin] = locate([Source(source=source)], "upstream", "2020-01")
    with fetch(origin) as [file], open_field(file, name, variable) as field:
        june = list(field.maps())[field.months.astype(str).tolist().index("2020-06")]
    assert np.nanmean(june) == pytest.approx(last, rel=0.03)


def test_the_mixed_layer_is_read_although_it_declares_no_units(mirror):
    [source] = load_any_config(EXAMPLES / "surface.yaml").drivers.mld
    [origin] = locate([source], "upstream")
    with fetch(origin) as [file], open_field(file, "mld", source.variable, source.units) as field:
        assert field.months is None
        usual = mirror.providers.truth["mld"].groupby("time.month").mean()
        np.testing.assert_allclose(list(field.maps()), usual, rtol=1e-5)


def test_the_surface_job_runs_month_after_month(mirror, prefect_url, tmp_path, monkeypatch, capsys):
    from oceancarbon.flows.update import update

    config, store, providers = (
        load_any_config(surface_config(tmp_path)),
        str(tmp_path / "store"),
        mirror.providers,
    )

    def run(day):
        monkeypatch.setattr(periods, "today", lambda: day)
        mirror.downloads()
        capsys.readouterr()
        outcome = update(config, store, workers=1)
        return (
            outcome,
            json.loads(Path(outcome.url, "metrics.json").read_text()),
            oc.open_product(store, "surface").load(),
        )

    with Workers(Store.at(tmp_path / "warm-up"), limit=1) as workers:
        workers.run("Start Ray", [Piece("nothing", lambda store, folder: {})])
        first, metrics, july = run(date(2020, 8, 10))
        assert metrics["carried"] == {"sss": ["2020-07"], "xco2": ["2020-07"]}
        assert july["driver_carried"].max(["lat", "lon"]).values.tolist() == [0] * 30 + [
            FLAG_BITS["sss"] + FLAG_BITS["xco2"]
        ]
        truth = providers.truth.sel(time=july["time"])
        for name in ("sst", "sss", "ice"):
            np.testing.assert_allclose(july[name][:29], truth[name][:29], atol=1e-4)
        dry_air = july["air_pco2"] / air_pco2(1.0, truth["slp"], truth["sst"], truth["sss"])
        assert float(abs(dry_air - truth["xco2"])[1:].mean()) < 0.5
        assert float(np.sqrt(((july["fco2"] - truth["fco2"]) ** 2).mean())) < 0.8 * float(truth["fco2"].std())
        assert "non-commercial use only" in Path(first.url, "report.html").read_text()

        assert not run(date(2020, 9, 7))[0].published

        providers.oisst("2020-08")
        providers.en4("2020-06", "2020-07")
        providers.xco2("2020-08")
        providers.era5("2020-05-31", "2020-09-04")
        second, metrics, august = run(date(2020, 9, 10))
        assert metrics["changes"] == {
            "new": ["2020-08"],
            "revised": ["2020-05", "2020-06", "2020-07"],
            "dropped": [],
        }
        assert metrics["carried"] == {"sss": ["2020-08"], "chl": ["2020-08"]}
        assert second.summary.endswith("model reused")
        assert "Months revised: 2020-05, 2020-06, 2020-07" in Path(second.url, "report.html").read_text()
        assert_same_values(*(product.sel(time=slice(None, "2020-04")) for product in (july, august)))
        log = capsys.readouterr().err
        assert "Reduce era5 to months: 2 computed" in log
        assert "Regrid files: 6 computed, 120 reused" in log
        assert not [
            path for path in mirror.downloads() if "SOCAT" in path or "ETOPO" in path or "2018" in path
        ]

        with pytest.raises(InputError, match="sst has no data for 2020-09 or later, so it is stale"):
            run(date(2020, 11, 10))
