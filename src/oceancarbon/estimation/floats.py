"""Calibrates a float's pH and nitrate against estimates at depth, and derives its surface pCO2."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.estimation import drift
from oceancarbon.estimation.estimate import OUR_OXYGEN, estimate
from oceancarbon.estimation.predictors import pressure_from_depth
from oceancarbon.readers.options import Reading, ReadOptions
from oceancarbon.readers.raw import from_frame
from oceancarbon.readers.tables import read_table, standard_table
from oceancarbon.readers.units import PLAUSIBLE
from oceancarbon.seawater.carbonate import carbonate
from oceancarbon.seawater.gas import KELVIN

SENSORS = ("ph", "nitrate")
REFERENCE_HALF_WIDTH = 50.0  # dbar
SURFACE_PRESSURE = 20.0  # dbar

# Neither sensor is a predictor: an estimate must not drift with what it calibrates.
_PREDICTORS = ["time", "lat", "lon", "pressure", "temperature", "salinity", "oxygen"]
_FLOAT_IDS = ("cruise", "platform_number", "PLATFORM_NUMBER")
_SOCCOM_CONSTANTS: dict[str, Any] = {"boron": "lee2010", "fluoride": "perez_fraga1987"}
_YEAR = pd.Timedelta(days=365.25)


@dataclass(frozen=True)
class FloatCalibration:
    """The tables that docs/floats.md describes. `samples` and `surface` keep the input's index."""

    drift: pd.DataFrame
    reference: pd.DataFrame
    samples: pd.DataFrame
    surface: pd.DataFrame
    parameters: str


def calibrate_float(
    data: pd.DataFrame | str | os.PathLike[str],
    *,
    reference_pressure: float = 1500.0,
    breaks: Sequence[Any] | None = None,
    method: str = "nn",
    parameters: Any = "bundled",
    **reading: Unpack[Reading],
) -> FloatCalibration:
    """Fit the offset and drift of one float's pH and nitrate, remove them, and derive surface pCO2.

    Parameters
    ----------
    data
        A file that `read_table` reads, or its table. `ph_raw` and `nitrate_raw` are calibrated where they
        exist, and otherwise `ph` and `nitrate`. Oxygen must be calibrated already.
    reference_pressure
        Where, in dbar, the sensors are compared with estimates: deep enough to have no seasons.
    breaks
        Dates at which a new offset and drift begin; `[]` fits one line. By default they are found.
    method, parameters
        As for `estimate`.
    columns, units, date_order, decimal
        As for `read_table`.
    """
    if isinstance(data, pd.DataFrame):
        table, water = data, _water(data, ReadOptions(**reading))
    else:
        table = read_table(os.fspath(data), **reading)
        water = _water(table, ReadOptions())
    options = {"method": method, "parameters": parameters, "units": OUR_OXYGEN}
    references = _references(water, reference_pressure, options)

    fits, samples = [], pd.DataFrame(index=water.index)
    origin = water.time.min()
    years = _years(water.time, origin)
    for sensor, reference in references.items():
        lines = _fit(sensor, reference, origin, breaks)
        fits += [_describe(sensor, line, origin) for line in lines]
        error, fit_uncertainty = drift.evaluate(lines, years)
        # What threw a profile off at depth may have done so all the way up.
        spike = reference[~reference.used].set_index("profile").eval("error - fitted")
        unexplained = water.profile.map(spike).astype(float).fillna(0)
        # The estimate errs alike in every profile, so its share does not average away.
        uncertainty = np.sqrt(
            reference.estimate_uncertainty.median() ** 2 + fit_uncertainty**2 + unexplained**2
        )
        if sensor == "ph":
            # The electrode drifts in volts, and its Nernst slope is proportional to absolute temperature.
            error = error * (reference.temperature.mean() + KELVIN) / (water.temperature + KELVIN)
        calibrated = water[sensor] - error
        samples[f"{sensor}_calibrated"] = calibrated
        samples[f"{sensor}_calibrated_uncertainty"] = uncertainty.where(calibrated.notna())

    surface = _surface(water.join(samples), references.get("ph"), options)
    return FloatCalibration(
        drift=pd.DataFrame(fits),
        reference=pd.concat(references, names=["sensor"]).reset_index(0).reset_index(drop=True),
        samples=samples.set_axis(table.index),
        surface=surface.set_axis(table.index[surface.index]),
        parameters=next(iter(references.values())).attrs["parameters"],
    )


def _water(table: pd.DataFrame, reading: ReadOptions) -> pd.DataFrame:
    """The predictors, the profile, and the readings to calibrate."""
    for name in _FLOAT_IDS:
        if name in table and len(floats := table[name].dropna().unique()) > 1:
            raise InputError(f"the table holds {len(floats)} floats in {name!r}; calibrate one at a time")
    # A provider's other columns stay out, since `read_table` has applied its flags and adjustments already.
    ours = [*_PREDICTORS, "depth", "profile", *SENSORS, *(f"{sensor}_raw" for sensor in SENSORS)]
    kept = table.filter(list(dict.fromkeys([*ours, *reading.columns.values()]))).reset_index(drop=True)
    table = standard_table(from_frame(kept, reading), reading)
    if "pressure" not in table and {"depth", "lat"} <= set(table):
        table = table.assign(pressure=pressure_from_depth(table.depth.to_numpy(), table.lat.to_numpy()))
    if missing := [name for name in _PREDICTORS if name not in table and name != "oxygen"]:
        raise InputError(f"calibrating a float takes {', '.join(missing)}, which the table lacks")
    water = table.reindex(columns=_PREDICTORS)
    water["profile"] = table.get("profile", water.groupby("time").ngroup() + 1)
    for sensor in SENSORS:
        for name in (sensor, f"{sensor}_raw"):
            if name in table and table[name].notna().any():
                water[sensor] = table[name]
    if not set(SENSORS) & set(water):
        raise InputError("the table has neither in-situ ph nor nitrate, so there is nothing to calibrate")
    for name in set(water) & set(PLAUSIBLE):
        values = water[name].astype(float)
        water[name] = values.where(values.between(*PLAUSIBLE[name]))
    return water


def _references(water: pd.DataFrame, pressure: float, options: dict[str, Any]) -> dict[str, pd.DataFrame]:
    """For each sensor that can be calibrated, its reading and the estimate in each profile."""
    references, problems = {}, []
    for sensor in (name for name in SENSORS if name in water):
        usable = water.dropna(subset=[sensor, *_PREDICTORS[:-1]])
        deep = usable[(usable.pressure - pressure).abs() <= REFERENCE_HALF_WIDTH]
        # One equation serves all profiles, or the change to another would pass for a jump of the sensor.
        has_oxygen = deep.oxygen.notna()
        deep = deep[has_oxygen] if has_oxygen.mean() >= 0.5 else deep.assign(oxygen=np.nan)
        if (count := deep.profile.nunique()) < drift.FEWEST_POINTS:
            problems.append(
                f"{sensor} is good within {REFERENCE_HALF_WIDTH:g} dbar of {pressure:g} dbar in {count} profiles, "
                f"and a fit takes {drift.FEWEST_POINTS}; its profiles typically end at "
                f"{usable.groupby('profile').pressure.max().median():.0f} dbar, so check the reference pressure"
            )
            continue
        estimates = estimate(deep[_PREDICTORS], [sensor], **options)
        columns = {"reading": deep[sensor], "estimate": estimates[f"{sensor}_estimate"].astype(float)}
        columns["estimate_uncertainty"] = estimates[f"{sensor}_uncertainty"].astype(float)
        profiles = deep[["profile", "time", "pressure", "temperature", "salinity"]].assign(**columns)
        reference = profiles.groupby("profile").mean().sort_values("time")
        reference["flag"] = estimates[f"{sensor}_flag"].groupby(deep.profile).agg(np.bitwise_or.reduce)
        references[sensor] = reference.assign(error=reference.reading - reference.estimate).reset_index()
        references[sensor].attrs["parameters"] = estimates.attrs["parameters"]
    if not references:
        raise InputError(". ".join(problems))
    for problem in problems:
        warnings.warn(f"left uncalibrated: {problem}", stacklevel=3)
    return references


def _years(times: Any, origin: pd.Timestamp) -> np.ndarray:
    return np.array((times - origin) / _YEAR, float)


def _fit(
    sensor: str, reference: pd.DataFrame, origin: pd.Timestamp, breaks: Sequence[Any] | None
) -> list[drift.Line]:
    """The lines through the sensor's error. Adds `used` and `fitted` to `reference`."""
    all_years, errors = _years(reference.time, origin), reference.error.to_numpy()
    sigma = drift.tolerance(errors, reference.estimate_uncertainty.median())
    used = ~drift.spikes(errors, sigma)
    years, errors = all_years[used], errors[used]
    if breaks is None:
        starts = drift.find_breaks(years, errors, sigma) if len(years) >= drift.FEWEST_POINTS else []
    else:
        starts = list(np.searchsorted(years, _years(_dates(breaks), origin)))
    pieces = list(zip(np.split(years, starts), np.split(errors, starts), strict=True))
    if (fewest := min(len(piece[0]) for piece in pieces)) < drift.FEWEST_POINTS:
        raise InputError(
            f"a stretch of {sensor} has {fewest} usable profiles, and a fit takes {drift.FEWEST_POINTS}; keep "
            f"breaks apart and within {reference.time.min():%Y-%m-%d} to {reference.time.max():%Y-%m-%d}"
        )
    lines = [drift.Line.fit(*piece) for piece in pieces]
    reference["used"], reference["fitted"] = used, drift.evaluate(lines, all_years)[0]
    return lines


def _dates(breaks: Sequence[Any]) -> pd.DatetimeIndex:
    try:
        dates = pd.to_datetime([str(date) for date in breaks], format="ISO8601", utc=True)
    except (TypeError, ValueError):
        raise InputError(f"breaks is {breaks!r}; give a list of dates like 2015-03-31") from None
    return dates.tz_convert(None).sort_values()


def _describe(sensor: str, line: drift.Line, origin: pd.Timestamp) -> dict[str, Any]:
    offset_uncertainty, drift_uncertainty = np.sqrt(line.covariance.diagonal())
    return {
        "sensor": sensor,
        "start": (origin + line.start * _YEAR).round("s"),
        "end": (origin + line.end * _YEAR).round("s"),
        "profiles": line.points,
        "offset": line.offset,
        "offset_uncertainty": offset_uncertainty,
        "drift": line.drift,
        "drift_uncertainty": drift_uncertainty,
        "scatter": line.scatter,
    }


def _surface(water: pd.DataFrame, reference: pd.DataFrame | None, options: dict[str, Any]) -> pd.DataFrame:
    """pCO2 at each profile's shallowest pH, from that pH and an estimate of alkalinity."""
    water = water.reindex(columns=["profile", *_PREDICTORS, "ph_calibrated", "ph_calibrated_uncertainty"])
    usable = water[water.pressure <= SURFACE_PRESSURE].dropna(subset=["ph_calibrated", *_PREDICTORS[:-1]])
    top = usable.loc[usable.groupby("profile").pressure.idxmin()].sort_values("time")
    surface = top[["profile", *_PREDICTORS[:-1], "ph_calibrated", "ph_calibrated_uncertainty"]]
    added = [
        "alkalinity_estimate",
        "alkalinity_uncertainty",
        "pco2",
        "pco2_uncertainty",
        "fco2",
        "fco2_uncertainty",
    ]
    if reference is None or top.empty:
        return surface.reindex(columns=[*surface, *added])
    estimates = estimate(top[_PREDICTORS], ["alkalinity"], **options)
    # Nutrients move pCO2 by under 1 µatm, and only the networks are sure to cover them.
    networks: dict[str, Any] = options | {"method": "nn"}
    nutrients = estimate(top[_PREDICTORS], ["phosphate", "silicate"], **networks)
    gas = carbonate(
        ph=top.ph_calibrated + _ph_bias(reference),
        alkalinity=estimates.alkalinity_estimate,
        temperature=top.temperature,
        salinity=top.salinity,
        pressure=top.pressure,
        phosphate=nutrients.phosphate_estimate.clip(lower=0),
        silicate=nutrients.silicate_estimate.clip(lower=0),
        uncertainties={"ph": top.ph_calibrated_uncertainty, "alkalinity": estimates.alkalinity_uncertainty},
        outputs=["pco2", "fco2"],
        **_SOCCOM_CONSTANTS,
    )
    return surface.join(estimates.join(gas)[added])


def _ph_bias(reference: pd.DataFrame) -> float:
    """What makes a pH that was tied to measured pH at depth consistent with measured pCO2.

    Williams et al. (2017), equation 3, a function of the reference water's pH at 25 °C and 0 dbar.
    """
    # A change of 50 µmol/kg in this alkalinity moves the result by less than 1e-5.
    water = {"alkalinity": 2350.0, "salinity": reference.salinity} | _SOCCOM_CONSTANTS
    dic = carbonate(
        ph=reference.estimate, temperature=reference.temperature, pressure=reference.pressure, **water
    ).dic
    return float(0.26709 - 0.034529 * carbonate(dic=dic, temperature=25, **water).ph.mean())
