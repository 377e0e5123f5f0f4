"""From observations to a validated model. Each public function is the work of one piece.

A model is a folder: `drivers` (frozen), `rows/YEAR`, `member/TRIAL`, `error/TRIAL` and `validation`.
The trial `all` withholds nothing.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from oceancarbon.readers.regrid import Grid
from oceancarbon.seawater.flux import transfer_velocity
from oceancarbon.store.formats import read_arrays, read_parquet, write_arrays, write_parquet
from oceancarbon.store.location import CONCURRENT_REQUESTS, Store
from oceancarbon.store.pieces import Result
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.drivers import DriverFields
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.ingest import read_year_of_observations
from oceancarbon.surface.inputs import Inputs
from oceancarbon.surface.method import Rows, Sample, feature_names, month_numbers, take
from oceancarbon.surface.model import write_files
from oceancarbon.surface.rows import GridRows, check_own_drivers
from oceancarbon.surface.skill import skill_tables, trial_tables
from oceancarbon.surface.stations import at_stations
from oceancarbon.surface.uncertainty.calibration import distance_km
from oceancarbon.surface.uncertainty.covariance import ErrorCovariance
from oceancarbon.surface.uncertainty.trials import (
    YEARS,
    calibrate,
    fold_of,
    kind_of,
    run_trial,
    withheld_by_trial,
)

ALL = "all"


@dataclass(frozen=True)
class Training:
    config: SurfaceConfig = field(compare=False)
    inputs: Inputs = field(compare=False)
    model: str
    """The model's folder, whose name is a digest of the other two."""

    @property
    def years(self) -> range:
        return range(self.inputs.first_year, int(self.inputs.training_months()[-1][:4]) + 1)

    def match_year(self, year: int, store: Store, folder: str) -> Result:
        """Give the year's observations their features, and sum its transfer velocity for the scaling."""
        fields = DriverFields.load(store, self.inputs, self.model)
        drivers, grid = fields.year(year), GridRows(self.config, fields)
        table = read_year_of_observations(store, self.inputs, year)
        check_own_drivers(table, drivers)
        months = min(12, len(self.inputs.training_months()) - 12 * (year - self.inputs.first_year))
        rows = pd.concat(grid.observed(drivers, year, month, table) for month in range(months))
        write_parquet(store, f"{folder}/rows.parquet", rows)

        now = {name: values[:months] for name, values in drivers.values.items()}
        velocity = transfer_velocity(
            now["sst"], now["wind_moment2"], now.get("wind"), law=self.config.flux.law
        )
        open_water = (1 - now["ice"]) * fields.geography.area
        return {"velocity_by_area": float((velocity * open_water).sum()), "area": float(open_water.sum())}

    def transfer_scale(self, years: list[Result]) -> float:
        """The factor that gives the law the wanted mean over ice-free ocean, from what `match_year` summed."""
        wanted = self.config.flux.mean_transfer_velocity
        mean = sum(year["velocity_by_area"] for year in years) / sum(year["area"] for year in years)
        return 1.0 if wanted is None else wanted / mean

    def list_trials(self, store: Store, _: str) -> Result:
        """Those that the observations allow."""
        return {"trials": list(_observations(self, store)[1])}

    def sample(self, trial: str, store: Store) -> Sample:
        """All that the fit of `trial` may know."""
        everything, withheld = _observations(self, store)
        lat, lon = everything.rows["lat"], everything.rows["lon"]
        at_station = at_stations(self.config.stations, Grid(self.config.resolution), lat, lon)
        return everything.without(at_station if trial == ALL else at_station | withheld[trial])

    def fit_member(self, trial: str, seed: int, choices: Result, store: Store, folder: str) -> Result:
        """Fit on what `trial` keeps, and predict what it withholds."""
        method, kept = self.config.model.method, self.sample(trial, store)
        files = method.fit(kept, seed, choices)
        if trial != ALL:
            everything, withheld = _observations(self, store)
            errors = run_trial(method.load(files), kept, everything, withheld[trial])
            write_arrays(store, f"{folder}/withheld.npz", errors)
        return write_files(store, folder, files)

    def fit_error(self, trial: str, store: Store, folder: str) -> Result:
        """Learn the size of errors: from every row for the maps, or to score `trial` from the rows that it keeps."""
        everything, withheld = _observations(self, store)
        errors = {name: self._read_withheld(store, "member", name) for name in withheld}
        model = calibrate(everything.rows, errors, withheld.get(trial), self.config.model.seed)
        if trial == ALL:
            geography, kept = Geography.load(store, self.inputs.geography), self.sample(ALL, store).rows
            distance = distance_km(kept, {"lat": geography.lat, "lon": geography.lon})
            last_month = month_numbers(kept).max()
            write_arrays(store, f"{folder}/cells.npz", {"distance": distance, "last_month": last_month})
            return write_files(store, folder, model.to_files())
        scored = errors[trial]
        uncertainty = model.predict(
            take(everything.rows, scored["row"]), scored["distance"], scored["months_ahead"]
        )
        write_arrays(store, f"{folder}/withheld.npz", {"uncertainty": uncertainty})
        return {}

    def validate(self, store: Store, folder: str) -> Result:
        """Write `validation.parquet` from the trials of years, and `trials.parquet` from the harder ones."""
        everything, withheld = _observations(self, store)
        scored = {
            name: self._read_withheld(store, "member", name) | self._read_withheld(store, "error", name)
            for name in withheld
        }
        tables = [self._tabulate(store, everything, name, errors) for name, errors in scored.items()]
        table = pd.concat(tables).sort_index(kind="stable")
        of_years = table["trial"] == YEARS
        validation = table[of_years].drop(columns="trial")
        write_parquet(store, f"{folder}/validation.parquet", validation)
        write_parquet(store, f"{folder}/trials.parquet", table[~of_years])
        covariance = ErrorCovariance.fit(everything.rows, scored.values(), self.config.model.seed)
        return {
            "skill": skill_tables(validation) | {"trials": trial_tables(table)},
            "features": feature_names(everything.rows),
            "error_covariance": asdict(covariance),
        }

    def _read_withheld(self, store: Store, kind: str, trial: str) -> dict[str, np.ndarray]:
        return read_arrays(store, f"{self.model}/{kind}/{trial}/withheld.npz")

    def _tabulate(self, store: Store, everything: Sample, trial: str, errors: Rows) -> pd.DataFrame:
        geography, row = Geography.load(store, self.inputs.geography), errors["row"]
        cells = geography.cell_of(everything.rows["lat"][row], everything.rows["lon"][row])
        months = np.datetime64("0000-01") + month_numbers(everything.rows)[row]
        names = self.config.regions.names if self.config.regions else {}
        table = pd.DataFrame(
            {
                "time": months.astype("datetime64[ns]"),
                "lat": geography.lat[cells],
                "lon": geography.lon[cells],
                "observed": everything.fco2[row],
                "predicted": errors["predicted"],
                "uncertainty": errors["uncertainty"],
                "fold": np.int8(fold_of(trial)),
                "trial": kind_of(trial),
                "distance": errors["distance"],
                "elevation": geography.elevation[cells],
                "region": pd.Series(geography.region[cells]).map(names).astype("str"),
            }
        )
        return table.set_axis(row)


@lru_cache(maxsize=1)
def _observations(training: Training, store: Store) -> tuple[Sample, dict[str, np.ndarray]]:
    """Every observation, and those that each trial withholds. A worker runs many pieces of one model."""
    paths = [f"{training.model}/rows/{year}/rows.parquet" for year in training.years]
    with ThreadPoolExecutor(CONCURRENT_REQUESTS if not store.is_local else 1) as pool:
        table = pd.concat(pool.map(lambda path: read_parquet(store, path), paths), ignore_index=True)
    rows = {name: table[name].to_numpy() for name in table.columns.drop("fco2")}
    grid = GridRows(training.config, DriverFields.load(store, training.inputs, training.model))
    settings = training.config.model
    return (
        Sample(rows, table["fco2"].to_numpy(), grid.climatology(training.years[-1])),
        withheld_by_trial(rows, settings.folds, settings.block_folds, settings.final_years),
    )
