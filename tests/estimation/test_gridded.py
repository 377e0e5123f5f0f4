from functools import partial

import numpy as np
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.estimation import gridded
from oceancarbon.estimation.gridded import GridJob, plan_grid
from oceancarbon.store.location import Store
from support.model_grid import assert_complete, assert_does_not_open, model_output

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata", "ignore:The data type")
ONE_REGION = 5000


def job_in(folder, zarr_format=3, **changes):
    if not (folder / "in.zarr").exists():
        model_output().to_zarr(folder / "in.zarr", zarr_format=zarr_format)
    settings = {"source": str(folder / "in.zarr"), "target": str(folder / "out.zarr"), "region_cells": 1000}
    return GridJob(**settings | {"variables": ["dic", "ph"]} | changes)


def run(job):
    plan = plan_grid(job)
    plan.finish([piece.run(plan.output.work) for piece in plan.pieces])
    return plan


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_regions_add_up_to_the_whole_and_keep_the_input(tmp_path, zarr_format):
    assert len(run(job_in(tmp_path, zarr_format)).pieces) >= 8
    assert_complete(str(tmp_path))


def test_many_outputs_make_regions_smaller(tmp_path, monkeypatch):
    monkeypatch.setattr(gridded, "RESULT_BYTES_PER_PIECE", 10_000)
    run(job_in(tmp_path, region_cells=10_000))
    region = xr.open_zarr(tmp_path / "out.zarr").dic_estimate.encoding["chunks"]
    assert np.prod(region) * 2 * (8 + 8 + 1 + 1) <= 1.5 * 10_000
    assert_complete(str(tmp_path))


def test_only_the_same_request_on_the_same_data_reuses_work(tmp_path):
    job = partial(job_in, tmp_path, region_cells=ONE_REGION)
    key = run(job()).key
    again = plan_grid(job())
    assert again.output.holds(again.key)
    assert plan_grid(job(variables=["dic"])).key != key
    (model_output()[["temperature"]] + 1).to_zarr(tmp_path / "in.zarr", mode="r+")
    assert plan_grid(job()).key != key


def test_a_source_that_changes_during_the_run_is_refused(tmp_path):
    plan = plan_grid(job_in(tmp_path, region_cells=ONE_REGION))
    results = [piece.run(plan.output.work) for piece in plan.pieces]
    model_output()[["wet"]].to_zarr(tmp_path / "in.zarr", mode="r+")
    with pytest.raises(oc.InputError, match="changed during the run"):
        plan.finish(results)
    assert not (tmp_path / "out.zarr").exists()


def test_an_earlier_output_stays_until_the_last_moment_and_none_opens_half_written(tmp_path, monkeypatch):
    run(job_in(tmp_path, variables=["alkalinity"], region_cells=ONE_REGION))
    plan = plan_grid(job_in(tmp_path))
    results = [piece.run(plan.output.work) for piece in plan.pieces]
    assert xr.open_zarr(tmp_path / "out.zarr").alkalinity_estimate.max() > 2200

    def write_all_but_the_root(store, path, content, write=Store.write):
        if path == "out.zarr/zarr.json":
            raise KeyboardInterrupt
        write(store, path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "write", write_all_but_the_root)
        plan.finish(results)
    assert_does_not_open(tmp_path / "out.zarr")

    rerun = plan_grid(job_in(tmp_path))
    rerun.finish([piece.finished(rerun.output.work) for piece in rerun.pieces])
    assert_complete(str(tmp_path))
    assert "alkalinity_estimate" not in xr.open_zarr(tmp_path / "out.zarr")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": "in.zarr"}, "overwrite the input"),
        ({"target": "in.zarr/out.zarr"}, "overwrite the input"),
        ({"target": "out.csv"}, "workers write Zarr"),
        ({"target": "photos.zarr"}, "is no Zarr store"),
        ({"source": "absent.zarr"}, "no such file"),
        ({"source": "photos.zarr/cat.csv"}, "read Zarr only"),
        ({"variables": ["iron"]}, "iron"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos.zarr").mkdir()
    (tmp_path / "photos.zarr/cat.csv").write_text("mine")
    with pytest.raises(oc.InputError, match=message):
        plan_grid(job_in(tmp_path, **change))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.zarr", "photos.zarr"]
