"""`oceancarbon float`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from oceancarbon.cli.pairs import Pairs, read_options
from oceancarbon.readers.options import DateOrder, DecimalMark

_DESCRIPTIONS = {
    "ph_calibrated": ("1", "pH on the total scale, in situ, less the sensor's offset and drift"),
    "nitrate_calibrated": ("umol kg-1", "nitrate, less the sensor's offset and drift"),
    "surface_pco2": ("uatm", "pCO2 from calibrated pH and estimated alkalinity"),
    "surface_fco2": ("uatm", "fCO2 from calibrated pH and estimated alkalinity"),
}


def calibrate(
    source: Annotated[Path, Parameter(name="input")],
    target: Annotated[Path, Parameter(name="output")],
    /,
    *,
    reference_pressure: float = 1500.0,
    breaks: str = "auto",
    surface_only: Annotated[bool, Parameter(negative="")] = False,
    method: Literal["nn", "lir", "mixed"] = "nn",
    parameters: str = "bundled",
    column: Pairs = (),
    unit: Pairs = (),
    date_order: DateOrder | None = None,
    decimal: DecimalMark | None = None,
) -> None:
    """Calibrate a float's pH and nitrate, and derive its surface pCO2.

    Parameters
    ----------
    source
        One float: FloatViz text, Argo profiles, or a table.
    target
        Gets the input's rows and the new columns: .csv, .tsv, .parquet, .nc or .zarr.
    reference_pressure
        Where to compare the sensors with estimates, in dbar.
    breaks
        Where a new offset and drift begin: auto, none, or dates like 2015-03-31,2016-01-15.
    surface_only
        Write only the row of each profile that has a surface pCO2.
    method
        How to estimate: networks, regressions or their mean.
    parameters
        bundled, esper, or the folder of a parameter set.
    column, unit, date_order, decimal
        What the file leaves open, as for the command estimate.
    """
    from dataclasses import replace

    from oceancarbon.estimation.floats import calibrate_float
    from oceancarbon.estimation.outputs import Flag
    from oceancarbon.readers.files import naming
    from oceancarbon.readers.raw import as_rows, open_raw
    from oceancarbon.readers.tables import standard_table
    from oceancarbon.readers.writers import check_output, write_beside

    reading = read_options(column, unit, date_order, decimal)
    check_output(target, source)
    dates = {"auto": None, "none": []}.get(breaks, [date.strip() for date in breaks.split(",")])
    with naming(source):
        raw = as_rows(open_raw(source, reading), reading)
        table = standard_table(raw, reading)
        result = calibrate_float(
            table, reference_pressure=reference_pressure, breaks=dates, method=method, parameters=parameters
        )
    new = result.samples.join(result.surface.filter(like="co2").add_prefix("surface_"))
    if surface_only:
        raw, new = replace(raw, data=raw.data.loc[result.surface.index]), new.loc[result.surface.index]
    attributes = {}
    for name, (units, text) in _DESCRIPTIONS.items():
        attributes[name] = {"units": units, "long_name": text}
        attributes[f"{name}_uncertainty"] = {"units": units, "long_name": f"standard uncertainty of {name}"}
    write_beside(raw, new, target, attributes, {"parameters": result.parameters})

    print("Sensor minus estimate; drift is per year.")
    fits = result.drift.assign(start=result.drift.start.dt.date, end=result.drift.end.dt.date)
    print(fits.to_string(index=False, float_format="{:.4f}".format))
    cautions = {
        Flag.OUTSIDE_TRAINED_RANGE: "the reference water lies outside the parameters' trained range",
        Flag.DATE_PAST_VALIDITY: "the date is past the parameters' last valid year, so pH is less certain",
    }
    for flag, caution in cautions.items():
        if flagged := result.reference.profile[result.reference.flag & int(flag) > 0].nunique():
            print(f"In {flagged} profiles {caution}.")
    print(f"Wrote {target}, with surface pCO2 for {len(result.surface)} profiles.")
