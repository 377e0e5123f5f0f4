"""Zarr stores that are too large to copy."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.store.providers import periods
from oceancarbon.store.providers.origins import Layout
from oceancarbon.store.sources import Origin, deliver, stage
from support.source_server import SourceServer
from support.upstream import HourlyStore, U

FEBRUARY = pd.date_range("2019-02", "2019-03", freq="6h", inclusive="left")


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(periods, "today", lambda: date(2019, 4, 10))
    with SourceServer(tmp_path / "served") as server:
        yield server


def hourly(server, hours_a_chunk):
    provider = HourlyStore(server.folder / "era5", [10, 0], [0, 10], hours_a_chunk, ("2019", "2020"))
    layout = Layout(since="2019-02", reduce={"kind": "wind_moments"})
    return provider, Origin("era5", f"{server.url}/era5", layout=layout)


def opened(disk, delivery):
    with delivery.staged.files(disk) as [file]:
        return xr.load_dataset(file)


@pytest.mark.slow
def test_the_speed_is_squared_before_it_is_averaged_and_missing_hours_are_counted(disk, server):
    provider, origin = hourly(server, 1)
    u, v = np.random.default_rng(0).normal(2, 6, (2, len(FEBRUARY), 2, 2)).astype(np.float32)
    provider.write(FEBRUARY[3:], u[3:], v[3:], 101_300)
    provider.announce("2019-02-28", "2019-03-30")
    server.fail("503", match=f"{U}/")
    server.fail("html", match=f"{U}/")
    server.fail("cut", match=f"{U}/")
    server.fail("cut-unframed", match=f"{U}/")
    delivery = deliver(disk, origin)
    assert str(delivery) == "era5: 1 new; 2019-02 without 3 of the hours sampled; 2019-03 not released yet"
    means, speed = opened(disk, delivery), np.hypot(u[3:], v[3:])
    np.testing.assert_allclose(means["wind_moment2"][0], (speed**2).mean(axis=0), rtol=1e-5)
    np.testing.assert_allclose(means["wind"][0], speed.mean(axis=0), rtol=1e-5)
    np.testing.assert_allclose(means["slp"], 1013)
    assert means.attrs == {"hours_averaged": 109, "hours_missing": 3}
    assert 109 < sum(U in path for path in server.downloads()) <= 109 + 3

    assert deliver(disk, origin).staged == delivery.staged
    assert not any(U in path for path in server.downloads())


def test_a_month_is_made_again_when_it_is_final_or_its_missing_hours_come(disk, server):
    provider, origin = hourly(server, 24 * 365)
    provider.announce("2019-01-31", "2019-02-28")
    provider.write(FEBRUARY[:90], 3, 4, 101_000)
    with pytest.raises(InputError, match="has no file"):
        deliver(disk, origin)
    provider.write(FEBRUARY[:-1], 3, 4, 101_000)
    assert "1 new; 2019-02 preliminary; 2019-02 without 1" in str(deliver(disk, origin))
    provider.write(FEBRUARY, 3, 4, 101_000)
    assert "1 revised; 2019-02 preliminary; 2019-03 not" in str(deliver(disk, origin))
    provider.write(FEBRUARY, 6, 8, 101_000)
    provider.announce("2019-02-28", "2019-02-28")
    final = deliver(disk, origin)
    assert str(final) == "era5: 1 revised; 2019-03 not released yet"
    assert (opened(disk, final)["wind_moment2"] == 100).all()


def test_a_subset_fetches_only_its_chunks_and_refuses_a_missing_one(disk, server):
    time = xr.date_range("2000", periods=48, freq="MS", calendar="360_day", use_cftime=True)
    values = np.arange(48 * 2 * 6 * 9, dtype=np.float32).reshape(48, 2, 6, 9)
    whole = xr.DataArray(values, {"time": time, "lev": [5.0, 50.0], "lat": np.arange(6.0), "lon": range(9)})
    xr.Dataset({"chl": whole, "no3": whole}).to_zarr(
        server.folder / "model", zarr_format=2, encoding={"chl": {"chunks": (12, 1, 6, 9)}}
    )
    subset = {"kind": "subset", "variables": ["chl"], "top_level": True, "stride": 3}
    origin = Origin("chl", f"{server.url}/model", layout=Layout(since=2001, until=2002, reduce=subset))
    server.fail("404", times=None, match="lat/0")
    with pytest.raises(ServiceError, match="lacks a part of its axis lat"):
        stage(disk, origin)
    server.recover()
    server.fail("404", times=3, match="chl/2.0")
    with pytest.raises(ServiceError, match="no value of chl for 12 of its steps"):
        stage(disk, origin)
    server.downloads()
    part = opened(disk, deliver(disk, origin))
    xr.testing.assert_equal(part, whole[12:36, :1, 1::3, 1::3].to_dataset(name="chl"))
    assert [path for path in server.downloads() if "chl/" in path] == [
        "model/chl/1.0.0.0",
        "model/chl/2.0.0.0",
    ]
    assert str(deliver(disk, origin)) == "chl: 1 unchanged"
    assert not any("chl/" in path for path in server.downloads())


def test_any_other_store_on_the_web_is_read_anew_since_its_chunks_may_change(disk, server):
    origin = Origin("sst", f"{server.url}/sst.zarr")
    for value in (1.0, 2.0):
        xr.Dataset({"sst": ("lat", [value])}).to_zarr(server.folder / "sst.zarr", mode="w", zarr_format=2)
        assert opened(disk, deliver(disk, origin))["sst"].item() == value
