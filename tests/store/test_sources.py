"""From a provider to the store."""

import gzip
import hashlib
import io
import logging
import os
import tarfile
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.store import holdings
from oceancarbon.store.location import Store
from oceancarbon.store.providers import integrity, periods, transfer
from oceancarbon.store.providers.origins import Layout, read_catalog
from oceancarbon.store.sources import Origin, Source, deliver, locate, stage
from support.loopback_only import is_this_machine
from support.services import free_port
from support.source_server import SourceServer, write_catalog

TABLE = b"year,value\n" + b"".join(b"%d,1.25\n" % year for year in range(1900, 2001))


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(periods, "today", lambda: date(2020, 5, 10))
    with SourceServer(tmp_path / "served") as server:
        yield server


def serve(server, name, content=TABLE, **layout):
    (server.folder / name).parent.mkdir(exist_ok=True)
    (server.folder / name).write_bytes(content)
    return Origin("ships", f"{server.url}/{name}", layout=Layout(**layout))


def contents(disk, staged):
    with staged.files(disk) as files:
        return {file.name: file.read_bytes() for file in files}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def test_a_source_is_named_after_its_content(disk, tmp_path):
    for year in (2001, 2000):
        (tmp_path / f"sst{year}.nc").write_text(str(year))
    origin = Origin("sst", f"{tmp_path}/sst*.nc")
    first = stage(disk, origin)
    assert first == stage(disk, origin)
    assert first.sha256["sst2000.nc"] == hashlib.sha256(b"2000").hexdigest()
    (tmp_path / "sst2001.nc").write_text("revised")
    second = stage(disk, origin)
    assert second.folder != first.folder
    assert second.folders[0] == first.folders[0]
    assert list(contents(disk, first).values()) == [b"2000", b"2001"]


def test_a_local_file_is_hashed_again_only_once_it_has_changed(disk, tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "SETTLING_S", 0)
    file, hashed, sha256 = tmp_path / "ships.csv", [], holdings._sha256
    monkeypatch.setattr(holdings, "_sha256", lambda path: hashed.append(path) or sha256(path))
    file.write_text("one")
    origin, times = Origin("ships", str(file)), file.stat()
    assert stage(disk, origin) == stage(disk, origin)
    assert hashed == [file]
    while file.stat().st_ctime_ns == times.st_ctime_ns:
        file.write_text("two")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert contents(disk, stage(disk, origin)) == {"ships.csv": b"two"}
    assert holdings.held_folders(disk) == set()
    file.unlink()
    with pytest.raises(InputError, match="has no file"):
        stage(disk, origin)


def test_only_what_is_new_or_revised_is_downloaded(disk, server):
    origin = serve(server, "ships.csv")
    assert [str(deliver(disk, origin)) for _ in "12"] == ["ships: 1 new", "ships: 1 unchanged"]
    assert [request.status for request in server.requests] == [200, 304]
    assert server.bytes_sent == len(TABLE)
    serve(server, "ships.csv", TABLE + b"2001,3\n")
    revised = deliver(disk, origin)
    assert str(revised) == "ships: 1 revised"
    assert holdings.held_folders(disk) == {revised.staged.folder}


def test_a_server_that_ignores_conditions_or_has_no_validators(disk, server, monkeypatch):
    origin, saved, save = serve(server, "ships.csv"), [], transfer._save
    monkeypatch.setattr(transfer, "_save", lambda *given: saved.append(save(*given)))
    server.conditional = False
    assert stage(disk, origin) == stage(disk, origin)
    assert len(saved) == 1
    server.validators = False
    for row in (b"2001,3\n", b"2001,4\n"):
        serve(server, "ships.csv", TABLE + row)
        assert contents(disk, stage(disk, origin))["ships.csv"].endswith(row)


def test_a_file_that_was_removed_from_the_store_is_fetched_again(disk, server):
    origin = serve(server, "ships.csv")
    disk.delete(f"{stage(disk, origin).folder}.json")
    stage(disk, origin)
    assert server.downloads() == ["ships.csv"] * 2


def content_of(name, folder):
    field = xr.Dataset({"sst": ("lat", np.arange(4000.0))})
    return {
        "table.csv": lambda: TABLE,
        "table.csv.gz": lambda: gzip.compress(TABLE),
        "table.zip": lambda: zipped({"table.csv": TABLE}),
        "table.tar": lambda: tarred({"table.csv": TABLE * 9}),
        "table.parquet": lambda: pd.DataFrame({"a": range(99)}).to_parquet(),
        "classic.nc": lambda: bytes(field.to_netcdf(engine="scipy")),
        "hdf5.nc": lambda: field.to_netcdf(folder / name) or (folder / name).read_bytes(),
    }[name]()


FORMATS = ["table.csv", "table.csv.gz", "table.zip", "table.tar", "table.parquet", "classic.nc", "hdf5.nc"]


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        *((fault, "table.csv") for fault in ("503", "cut", "html")),
        *(("cut-unframed", name) for name in FORMATS),
    ],
)
def test_a_failing_server_is_retried_and_nothing_bad_is_kept(disk, server, fault, name):
    content = content_of(name, server.folder)
    origin = serve(server, name, content)
    server.fail(fault, times=None)
    with pytest.raises(ServiceError, match="failed, 5 times over"):
        stage(disk, origin)
    assert disk.names("inputs") == disk.names("sources") == []
    server.recover()
    server.fail(fault, times=2)
    server.framed = False
    assert contents(disk, stage(disk, origin)) == {name: content}


def test_text_without_a_length_that_is_cut_between_lines_is_fetched_again(disk, server):
    origin = serve(server, "ships.csv", b"1,2\n" * 100)
    server.fail("cut-unframed")
    assert contents(disk, stage(disk, origin)) == {"ships.csv": b"1,2\n" * 100}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ships.csv", b""),
        ("ships.csv", b"Too many requests\n"),
        ("ships.csv", b'{\n "error": "quota"\n}\n'),
        ("ships.txt", b'\xef\xbb\xbf\n <?xml version="1.0"?>\n<Error/>'),
        ("ships.csv", b"<br />\n<b>Warning</b>: no such file\n"),
        ("sst.nc", b"Sorry.\nTry again tomorrow.\n"),
    ],
)
def test_an_error_with_status_200_is_not_kept(disk, server, name, content):
    with pytest.raises(ServiceError, match="it sent"):
        stage(disk, serve(server, name, content))
    assert disk.names("inputs") == []


def test_pauses_grow(disk, server, monkeypatch):
    pauses = []
    monkeypatch.setenv("OCEANCARBON_RETRY_SECONDS", "")
    monkeypatch.setattr("tenacity.nap.time.sleep", pauses.append)
    server.fail("503", times=4)
    stage(disk, serve(server, "ships.csv"))
    np.testing.assert_allclose(pauses, [3, 5, 9, 17], atol=1)
    server.fail("429")
    stage(disk, serve(server, "ships.csv"))
    assert pauses[4:] == [30]


def test_a_refused_login_is_not_tried_again(disk, server):
    server.fail("403", times=None)
    with pytest.raises(InputError, match="is refused"):
        stage(disk, serve(server, "ships.csv"))
    assert len(server.requests) == 1


def test_a_withdrawn_file_is_served_from_the_store(disk, server):
    origin = serve(server, "ships.csv")
    first = stage(disk, origin)
    server.fail("404")
    again = deliver(disk, origin)
    assert again.staged == first
    assert "no longer at the provider" in str(again)


@pytest.mark.parametrize("fault", ["503", "403", "html"])
def test_only_a_file_that_seldom_changes_outlives_its_server(disk, server, fault):
    lasting = serve(server, "relief.csv", seldom_changes=True)
    first = stage(disk, lasting)
    server.fail(fault, times=None)
    again = deliver(disk, lasting)
    assert again.staged == first
    assert "not to be had from the server now" in str(again)
    for other in (serve(server, "relief.csv"), serve(server, "unheld.csv", seldom_changes=True)):
        with pytest.raises((InputError, ServiceError)):
            stage(disk, other)


def monthly(server, *months, **layout):
    for month in months:
        serve(server, f"sst_2020{month:02d}.csv")
    return Origin("sst", f"{server.url}/sst_%Y%m.csv", layout=Layout(since=2020, **layout))


def test_not_released_yet_is_told_from_a_failure(disk, server):
    origin = monthly(server, 1, 2)
    assert str(deliver(disk, origin)) == "sst: 2 new; 2020-03 to 2020-04 not released yet"
    server.fail("503", times=None, match="202003")
    with pytest.raises(ServiceError, match="status 503"):
        stage(disk, origin)
    server.recover()
    server.downloads()
    assert str(deliver(disk, monthly(server, 3))) == "sst: 1 new, 2 unchanged; 2020-04 not released yet"
    assert server.downloads() == ["sst_202003.csv"]


def test_a_gap_in_a_series_is_refused_unless_it_is_known(disk, server):
    with pytest.raises(ServiceError, match="lacks 2020-02"):
        stage(disk, monthly(server, 1, 3))
    assert len(stage(disk, monthly(server, lacks=["2020-02"])).sha256) == 2
    with pytest.raises(ServiceError, match="lacks 2020-04"):
        stage(disk, monthly(server, 2, until="2020-04"))


def test_settled_months_are_not_asked_for_again(disk, server):
    server.validators = False
    origin = monthly(server, 1, 2, 3, 4, settled_after_months=2)
    stage(disk, origin)
    server.downloads()
    assert len(stage(disk, origin).sha256) == 4
    assert server.downloads() == ["sst_202003.csv", "sst_202004.csv"]


def test_a_local_series_in_place_of_a_providers_is_never_settled(disk, tmp_path):
    source = Source(source="occci_chl", url=f"{tmp_path}/chl_%Y%m.nc", since="2001-01", until="2001-01")
    [origin] = locate([source], "upstream")
    for content in (b"first", b"revised"):
        (tmp_path / "chl_200101.nc").write_bytes(content)
        assert contents(disk, stage(disk, origin)) == {"chl_200101.nc": content}


def test_final_files_replace_preliminary_ones(disk, server):
    layout = Layout(since=2019, members="f.*.csv", otherwise="old/%Y.zip", preliminary="p.%Y%m.csv")
    origin = Origin("sss", f"{server.url}/%Y.zip", layout=layout)
    serve(server, "old/2019.zip", zipped({"f.201912.csv": TABLE, "readme.txt": b""}))
    serve(server, "2020.zip", zipped({"f.202001.csv": TABLE}))
    for month in ("01", "02", "03"):
        serve(server, f"p.2020{month}.csv")
    delivery = deliver(disk, origin)
    assert list(delivery.sha256) == ["f.201912.csv", "f.202001.csv", "p.202002.csv", "p.202003.csv"]
    assert str(delivery) == "sss: 4 new; 2020-02 to 2020-03 preliminary; 2020-04 not released yet"
    serve(server, "2020.zip", zipped({"f.202001.csv": TABLE, "f.202002.csv": TABLE}))
    assert list(stage(disk, origin).sha256)[2:] == ["f.202002.csv", "p.202003.csv"]


@pytest.mark.parametrize(("name", "pack"), [("all.zip", zipped), ("all.tar", tarred)])
def test_members_stay_in_their_folder_and_within_the_limit(disk, server, tmp_path, monkeypatch, name, pack):
    members = {"../../up.csv": TABLE, f"{tmp_path}/root.csv": TABLE, "a\\..\\b.csv": TABLE, "x/._up.csv": b""}
    links = {"link.csv": str(tmp_path / "other")} if pack is tarred else {}
    origin = serve(server, name, pack(members | links), members="*.csv")
    assert contents(disk, stage(disk, origin)) == dict.fromkeys(["b.csv", "root.csv", "up.csv"], TABLE)
    assert not (tmp_path / "root.csv").exists()
    for wrong in ({"a/x.csv": TABLE, "b/x.csv": TABLE}, {"x.txt": TABLE}):
        with pytest.raises(InputError, match="correct `members`"):
            stage(disk, serve(server, name, pack(wrong), members="*.csv"))
    monkeypatch.setattr(integrity, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="more than the limit"):
        stage(disk, serve(server, name, pack({"zeros.csv": bytes(20_000)}), members="*.csv"))


def test_one_line_replaces_a_source_or_its_address(disk, server, tmp_path):
    (tmp_path / "own.zip").write_bytes(zipped({"EN.4.2.2.f.analysis.g10.202001.nc": b"salinity"}))
    moved, own = locate(
        [Source(source="en4", url=str(tmp_path / "own.zip")), Source(url="own.nc")], "upstream"
    )
    assert list(contents(disk, stage(disk, moved)).values()) == [b"salinity"]
    assert "non-commercial" in moved.credit
    assert not own.credit
    monthly(server, 3, 4)
    [series] = locate([Source(url=f"{server.url}/sst_%Y%m.csv", since="2020-03")], None)
    assert len(stage(disk, series).sha256) == 2


def test_a_pattern_on_the_web_is_matched_against_the_folders_page(disk, server):
    monthly(server, 1, 2)
    serve(
        server,
        "index",
        b'<a href="sst_202001.csv">1</a> <a href="sst_202002.csv">2</a> <a href="a.txt">3</a>',
    )
    assert list(stage(disk, Origin("sst", f"{server.url}/sst_*.csv")).sha256) == [
        "sst_202001.csv",
        "sst_202002.csv",
    ]


def test_a_catalog_can_extend_the_upstream_one(server, tmp_path):
    catalog = write_catalog(tmp_path / "own.yaml", {"socat": (f"{server.url}/a.csv", {})}, extends="upstream")
    socat, en4 = locate([Source(source="socat"), Source(source="en4")], catalog, since="2015-01")
    assert socat.url == f"{server.url}/a.csv"
    assert en4.layout.since == "2015-01"


def test_a_mistake_in_a_layout_is_named(tmp_path):
    catalog = write_catalog(tmp_path / "own.yaml", {"sst": ("sst.nc", {"layout": {"sinse": 1982}})})
    with pytest.raises(InputError, match=r"sst: layout.*did you mean 'since'"):
        read_catalog(catalog)


def test_tests_find_every_upstream_source_on_this_machine():
    origins = read_catalog("upstream").values()
    assert all(origin.is_local and "Licence: " in origin.credit for origin in origins)
    assert [is_this_machine(host) for host in ("127.0.0.1", "::1", "192.0.2.1", "example.org")] == [
        1,
        1,
        0,
        0,
    ]


@pytest.mark.slow
def test_sources_go_from_bucket_to_bucket_once(bucket):
    store = Store.at(f"{bucket}/store")
    xr.Dataset({"sst": ("lat", [1.0, 2.0])}).to_zarr(f"{bucket}/provider/sst.zarr", consolidated=False)
    Store.at(bucket).write("provider/ships.csv", TABLE)
    zarr, tables = Origin("sst", f"{bucket}/provider/sst.zarr"), Origin("ships", f"{bucket}/provider/*.csv")
    with stage(store, zarr).files(store) as [folder]:
        assert list(xr.open_zarr(folder, consolidated=False)["sst"].values) == [1, 2]
    assert contents(store, stage(store, tables)) == {"ships.csv": TABLE}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("s3fs.S3FileSystem._get_file", None)
        assert [str(deliver(store, origin)) for origin in (zarr, tables)] == [
            "sst: 1 unchanged",
            "ships: 1 unchanged",
        ]


def test_a_token_is_used_but_never_kept_logged_or_shown(disk, server, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("PROVIDER_TOKEN", "hunter2")
    token, shown = "{env(PROVIDER_TOKEN)}", []
    urls = {
        "ships": f"{server.url}/{token}/{token}.csv?token={token}".replace("://", f"://me:{token}@"),
        "down": f"http://127.0.0.1:{free_port()}/{token}/ships.csv",
    }
    catalog = write_catalog(tmp_path / "catalog.yaml", {name: (url, {}) for name, url in urls.items()})
    ships, down = locate([Source(source=name) for name in urls], catalog)
    for origin, kind in ((ships, InputError), (down, ServiceError)):
        with pytest.raises(kind, match=r"http://127\.0\.0\.1:\d+/\.\.\.") as failure:
            stage(disk, origin)
        shown += [failure.getrepr(style="native"), origin]
    serve(server, "hunter2/hunter2.csv?token=hunter2")
    delivery = deliver(disk, ships)
    assert contents(disk, delivery.staged) == {"file.csv": TABLE}
    kept = [(file, file.read_bytes()) for file in Path(disk.url).rglob("*") if file.is_file()]
    assert kept
    assert "hunter2" not in f"{[*map(str, shown)]} {delivery} {delivery.staged} {kept} {caplog.text}"
