import json
import os
import shutil
import threading
import time
from itertools import count
from pathlib import Path
from unittest import mock

import pytest

import oceancarbon as oc
from oceancarbon.cli import products as commands
from oceancarbon.errors import InputError, PublicationError, ServiceError
from oceancarbon.store import leases, pruning
from oceancarbon.store.holdings import Holding, keep
from oceancarbon.store.leases import Lease, job_lease
from oceancarbon.store.ledger import ROOTS, unit_of
from oceancarbon.store.location import Store
from oceancarbon.store.products import rollback
from oceancarbon.store.pruning import prune
from support.versions import killed_after


def files(store):
    return {path for root in ROOTS for path in store.sizes(root)}


def work(store):
    return {path for path in files(store) if unit_of(path)}


def levels(store, product="surface"):
    entries = oc.versions(store.url, product, withdrawn=True)
    return [
        float(oc.open_product(store.url, product, entry["version"])["x"].values.mean()) for entry in entries
    ]


def age_leases(store):
    for lease in Path(store.url, "leases").iterdir():
        os.utime(lease, (0, time.time() - leases.LAPSE_SECONDS - 1))


def test_it_shows_and_then_deletes_just_what_the_kept_versions_do_not_need(anywhere, make, capsys):
    store = anywhere
    make(store, level=1)
    first = work(store)
    make(store, level=2)
    second = work(store) - first
    with pytest.raises(PublicationError):
        make(store, level=-1)
    before = files(store)

    commands.prune(store=store.url, keep=1)
    shown = capsys.readouterr().out
    assert files(store) == before
    assert f"products/surface/{oc.versions(store.url, 'surface')[1]['version']}: " in shown
    assert "(not published)" in shown

    commands.prune(store=store.url, keep=1, yes=True)
    assert capsys.readouterr().out.splitlines()[:-1] == shown.splitlines()[:-1]
    # The piece that wrote the version is of no further use.
    assert work(store) == {path for path in second if not path.startswith("pieces/version/")}
    assert f"Would delete {len(before - files(store))} files" in shown
    assert levels(store) == [2]
    assert {unit_of(note.removeprefix("ledger/")) for note in store.sizes("ledger")} == set(
        map(unit_of, work(store))
    )
    assert store.names("leases") == []


def test_users_files_stay_wherever_they_are(anywhere, make):
    store = anywhere
    make(store, level=1)
    units = set(map(unit_of, work(store)))
    [version] = (unit for unit in units if unit.startswith("products"))
    theirs = {f"{unit}/{name}" for unit in units for name in ("notes [1]*.txt", "mine/report.html")}
    theirs |= {
        f"{version}/data.zarr/x/c/9/0/0",
        f"{version} copy/report.html",
        f"pieces/map/{'0' * 24}/done.json",
    }
    theirs |= {"inputs/cruise.csv", "products/README", "products/surface/plots/a.png", "leases/flat.pdf"}
    for path in theirs:
        store._put(path, b"mine")  # Without a note, as any other program writes.
    make(store, level=2)
    prune(store, None, keep=1, delete=True)
    assert {store.read(path) for path in theirs} == {b"mine"}
    assert {path for path in work(store) if unit_of(path) in units} <= theirs


def test_versions_whose_index_is_lost_stay(disk, make):
    version = Path(make(disk, level=1).url)
    before = sorted(version.rglob("*"))
    disk.remove("products/surface/index")
    prune(disk, None, keep=1, delete=True)
    assert sorted(version.rglob("*")) == before


def test_links_are_not_followed(disk, make, tmp_path):
    old = Path(make(disk, level=1).url)
    make(disk, level=2)
    archived = Path(shutil.move(old / "data.zarr", tmp_path / "archive"))
    (old / "data.zarr").symlink_to(archived)
    before = sorted(archived.rglob("*"))
    prune(disk, None, keep=1, delete=True)
    assert [file.name for file in old.iterdir()] == ["data.zarr"]
    assert sorted(archived.rglob("*")) == before


def test_other_products_and_the_way_forward_stay(disk, make):
    for level in (1, 2, 3):
        make(disk, level=level)
        make(disk, level=level + 3, product="osse")
    rollback(disk, "surface")
    prune(disk, "surface", keep=1, delete=True)
    assert (levels(disk), levels(disk, "osse")) == ([3, 2], [6, 5, 4])
    make(disk, level=7)
    prune(disk, None, keep=2, delete=True)
    assert (levels(disk), levels(disk, "osse")) == ([7, 2], [6, 5])


def test_what_cannot_be_made_again_from_the_store_stays(disk, make, tmp_path):
    """The newest download, though no version has used it yet, and parameters that another product names."""
    named = make(disk, level=1, product="parameters").url
    for level in (2, 3):
        make(disk, level=level, product="parameters")
    make(disk, level=4, note=named)
    (download := tmp_path / "sst.nc").write_text("next month")
    Holding(keep(disk, [download]), {}).write(disk, "key")
    prune(disk, None, keep=1, delete=True)
    assert levels(disk, "parameters") == [3, 1]
    assert Holding.read(disk, "key")


def test_a_running_job_keeps_all_that_it_may_use(anywhere, make):
    store = anywhere
    for level in (1, 2):
        make(store, level=level)
    make(store, level=3, product="osse")
    old = make(store, level=4, product="osse").url

    def prune_meanwhile():
        before = files(store)
        assert [holder.product for holder in prune(store, None, keep=1, delete=True).running] == ["surface"]
        [gone] = {unit_of(path) for path in before - files(store)}
        assert gone.startswith("products/osse/") and not old.endswith(gone)

    assert make(store, level=1, meanwhile=prune_meanwhile).published
    assert levels(store) == [1, 2, 1]


def test_a_job_waits_for_a_prune_that_began_first(disk, monkeypatch):
    monkeypatch.setattr(leases, "POLL_SECONDS", 0.01)
    began = threading.Event()

    def run():
        with job_lease(disk, "surface"):
            began.set()

    job = threading.Thread(target=run)
    with mock.patch("warnings.warn"), Lease(disk, "prune") as lease:
        job.start()
        while not lease.others():
            time.sleep(0.01)
        assert not began.wait(0.2)
    job.join()
    assert began.is_set()


def test_a_lease_is_renewed_and_that_of_a_killed_prune_lapses(disk, monkeypatch):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0.01)
    disk.write(f"leases/prune.{'0' * 32}", b"")
    age_leases(disk)
    with job_lease(disk):
        age_leases(disk)
        while not (alive := [holder.kind for holder in leases.holders(disk, time.time()) if holder.alive]):
            time.sleep(0.01)
    assert alive == ["job"]


def test_a_job_that_slept_past_its_lease_cannot_publish_what_was_pruned(disk, make):
    make(disk, level=1)
    write_json = Store.write_json

    def sleep_before_the_manifest(store, path, content):
        if path.endswith("manifest.json"):
            age_leases(disk)
            prune(disk, None, keep=3, delete=True)
        write_json(store, path, content)

    with (
        mock.patch.object(Store, "write_json", sleep_before_the_manifest),
        pytest.raises(PublicationError, match="pruned"),
    ):
        make(disk, level=2)
    assert levels(disk) == [1]


def test_a_prune_that_slept_past_its_lease_deletes_nothing(disk, make):
    make(disk, level=1)
    make(disk, level=2)
    before, later = work(disk), time.time() + leases.LAPSE_SECONDS
    with (
        mock.patch.object(leases, "time", wraps=time) as clock,
        mock.patch.object(
            pruning, "refresh_catalog", lambda _: clock.time.configure_mock(return_value=later)
        ),
        pytest.raises(ServiceError, match="lost its lease"),
    ):
        prune(disk, None, keep=1, delete=True)
    assert work(disk) == before


def test_a_rollback_that_comes_first_stops_the_prune(disk, make):
    make(disk, level=1)
    make(disk, level=2)
    carry_out = pruning._carry_out

    def overtaken(*arguments):
        with mock.patch("oceancarbon.store.products.job_lease"):
            rollback(disk, "surface")
        carry_out(*arguments)

    with (
        mock.patch.object(pruning, "_carry_out", overtaken),
        pytest.raises(PublicationError, match="changed"),
    ):
        prune(disk, None, keep=1, delete=True)
    assert levels(disk) == [2, 1]


def test_a_prune_cut_short_leaves_nothing_that_looks_whole_and_is_not(disk, make, tmp_path):
    make(disk, level=1)
    make(disk, level=2)
    remains = set()
    for changes in count(2, 5):
        store = Store.at(shutil.copytree(disk.url, tmp_path / str(changes)))
        with killed_after(changes) as refused:
            prune(store, None, keep=1, delete=True)
        age_leases(store)
        assert levels(store) in ([2, 1], [2])
        for marker in work(store):
            if marker.endswith("/done.json") or (marker.startswith("inputs") and marker.endswith(".json")):
                unit = unit_of(marker)
                assert store.sizes(unit) == disk.sizes(unit)
        prune(store, None, keep=1, delete=True)
        remains.add(frozenset(work(store)))
        if not refused:
            break
    assert changes > 20 and len(remains) == 1


def test_a_job_killed_anywhere_shows_no_part_of_a_version_and_leaves_nothing_for_good(disk, make):
    make(disk, level=1)
    prune(disk, None, keep=1, delete=True)
    before = work(disk)
    for changes in count(1):
        with killed_after(changes) as refused:
            make(disk, level=2)
        if len(oc.versions(disk.url, "surface")) == 2:
            break
        age_leases(disk)
        prune(disk, None, keep=1, delete=True)
        assert work(disk) == before
    assert changes > 15
    assert refused[0] == "products/catalog.yaml"
    assert levels(disk) == [2, 1]


def test_a_store_from_before_the_ledger_updates_and_loses_only_its_old_versions(disk, make):
    old = Path(make(disk, level=1).url)
    shutil.rmtree(disk.url_of("ledger"))
    index = Path(disk.url, "products/surface/index/00000001.json")
    [entry] = json.loads(index.read_text())["versions"]
    del entry["number"]
    index.write_text(json.dumps({"format_version": 1, "product": "surface", "versions": [entry]}))
    (old / "data.zarr/mine").mkdir()
    (old / "data.zarr/mine/zarr.json").write_text("{}")
    shared = {path for path in work(disk) if not path.startswith("products")}

    make(disk, level=2)
    assert rollback(disk, "surface")[1]["version"] == old.name
    rollback(disk, "surface", oc.versions(disk.url, "surface", withdrawn=True)[0]["version"])
    prune(disk, None, keep=1, delete=True)
    assert [file.name for file in old.rglob("*")] == ["data.zarr", "mine", "zarr.json"]
    assert shared <= work(disk)
    assert levels(disk) == [2]


@pytest.mark.parametrize(
    ("folder", "product", "keep"), [("a store", None, 0), ("a store", "surfce", 1), ("typo", None, 1)]
)
def test_mistakes_are_refused_before_anything_is_written(disk, make, tmp_path, folder, product, keep):
    make(disk, level=1)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError):
        prune(Store.at(tmp_path / folder), product, keep, delete=True)
    assert sorted(tmp_path.rglob("*")) == before
