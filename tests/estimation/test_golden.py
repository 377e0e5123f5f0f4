"""The published parameters against ESPER's own output."""

import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.estimation.equations import EQUATIONS, FILE_NAMES, MEASUREMENTS, VARIABLES
from oceancarbon.estimation.parameters import ParameterSet

both_precisions = pytest.mark.parametrize("precision", ["float64", "float32"])


@pytest.fixture(scope="module")
def golden(reference_data):
    return lambda name: pd.read_parquet(reference_data / "golden" / "esper" / f"{name}.parquet")


@pytest.fixture(scope="module")
def points(golden):
    return golden("points")


@pytest.fixture(scope="module")
def esper(reference_data):
    return reference_data / "esper"


def assert_matches(ours, theirs, precision, *, exact=None, ours_suffix="", theirs_suffix=""):
    """Compare every column of `theirs` that has the suffix, gaps included."""
    names = [
        (variable, f"{variable}_eq{equation}{ours_suffix}", f"{name}_{equation}{theirs_suffix}")
        for variable, name in FILE_NAMES.items()
        for equation in EQUATIONS
        if f"{name}_{equation}{theirs_suffix}" in theirs
    ]
    assert len(names) >= 16
    for variable, our_name, their_name in names:
        default = 2e-5 if variable == "ph" else 0.02
        tolerance = (exact or {}).get(variable, 1e-9) if precision == "float64" else default
        np.testing.assert_allclose(ours[our_name], theirs[their_name], 0, tolerance, err_msg=our_name)


@both_precisions
def test_undated_estimates_and_default_uncertainties(points, golden, esper, precision):
    ours = oc.estimate(points, VARIABLES, EQUATIONS, parameters=esper, year=2002, precision=precision)
    assert_matches(ours, golden("matlab_default"), precision)
    assert_matches(ours, golden("matlab_default"), "float64", ours_suffix="_uncertainty", theirs_suffix="_u")


@both_precisions
def test_users_uncertainties(points, golden, esper, precision):
    own = {name: f"u_{name}" for name in MEASUREMENTS}
    options = {"parameters": esper, "year": 2002, "precision": precision, "measurement_uncertainty": own}
    ours = oc.estimate(points, VARIABLES, EQUATIONS, **options)
    theirs = golden("matlab_user_uncertainty")
    assert_matches(ours, theirs, precision, ours_suffix="_uncertainty", theirs_suffix="_u")


@both_precisions
def test_molar_inputs(points, golden, esper, precision):
    ours = oc.estimate(
        points, VARIABLES, EQUATIONS, parameters=esper, year=2002, molar=True, precision=precision
    )
    assert_matches(ours, golden("matlab_molar"), precision)


@both_precisions
@pytest.mark.parametrize(("ph", "suffix"), [("measured", ""), ("calculated", "_phcalc")])
def test_dated_dic_and_ph(points, golden, esper, precision, ph, suffix):
    ours = oc.estimate(points, ["dic", "ph"], EQUATIONS, parameters=esper, ph=ph, precision=precision)
    assert_matches(
        ours, golden("matlab_dated"), precision, exact={"dic": 1e-8, "ph": 1e-7}, theirs_suffix=suffix
    )


def test_each_row_gets_the_value_of_its_best_equation(points, golden, esper):
    ours = oc.estimate(points, "dic", parameters=esper, precision="float64")
    for missing, equation in {
        "temperature": 10,
        "oxygen": 2,
        "nitrate": 3,
        "silicate": 5,
        "phosphate": 1,
    }.items():
        rows = points[missing].isna()
        assert set(ours.dic_equation[rows]) == {equation}
        np.testing.assert_allclose(
            ours.dic_estimate[rows], golden("matlab_dated")[f"DIC_{equation}"][rows], 0, 1e-8
        )


def test_the_smaller_uncertainty_is_that_of_real_matlabs_mixed_output(esper):
    tables = ParameterSet.load(esper).uncertainties
    ours = {name: variable for variable, name in FILE_NAMES.items()}
    for row in pd.read_csv(esper / "TestOutput.csv").itertuples():
        errors = [
            tables[method, ours[row.variable]].interpolate(row.equation, row.depth, row.salinity)[0]
            for method in ("nn", "lir")
        ]
        assert min(errors) == pytest.approx(row.mixed_uncertainty, rel=1e-12)
