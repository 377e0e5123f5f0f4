"""One year of the product: the work of one piece."""

from dataclasses import dataclass

import numpy as np

from oceancarbon.seawater import gas
from oceancarbon.seawater.flux import flux_from_terms, transfer_velocity
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result
from oceancarbon.store.shards import encode_shard, read_year
from oceancarbon.surface.chemistry import surface_chemistry
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.drivers import Arrays, DriverFields, DriverYear
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.ingest import read_year_of_observations
from oceancarbon.surface.inputs import Inputs
from oceancarbon.surface.model import ModelRecord, predictor
from oceancarbon.surface.rows import GridRows
from oceancarbon.surface.skill import BANDS, band_of
from oceancarbon.surface.uncertainty.totals import flux_error
from oceancarbon.surface.variables import FIELDS, MONTHLY_VARIABLES


@dataclass(frozen=True)
class YearOfMaps:
    """The first `months` of `year`. Those `unchanged` (counted from 0) are copied from the version `previous`."""

    config: SurfaceConfig
    inputs: Inputs
    model: ModelRecord
    year: int
    months: int
    previous: str | None
    unchanged: list[int]

    def __call__(self, store: Store, folder: str) -> Result:
        """Write one shard for each variable, and return what the checks and the report need of each month."""
        fields = DriverFields.load(store, self.inputs, self.model.folder)
        geography = fields.geography
        cells = {
            name: np.empty((self.months, len(geography.area)), dtype) for name, dtype, _ in MONTHLY_VARIABLES
        }
        if self.unchanged:
            for name, values in cells.items():
                stored = read_year(
                    store, f"{self.previous}/data.zarr/{name}", self.year - self.inputs.first_year
                )
                values[self.unchanged] = geography.to_cells(stored[self.unchanged])

        drivers, grid = fields.year(self.year), GridRows(self.config, fields)
        predict = predictor(store, self.model, self.config.model.method)
        for month in sorted(set(range(self.months)) - set(self.unchanged)):
            fco2, uncertainty = predict(grid.of(drivers, self.year, month))
            derived = self._derive(drivers, month, fco2.astype(np.float32)) | {
                "fco2_uncertainty": uncertainty
            }
            derived |= surface_chemistry(self.config.carbonate, geography.lat, geography.lon, derived)
            for name, values in derived.items():
                cells[name][month] = values
        cells["observation_count"] = self._observation_count(store, geography)

        for name, values in cells.items():
            store.write(f"{folder}/{name}", encode_shard(geography.to_maps(values)))
        return self._summarise(cells, geography)

    def _derive(self, drivers: DriverYear, month: int, fco2: np.ndarray) -> Arrays:
        now = {name: values[month] for name, values in drivers.values.items()}
        sst, sss = now["sst"], now["sss"]
        fugacity = gas.fugacity_factor(sst, now["slp"])
        air_pco2 = gas.air_pco2(now["xco2"], now["slp"], sst, sss)
        terms = {
            "transfer_velocity": transfer_velocity(
                sst,
                now["wind_moment2"],
                now.get("wind"),
                law=self.config.flux.law,
                scale=self.model.transfer_scale,
            ),
            "solubility": gas.solubility(sst, sss),
            "fco2": fco2,
            "air_fco2": air_pco2 * fugacity,
            "ice": now["ice"],
        }
        return terms | {
            "co2_flux": flux_from_terms(**terms),
            "pco2": fco2 / fugacity,
            "air_pco2": air_pco2,
            "sst": sst,
            "sss": sss,
            "driver_filled": drivers.filled[month],
            "driver_from_climatology": drivers.from_climatology[month],
            "driver_carried": np.full(len(sst), drivers.carried[month]),
        }

    def _observation_count(self, store: Store, geography: Geography) -> np.ndarray:
        table = read_year_of_observations(store, self.inputs, self.year)
        count = np.zeros((12, len(geography.area)), np.int64)
        count[table["time"].dt.month - 1, table["cell"]] = table["count"]
        return count[: self.months]

    def _summarise(self, cells: Arrays, geography: Geography) -> Result:
        names = self.config.regions.names if self.config.regions else {}
        regions = {"Global": np.full(len(geography.area), True)}
        regions |= {name: band_of(geography.lat) == number for number, name in enumerate(BANDS)}
        regions |= {name: geography.region == code for code, name in names.items()}
        # Holes are counted, and must not also keep the summary from being stored.
        fco2, air_fco2, flux = (np.nan_to_num(cells[name]) for name in ("fco2", "air_fco2", "co2_flux"))
        sizes, errors = np.nan_to_num(flux_error(cells)), self.model.flux_errors(self.config)
        months, area, lat, lon = np.arange(self.months), geography.area, geography.lat, geography.lon
        totals = {
            name: errors.totals(
                flux[:, inside], sizes[:, inside], area[inside], months, lat[inside], lon[inside]
            )
            for name, inside in regions.items()
        }
        return {
            "holes": sum(int(np.count_nonzero(~np.isfinite(cells[name]))) for name in FIELDS),
            "fco2_range": [float(fco2.min()), float(fco2.max())],
            "mean_fco2": np.average(fco2, axis=1, weights=geography.area).tolist(),
            "mean_air_fco2": np.average(air_fco2, axis=1, weights=geography.area).tolist(),
            "flux": {name: total.flux.tolist() for name, total in totals.items()},
            "flux_uncertainty": {
                name: [total.mean(month).uncertainty for month in months] for name, total in totals.items()
            },
            "mean_flux": {name: total.mean()._asdict() for name, total in totals.items()},
        }
