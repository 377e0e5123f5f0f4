"""`oceancarbon fill` and `oceancarbon assess`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from oceancarbon.cli.jobs import run_job
from oceancarbon.cli.options import DEFAULT_STORE, RayOption, StoreOption, WorkersOption
from oceancarbon.cli.pairs import Pairs, read_options
from oceancarbon.readers.options import DateOrder, DecimalMark


def fill(
    source: Annotated[str, Parameter(name="INPUT")],
    target: Annotated[Path, Parameter(name="OUTPUT")],
    /,
    *,
    variable: str,
    method: str = "auto",
    covariates: str | None = None,
    monthly: bool | None = None,
    step: Literal["month", "day"] | None = None,
    plot: Path | None = None,
    seed: int = 0,
    column: Pairs = (),
    unit: Pairs = (),
    date_order: DateOrder | None = None,
    decimal: DecimalMark | None = None,
) -> None:
    """Fill the gaps in one station's time series.

    Parameters
    ----------
    source
        Delimited text, Parquet or NetCDF with dates, or a file of HOT, BATS, CARIACO or a PMEL mooring.
    target
        Where to write the series with its uncertainty: a .csv, .tsv, .parquet, .nc or .zarr.
    variable
        The column to fill, like dic.
    method
        auto, monthly_mean, linear, spline, stineman, moving_average, kalman, mice or regression.
    covariates
        The columns that help, like oxygen,salinity, or none. Without it, temperature, salinity and chl.
    monthly
        First average the mixed layer by month, or by --step. Without it, only a provider's file is averaged.
    step
        Add a row for each month or day that has none. A monthly or daily series gets them anyway.
    plot
        Also draw the series, to a .png, .pdf or .svg.
    seed
        For mice.
    column
        Which column holds a variable: temperature=T2, or chl= for none. Repeat it for others.
    unit
        The unit of a variable: oxygen=ml/l. Repeat it for others.
    date_order
        The order of day, month and year in dates like 03/04/2015.
    decimal
        The decimal mark in numbers like 1,250.
    """
    from oceancarbon.stations.from_file import check_outputs, read_series, write_filled

    reading = read_options(column, unit, date_order, decimal)
    target, plot = target.expanduser(), plot and plot.expanduser()
    check_outputs(source, target, plot)
    named = (
        None
        if covariates is None
        else [name.strip() for name in covariates.split(",") if name.strip().lower() not in ("", "none")]
    )
    table = read_series(source, reading, variable, named, monthly, step)
    filled = write_filled(table, method, step, seed, target, plot)
    complete = filled.any() or step or table.regular_step()
    hint = "" if complete else "; to fill months that have no row, add --step month or --monthly"
    print(f"Wrote {target}: {filled.sum():,} of {len(filled):,} values are filled{hint}")


def assess(
    config: Path,
    /,
    *,
    store: StoreOption = DEFAULT_STORE,
    ray: RayOption = None,
    workers: WorkersOption = None,
) -> None:
    """Assess the methods of gap filling at stations, and publish the filled series.

    Parameters
    ----------
    config
        The job's YAML file; see examples/reference/stations.yaml.
    """
    from oceancarbon.settings import load_config
    from oceancarbon.stations.config import StationsConfig
    from oceancarbon.store.sources import check_present, locate, sources_in

    settings = load_config(config, StationsConfig)
    for origin in locate(sources_in(settings), settings.catalog):
        check_present(origin)
    run_job("assess", settings, store, ray, workers)
