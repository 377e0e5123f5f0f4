import uuid
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from fsspec.implementations.local import LocalFileSystem

import oceancarbon as oc
from oceancarbon.errors import InputError, PublicationError, ServiceError
from oceancarbon.store.checks import Check
from oceancarbon.store.location import Store
from oceancarbon.store.products import Draft
from oceancarbon.store.shards import encode_shard, read_year, shard_path, write_frame


@pytest.fixture(params=["disk", pytest.param("s3", marks=pytest.mark.slow)])
def store(request, tmp_path):
    root = tmp_path if request.param == "disk" else request.getfixturevalue("bucket")
    return Store.at(f"{root}/{uuid.uuid4().hex}")


def draft_of(store, maps):
    draft = Draft.begin(store, "surface")
    for number, first in enumerate(range(0, len(maps), 12)):
        store.write(shard_path(f"{draft.folder}/data.zarr/x", number), encode_shard(maps[first : first + 12]))
    time = pd.date_range("2000-01", periods=len(maps), freq="MS")
    frame = xr.Dataset(coords={"time": time, "lat": range(maps.shape[1]), "lon": range(maps.shape[2])})
    write_frame(store, f"{draft.folder}/data.zarr", frame, [("x", maps.dtype, {})])
    return draft


MAPS = np.random.default_rng(0).random((17, 9, 18), np.float32)


def test_versions_stay_as_they_were_published(store):
    first = draft_of(store, MAPS)
    assert oc.versions(store.url, "surface") == []
    first.publish({}, [], "first")
    draft_of(store, MAPS + 1).publish({}, [], "second")
    assert [entry["summary"] for entry in oc.versions(store.url, "surface")] == ["second", "first"]
    np.testing.assert_array_equal(oc.open_product(store.url, "surface")["x"], MAPS + 1)
    np.testing.assert_array_equal(oc.open_product(store.url, "surface", first.version)["x"], MAPS)


def test_one_of_racing_publishers_wins_and_the_others_are_told(store):
    for round_number in range(1, 4):
        drafts, start = [Draft.begin(store, "surface") for _ in range(6)], Barrier(6)

        def publish(draft, start=start):
            start.wait()
            try:
                return draft.publish({}, [], "raced")
            except PublicationError as error:
                return str(error)

        with ThreadPoolExecutor(6) as pool:
            outcomes = list(pool.map(publish, drafts))
        versions = oc.versions(store.url, "surface")
        assert len(versions) == round_number
        assert outcomes.count(versions[0]["url"]) == 1
        assert (
            sum(f"Another run published surface {versions[0]['version']}" in text for text in outcomes) == 5
        )


def test_a_disk_without_hard_links_is_refused_before_any_work(tmp_path):
    with (
        mock.patch("os.link", side_effect=PermissionError),
        pytest.raises(ServiceError, match="hard links"),
        Store.at(tmp_path).probe(),
    ):
        pass


def test_a_failure_to_read_maps_names_the_store(tmp_path):
    store = Store.at(tmp_path)
    array = f"{draft_of(store, MAPS).folder}/data.zarr/x"
    store.write(shard_path(array, 0), bytes(1000))
    with pytest.raises(ServiceError, match="Cannot use the store"):
        read_year(store, array, 0)


def test_a_failed_check_leaves_the_previous_version(store):
    draft_of(store, MAPS).publish({}, [], "good")
    with pytest.raises(PublicationError, match=r"No holes \(3 missing\)"):
        draft_of(store, MAPS + 1).publish({}, [Check("No holes", False, "3 missing")], "bad")
    np.testing.assert_array_equal(oc.open_product(store.url, "surface")["x"], MAPS)


@pytest.mark.parametrize(
    ("product", "version"), [("interior", None), ("../surface", None), ("surface", "..")]
)
def test_what_was_not_published_does_not_open(tmp_path, product, version):
    draft_of(Store.at(tmp_path), MAPS).publish({}, [], "good")
    with pytest.raises(InputError):
        oc.open_product(tmp_path, product, version)


def test_a_store_that_dies_under_a_probe_does_not_hide_the_first_error(tmp_path):
    gone = mock.patch.object(LocalFileSystem, "rm_file", side_effect=RuntimeError("no connection"))
    with pytest.raises(InputError, match="first"), gone, Store.at(tmp_path).probe():
        raise InputError("first")
