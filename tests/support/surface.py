"""A small surface job, and checks that any version of the product must pass."""

import json

import yaml
from compliance_checker.runner import CheckSuite, ComplianceChecker

from oceancarbon.simulation.sources import write_sources

RESOLUTION = 5


def write_small_job(folder):
    folder.mkdir(exist_ok=True)
    config = write_sources(folder, RESOLUTION)
    edit_config(
        config, model={"method": {"name": "trees", "boosting": {"trees": 80, "leaves": 31}}, "block_folds": 2}
    )
    return config


def edit_config(path, **settings):
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | settings))


def assert_same_values(first, second):
    assert set(first.variables) == set(second.variables)
    for name in first.variables:
        assert first[name].values.tobytes() == second[name].values.tobytes(), name


def cf_complaints(product, folder):
    """Every error, warning and suggestion of the IOOS checker, which reads only NetCDF."""
    product.isel(time=slice(-2, None), missing_dims="ignore").to_netcdf(folder / "product.nc")
    CheckSuite.load_all_available_checkers()
    _, crashed = ComplianceChecker.run_checker(
        str(folder / "product.nc"),
        ["cf:1.11"],
        0,
        "strict",
        output_filename=str(folder / "cf.json"),
        output_format="json",
    )
    assert not crashed
    results = json.loads((folder / "cf.json").read_text())["cf:1.11"]["all_priorities"]
    assert len(results) > 10
    return [result["msgs"] for result in results if result["value"][0] < result["value"][1]]
