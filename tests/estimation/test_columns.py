"""The same water, described in other names, units and dates, gives the same estimate."""

import gsw
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.estimation import predictors
from support.made_up_parameters import parameter_set

PARAMETERS = parameter_set()
PLAIN = pd.DataFrame(
    {"lon": [-30.0, 170], "lat": [20.0, -50], "depth": [3000.0, 10], "salinity": [34.9, 34.2]}
)
PLAIN = PLAIN.assign(temperature=[2.7, 9.0], oxygen=[240.0, 280], year=[2020.5, 1996.0])
UNDATED = PLAIN.drop(columns="year")
TIMES = pd.to_datetime(["2020-07-02", "1996-01-01"])
PRESSURE = predictors.pressure_from_depth(PLAIN.depth, PLAIN.lat)
THETA = predictors.potential_temperature(PLAIN.salinity, PLAIN.temperature, PRESSURE)
KG_PER_LITRE = gsw.rho_t_exact(gsw.SR_from_SP(PLAIN.salinity), THETA, 0) / 1000


def estimate(data, **options):
    result = oc.estimate(data, "dic", parameters=PARAMETERS, precision="float64", **options)
    return np.array([result[f"dic_{part}"] for part in ("estimate", "uncertainty", "equation", "flag")])


def grid(**changes):
    """PLAIN as a Dataset, with some variables replaced by (values, attributes)."""
    return xr.Dataset.from_dataframe(PLAIN).assign(
        {name: ("index", np.asarray(values), attrs) for name, (values, attrs) in changes.items()}
    )


SAME = {
    "providers' names": PLAIN.rename(
        columns={"lon": "LONGITUDE", "salinity": "G2salinity", "oxygen": "DOXY"}
    ),
    "pressure": PLAIN.drop(columns="depth").assign(pressure=PRESSURE),
    "pressure where depth is missing": PLAIN.assign(depth=[np.nan, 10], pressure=PRESSURE),
    "potential temperature": PLAIN.drop(columns="temperature").assign(thetao=THETA),
    "another turn of the globe": PLAIN.assign(lon=[-390, 530]),
    "times": UNDATED.assign(time=TIMES),
    "times with a zone": UNDATED.assign(time=TIMES.tz_localize("UTC").tz_convert("Pacific/Auckland")),
    "times as text": UNDATED.assign(time=["2020-07-02T00:00:00Z", "1996-01-01"]),
    "dates in a list": UNDATED.to_dict("list") | {"date": list(TIMES.date)},
    "year, month and day": UNDATED.assign(year=[2020, 1996], month=[7, 1], day=[2, 1]),
    "a decimal year beside its month": PLAIN.assign(month=[7, 1]),
    "a model's calendar": grid(
        time=(xr.date_range("1996", periods=50, freq="6MS", calendar="360_day")[[49, 0]], {})
    ),
    "undecoded times": grid(time=([(TIMES[0] - TIMES[1]).days, 0], {"units": "days since 1996-01-01"})),
    "a clock beside the date": UNDATED.assign(DATE=[20200702, 19960101], TIME=[2015, 1830]),
    "a clock beside the month": UNDATED.assign(year=[2020, 1996], month=[7, 1], day=[2, 1], time="14:30"),
    "times in the index": UNDATED.set_index(TIMES.rename("time")),
    "positions in the index": PLAIN.set_index(["lat", "lon", "depth"]),
    "an index that repeats a column": PLAIN.set_index(-PLAIN.depth),
    "potential by its attributes": grid(temperature=(THETA, {"long_name": "Potential temperature"})),
    "height in centimetres": grid(depth=(-100 * PLAIN.depth, {"units": "centimeters", "positive": "up"})),
    "nullable columns": PLAIN.convert_dtypes().assign(nitrate=pd.array([None, None], "Float64")),
    "a masked array": PLAIN.to_dict("list") | {"nitrate": np.ma.masked_all(2)},
    "a declared fill value": grid(nitrate=([5, 5], {"_FillValue": 5})),
    "kelvin": grid(temperature=(PLAIN.temperature + 273.15, {"units": "K"})),
    "centimetres": grid(depth=(PLAIN.depth * 100, {"units": "cm"})),
    "height": grid(depth=(-PLAIN.depth, {"units": "m", "positive": "up"})),
    "oxygen per volume": grid(oxygen=(PLAIN.oxygen * KG_PER_LITRE / 1000, {"units": "mol m-3"})),
    "a unit in the heading": PLAIN.assign(oxygen=PLAIN.oxygen / 1000).rename(
        columns={"oxygen": "O2 [mmol/kg]"}
    ),
}


@pytest.mark.parametrize("case", SAME)
def test_other_descriptions_give_the_plain_result(case):
    np.testing.assert_allclose(estimate(SAME[case]), estimate(PLAIN), 0, 1e-4)


@pytest.mark.parametrize(
    "dates",
    [
        {"time": np.ma.array([2020.5, 2000], mask=[False, True])},
        {"time": np.ma.array(TIMES.to_numpy(), mask=[False, True])},
        {"year": [2020, 9999], "month": 7, "day": 2},
    ],
)
def test_a_masked_or_filled_date_costs_its_row_only(dates):
    found = estimate(UNDATED.to_dict("list") | dates)[0]
    np.testing.assert_allclose(found, [estimate(PLAIN)[0, 0], np.nan], 0, 1e-4)


def test_an_uncertainty_is_in_the_unit_of_its_measurement():
    declared = grid(
        oxygen=(PLAIN.oxygen * KG_PER_LITRE / 1000, {"units": "mol m-3"}), u=(0.05 * KG_PER_LITRE, {})
    )
    expected = estimate(PLAIN, method="lir", measurement_uncertainty={"oxygen": 50})
    np.testing.assert_allclose(
        estimate(declared, method="lir", measurement_uncertainty={"O2": "u"}), expected, 1e-4
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("cruise.csv", "oc.read_table"),
        (PLAIN.drop(columns="salinity"), "no salinity, only lon, lat"),
        (PLAIN.drop(columns="depth"), "no depth or pressure"),
        (PLAIN.assign(lat=PLAIN.lon, lon=PLAIN.lat), "exchanged"),
        (PLAIN.assign(temperature=PLAIN.temperature + 273.15), "kelvin"),
        (PLAIN.assign(depth=-PLAIN.depth), "positive down"),
        (PLAIN.drop(columns="depth").assign(pressure=-PRESSURE), "positive down"),
        (PLAIN.assign(oxygen=["240", "high"]), "oxygen must hold numbers"),
        (PLAIN.rename(columns={"oxygen": "O2"}).assign(o2=1), "both 'O2' and 'o2'"),
        (pd.concat([PLAIN, PLAIN.oxygen], axis=1), "several columns"),
        (UNDATED.assign(time=["03/04/2020", "05/06/1996"]), "order of day"),
        (grid(oxygen=([80, 90], {"units": "%"})), "cannot be converted"),
        (grid(oxygen=([5, 6], {"units": "ml/l"})).drop_vars("temperature"), "add temperature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_ambiguous_data_are_refused(data, message):
    with pytest.raises(oc.InputError, match=message):
        estimate(data)


def test_molar_contradicts_a_unit_per_kilogram():
    with pytest.raises(oc.InputError, match="leave molar out"):
        estimate(grid(oxygen=(PLAIN.oxygen, {"units": "umol/kg"})), molar=True)
