"""`oceancarbon estimate`: a file in, and the same file out with estimates beside its own columns."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from oceancarbon.cli.options import WorkersOption
from oceancarbon.cli.pairs import Pairs, parse_pairs, read_options
from oceancarbon.readers.options import DateOrder, DecimalMark, ReadOptions

_Switch = Annotated[bool, Parameter(negative=())]


def estimate(
    source: Annotated[str, Parameter(name="INPUT")],
    target: Annotated[str, Parameter(name="OUTPUT")],
    /,
    *,
    variables: str,
    equations: str | None = None,
    method: Literal["nn", "lir", "mixed"] = "nn",
    parameters: str = "bundled",
    year: float | None = None,
    depth: float | None = None,
    ph: Literal["measured", "calculated"] = "measured",
    molar: _Switch = False,
    uncertainty: bool = True,
    measurement_uncertainty: Pairs = (),
    coefficients: _Switch = False,
    precision: Literal["float32", "float64"] = "float32",
    column: Pairs = (),
    unit: Pairs = (),
    date_order: DateOrder | None = None,
    decimal: DecimalMark | None = None,
    ray: str | None = None,
    workers: WorkersOption = None,
) -> None:
    """Estimate DIC, alkalinity, pH, nutrients or oxygen for the samples in a file.

    Parameters
    ----------
    source
        Delimited text, Parquet, NetCDF or Zarr with lat, lon, depth or pressure, and salinity.
    target
        Where to write the input with the estimates: a .csv, .tsv, .parquet, .nc or .zarr.
    variables
        Any of alkalinity, dic, ph, phosphate, nitrate, silicate and oxygen, like dic,ph.
    equations
        Numbers from 1 to 16, like 7,8. Without it, each row gets the best equation that its data allow.
    method
        Neural networks, locally interpolated regressions, or their mean.
    parameters
        bundled, esper (the published set, downloaded once), or a folder or URL.
    year
        One decimal year for all rows, in place of their dates. 2002 is the reference year.
    depth
        One depth in metres for data that have none, like 0 for the surface.
    ph
        pH as a spectrophotometer measures it, or as calculated from DIC and alkalinity.
    molar
        Oxygen and nutrients are in µmol/L, and the file does not say so.
    uncertainty
        Add the 1σ of each estimate.
    measurement_uncertainty
        A measurement's 1σ in its own unit, as a number or a heading: oxygen=4. Repeat it for others.
    coefficients
        Add the local coefficients of method lir.
    precision
        That of the networks' arithmetic.
    column
        Which column holds a variable: temperature=T2, or oxygen= for none. Repeat it for others.
    unit
        The unit of a variable: oxygen=ml/l or lon=degrees_west. Repeat it for others.
    date_order
        The order of day, month and year in dates like 03/04/2015.
    decimal
        The decimal mark in numbers like 1,250.
    ray
        Spread a Zarr grid over Ray: local, or HOST:PORT of a cluster.
    """
    reading = read_options(column, unit, date_order, decimal)
    uncertainties = parse_pairs(measurement_uncertainty, "measurement-uncertainty")
    options: dict[str, Any] = {
        "equations": None if equations is None else [_number(item, int) for item in _items(equations)],
        "method": method,
        "parameters": parameters,
        "year": year,
        "depth": depth,
        "ph": ph,
        "molar": molar,
        "uncertainty": uncertainty,
        "measurement_uncertainty": {name: _number(value, float) for name, value in uncertainties.items()},
        "coefficients": coefficients,
        "precision": precision,
    }
    if ray is not None or "://" in target:
        from oceancarbon.cli.estimate_on_ray import estimate_on_ray

        estimate_on_ray(source, target, _items(variables), reading, options, ray, workers)
        return
    _estimate_here(source, Path(target).expanduser(), _items(variables), reading, options)


def _estimate_here(
    source: str, target: Path, variables: list[str], reading: ReadOptions, options: dict[str, Any]
) -> None:
    from oceancarbon.estimation.from_file import estimate_raw
    from oceancarbon.estimation.outputs import attributes
    from oceancarbon.readers.files import naming
    from oceancarbon.readers.raw import as_rows, open_raw
    from oceancarbon.readers.writers import check_output, write_beside

    as_table = check_output(target, source) in ("text", "parquet")
    with naming(source):
        raw = open_raw(source, reading)
        raw = as_rows(raw, reading) if as_table else raw
    results = estimate_raw(raw, variables, reading, options, source)
    notes = dict(results.attrs)
    if as_table:
        settings = [f"{key} {value}" for key, value in notes.items() if key != "parameters"]
        notes = {"parameters": " / ".join([notes["parameters"], *settings])}
    # A table may have a `dic_flag` or `dic_uncertainty` of its own, about its measurements.
    taken = [name for name in results if name in raw.headings and name.endswith(("_flag", "_uncertainty"))]
    renamed = {name: name.replace("_", "_estimate_", 1) for name in taken}
    described = {renamed.get(name, name): attributes(name) for name in results}
    results = results.rename(columns=renamed) if raw.is_table else results.rename(renamed)
    write_beside(raw, results, target, described, notes)
    print(f"Wrote {target}")


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _number(text: str, kind: type) -> Any:
    """The number that `text` spells, or else the text, for `estimate` to use or refuse."""
    try:
        return kind(text)
    except ValueError:
        return text
