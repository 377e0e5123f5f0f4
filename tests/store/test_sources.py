import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import aiohttp
import intake
import pytest
import xarray as xr
from fsspec.implementations.http import HTTPFileSystem
from intake.readers import datatypes, readers

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.store.location import Store
from oceancarbon.store.sources import Origin, Source, locate, stage
from support.services import free_port


@pytest.fixture
def store(tmp_path):
    return Store.at(tmp_path / "store")


@pytest.fixture
def server(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as http:
        Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_a_source_is_named_after_its_content(store, tmp_path):
    for year in (2001, 2000):
        (tmp_path / f"sst{year}.nc").write_text(str(year))
    origin = Origin("sst", f"{tmp_path}/sst*.nc")
    first = stage(store, origin)
    assert first == stage(store, origin)
    assert first.sha256["sst2000.nc"] == hashlib.sha256(b"2000").hexdigest()
    (tmp_path / "sst2001.nc").write_text("revised")
    assert stage(store, origin).folder != first.folder
    with first.files(store) as files:
        assert [file.read_text() for file in files] == ["2000", "2001"]


@pytest.mark.slow
def test_a_zarr_source_goes_from_bucket_to_bucket(bucket):
    xr.Dataset({"sst": ("lat", [1.0, 2.0])}).to_zarr(f"{bucket}/provider/sst.zarr", consolidated=False)
    store = Store.at(f"{bucket}/store")
    with stage(store, Origin("sst", f"{bucket}/provider/sst.zarr")).files(store) as [folder]:
        assert list(xr.open_zarr(folder, consolidated=False)["sst"].values) == [1, 2]


def test_a_token_from_the_environment_is_used_but_never_kept_or_shown(store, server, tmp_path, monkeypatch):
    monkeypatch.setenv("PROVIDER_TOKEN", "hunter2")
    catalog = intake.entry.Catalog()
    catalog["ships"] = readers.PandasCSV(datatypes.CSV(server + "/ships.csv?token={env(PROVIDER_TOKEN)}"))
    catalog.to_yaml_file(str(tmp_path / "catalog.yaml"))
    [origin] = locate([Source(source="ships")], str(tmp_path / "catalog.yaml"))
    assert origin.url.endswith("hunter2")

    with pytest.raises(InputError, match="has no file") as failure:
        stage(store, origin)
    (tmp_path / "ships.csv").write_text("data")
    staged = stage(store, origin)
    assert "hunter2" not in f"{failure.value} {staged}"
    assert store.read(f"{staged.folder}/ships.csv") == b"data"


def test_a_token_in_the_path_is_not_shown(store, server):
    for host in (server, f"http://127.0.0.1:{free_port()}"):
        with pytest.raises((InputError, ServiceError), match=host) as failure:
            stage(store, Origin("ships", f"{host}/hunter2/ships.csv"))
        assert "hunter2" not in str(failure.value)


def test_a_download_may_outlast_the_default_time_limit(store, server, tmp_path, monkeypatch):
    monkeypatch.setattr(aiohttp.client, "DEFAULT_TIMEOUT", aiohttp.ClientTimeout(total=1e-6))
    HTTPFileSystem.clear_instance_cache()
    (tmp_path / "ships.csv").write_text("data")
    assert store.read(f"{stage(store, Origin('ships', f'{server}/ships.csv')).folder}/ships.csv") == b"data"
