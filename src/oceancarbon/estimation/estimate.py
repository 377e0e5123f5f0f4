"""`oc.estimate`: seawater properties from position, salinity and whatever else was measured."""

import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from oceancarbon.errors import InputError
from oceancarbon.estimation.columns import Columns
from oceancarbon.estimation.equations import MEASUREMENTS, measurements_of
from oceancarbon.estimation.evaluation import evaluate
from oceancarbon.estimation.fields import REFERENCE_YEAR
from oceancarbon.estimation.loading import load_parameters
from oceancarbon.estimation.outputs import attributes, output_types
from oceancarbon.estimation.parameters import ParameterSet
from oceancarbon.estimation.request import Request, equation_numbers, variable_names
from oceancarbon.estimation.samples import YEARS
from oceancarbon.readers.names import canonical_name
from oceancarbon.readers.options import DateOrder, ReadOptions
from oceancarbon.seawater.containers import apply_pointwise

OUR_OXYGEN = {"oxygen": "umol/kg"}
"""`units` for rows that were taken from a table whose unit is settled, and may all be nearly anoxic."""


class Estimates(dict[str, Any]):
    """The results for a mapping of arrays. Like a DataFrame or Dataset, it has `attrs`."""

    attrs: dict[str, str]


def estimate(
    data: Any,
    variables: str | Iterable[str],
    equations: int | Iterable[int] | None = None,
    method: str = "nn",
    parameters: str | Path | ParameterSet = "bundled",
    *,
    year: float | None = None,
    ph: str = "measured",
    molar: bool = False,
    uncertainty: bool = True,
    measurement_uncertainty: Mapping[str, Any] | None = None,
    coefficients: bool = False,
    precision: str = "float32",
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
) -> Any:
    """Estimate seawater properties by the method of ESPER (Carter et al. 2021).

    Parameters
    ----------
    data
        A DataFrame, a Dataset (a lazy one stays lazy) or a mapping of arrays, with `lon`, `lat`, `depth`
        (m) or `pressure` (dbar), and practical `salinity`. It may add `temperature` (°C in situ) and
        `oxygen`, `nitrate`, `phosphate` and `silicate` (µmol/kg). DIC and pH need `time` or a decimal
        `year`. Providers' usual names will do, and declared units are converted.
    variables
        Any of alkalinity, dic, ph, phosphate, nitrate, silicate and oxygen.
    equations
        Numbers from 1 to 16. By default each row gets the equation with the most predictors that it has.
    method
        "nn" for networks, "lir" for locally interpolated regressions, or "mixed" for their mean.
    parameters
        "bundled", "esper" (the published set, downloaded once), or a folder or URL of parameters.
    year
        One decimal year for all rows, in place of their dates. 2002 is the unadjusted reference.
    ph
        "measured" for pH as a spectrophotometer gives it, or "calculated" as from DIC and alkalinity.
    molar
        Oxygen and nutrients are in µmol/L, and are treated as ESPER treats them.
    uncertainty
        Whether to return uncertainties.
    measurement_uncertainty
        The 1σ of any measurements, each a number, an array or the name of a column.
    coefficients
        Whether to return the local coefficients of method "lir".
    precision
        That of the networks' arithmetic: "float32" or the slower "float64".
    columns, units, date_order
        What the data leave open, as for `read_table`. Oxygen that stays below 16 needs its unit, since it
        may be in ml/l: `units={"oxygen": "umol/kg"}`.

    Returns
    -------
    The same kind of object as `data`, on its index or coordinates, holding only the results:
    `dic_estimate`, `dic_uncertainty` (1σ), `dic_equation` and `dic_flag`, or with `equations`, `dic_eq7`,
    `dic_eq7_uncertainty` and `dic_eq7_flag`. Concentrations are in µmol/kg, and pH is on the total scale,
    in situ. `attrs["parameters"]` names the parameters.
    """
    if year is not None and not (isinstance(year, Real) and YEARS[0] <= year <= YEARS[1]):
        raise InputError(f"year is {year!r}; give one decimal year, such as 2021.5, or put dates in the data")
    given = Columns(data, molar, ReadOptions(columns or {}, units or {}, date_order))
    request = Request(
        variables=variable_names(variables),
        equations=equation_numbers(equations),
        parameters=load_parameters(parameters),
        method=method,
        dated=year != REFERENCE_YEAR,
        ph=ph,
        molar=molar,
        uncertainty=uncertainty,
        coefficients=coefficients,
        precision=precision,
    )
    inputs = given.read(request.measurements)
    if any(map(request.is_dated, request.variables)):
        inputs["year"] = given.years() if year is None else year
    inputs |= given.uncertainties(_by_measurement(measurement_uncertainty or {}), request.measurements)
    _warn_of_absent_measurements(request, set(inputs))

    types = output_types(request)
    results = apply_pointwise(
        partial(evaluate, request, per_litre=given.per_litre), inputs, dict.fromkeys(types, "")
    )
    provenance = _provenance(request, year)
    if hasattr(results, "data_vars"):
        for name, kind in types.items():
            results[name] = results[name].astype(kind, copy=False)
            results[name].attrs = attributes(name) | {"parameters": provenance["parameters"]}
    if not hasattr(data, "data_vars") and not hasattr(data, "columns"):
        results = Estimates({name: results[name] for name in types})
    results.attrs = provenance
    return results


def _by_measurement(uncertainties: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(uncertainties, Mapping):
        raise InputError("measurement_uncertainty must map measurements to their 1σ, as in {'oxygen': 4.0}")
    for name, value in uncertainties.items():
        if canonical_name(str(name)) not in MEASUREMENTS:
            raise InputError(f"{name!r} is no predictor; uncertainties apply to {', '.join(MEASUREMENTS)}")
        if isinstance(value, Real) and float(value) < 0:
            raise InputError(f"the uncertainty of {name} is {value}; give a standard deviation, 0 or more")
    return {str(canonical_name(name)): value for name, value in uncertainties.items()}


def _warn_of_absent_measurements(request: Request, found: set[str]) -> None:
    needed = {
        name
        for variable in request.variables
        for equation in request.equations or ()
        for name in measurements_of(variable, equation, molar=request.molar)
    }
    if absent := needed - found - ({"temperature"} if "theta" in found else set()):
        names = " or ".join(sorted(absent))
        warnings.warn(f"the data have no {names}, so equations that need it give NaN", stacklevel=3)


def _provenance(request: Request, year: float | None) -> dict[str, str]:
    provenance = {"parameters": request.parameters.label, "method": request.method}
    if "ph" in request.variables:
        provenance["ph"] = request.ph
    if year is not None:
        provenance["year"] = f"{year:g}"
    return provenance
