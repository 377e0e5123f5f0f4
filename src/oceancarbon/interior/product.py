"""The files of one version of the product `interior`, put together from the pieces."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from oceancarbon.interior.atlas.files import MONTHS
from oceancarbon.interior.comparisons import Comparer
from oceancarbon.interior.config import NUTRIENTS, TARGETS
from oceancarbon.interior.mapping import MINERALS, Maps
from oceancarbon.interior.references import References
from oceancarbon.interior.validation import TABLES
from oceancarbon.interior.variables import MONTHLY, YEARLY
from oceancarbon.reports.version import Findings
from oceancarbon.store.cf import axis_attributes, global_attributes, month_bounds
from oceancarbon.store.checks import Check
from oceancarbon.store.formats import read_arrays
from oceancarbon.store.location import Store
from oceancarbon.store.shards import write_frame

PAPERS_YEAR = 1995
METHOD_NAMES = {"ensemble": "networks and boosted trees", "broullon": "the network of Broullón et al. (2020)"}


@dataclass(frozen=True)
class Version:
    """`metrics` are those that the stages found."""

    maps: Maps
    references: References
    metrics: dict[str, Any]
    credits: list[str]
    simulated: bool

    @property
    def shown_year(self) -> int:
        """The year of the report's maps and comparisons."""
        return min(self.maps.config.years, key=lambda year: abs(year - PAPERS_YEAR))

    @property
    def years_beyond(self) -> list[int]:
        first, last = self.metrics["rows"]["bottles"]["years"]
        return [year for year in self.maps.config.years if not first <= year <= last]

    def seasons(self) -> str:
        """What varies by month, in words."""
        config, atlas = self.maps.config, self.maps.atlas
        reach = {name: about["monthly_to"] for name, about in sorted(atlas.inputs.items())}
        if not atlas.monthly_levels:
            return "All inputs are annual means, so the twelve months are the same."
        varying = ", ".join(f"{name} to {depth:,.0f} m" for name, depth in reach.items() if depth is not None)
        sentences = [f"These inputs vary by month: {varying}. Deeper levels are annual means."]
        if annual := [name for name, depth in reach.items() if depth is None]:
            sentences.append(f"These are annual means: {', '.join(annual)}.")
        if config.nutrients == "estimated":
            sentences.append(f"These are estimated from the others: {', '.join(NUTRIENTS)}.")
        if (latitude := atlas.seasons_up_to(config)) < 90:
            sentences.append(f"Poleward of {latitude:g}° every month therefore holds the annual mean.")
        elif annual:
            sentences.append("Poleward of 45° the seasonal cycle of pCO2 may therefore be reversed.")
        return " ".join(sentences)

    def coverage(self) -> str:
        if seas := self.maps.atlas.left_out:
            return f"These brackish seas are left out, also from the inventory: {', '.join(seas)}."
        return "Every wet cell of the atlas is mapped."

    def fill(self, store: Store, version: str) -> Findings:
        # Only this piece needs matplotlib, which loads slowly.
        from oceancarbon.interior.report import interior_report

        config, path = self.maps.config, f"{version}/data.zarr"
        self.assemble(store, path)
        tables = [file for name, file in TABLES.items() if name != "surface" or config.surface]
        store.copy({f"{version}/{file}": f"{self.maps.calibration}/{file}" for file in tables})
        product = xr.open_zarr(store.url_of(path), chunks=None, consolidated=True)
        product = product.sel(time=str(self.shown_year), year=self.shown_year)
        comparer = Comparer(store, self.maps, self.references, product)
        compared = {
            "dic": {name: comparer.dic(name) for name in sorted(config.comparisons.dic)},
            "pco2": {name: comparer.pco2(name) for name in sorted(config.comparisons.pco2)},
            "stations": {name: comparer.station(name) for name in sorted(config.stations)},
        }
        metrics = self.metrics | {
            "growth": self.metrics["growth"] | {"equation_2": comparer.growth()},
            "comparisons": {
                kind: {name: own.metrics for name, own in found.items()} for kind, found in compared.items()
            },
        }
        return Findings(interior_report(self, product, compared, metrics, self._checks()), metrics)

    def assemble(self, store: Store, path: str) -> None:
        maps, years = self.maps, self.maps.config.years
        shards: dict[str, str] = {}
        for number, year in enumerate(years):
            summary = maps.summary_piece(year).folder
            for slab in maps.slabs:
                shards |= {
                    f"{path}/{v.name}/c/{number}/{slab}/0/0": f"{summary}/{v.name}/{slab}" for v in YEARLY
                }
                for month in MONTHS:
                    step, folder = 12 * number + month - 1, maps.folder_of(year, month, slab)
                    shards |= {
                        f"{path}/{v.name}/c/{step}/{slab}/0/0": f"{folder}/{v.name}/{slab}" for v in MONTHLY
                    }
        store.copy(shards)
        write_frame(store, path, self._frame(store), [*MONTHLY, *YEARLY])

    def _checks(self) -> list[Check]:
        limits, cells = self.maps.config.checks, self.metrics["cells"]
        detail = (
            f"{cells['holes']:,} of {cells['cells']:,} wet cells and months lack a value; the limit is none"
        )
        checks = [Check("No holes", not cells["holes"], detail)]
        for target in TARGETS:
            found, (low, high) = self.metrics["withheld"][target]["all"], limits.coverage
            detail = f"the withheld MAE is {found['mae']:.2f} µmol/kg; the limit is {limits.max_mae:g}"
            checks.append(Check(f"Skill of {target}", found["mae"] <= limits.max_mae, detail))
            detail = f"1σ covers {found['coverage']:.0%} of withheld errors; the limits are {low:.0%} and {high:.0%}"
            checks.append(Check(f"Uncertainty of {target}", low <= found["coverage"] <= high, detail))
        return checks

    def _frame(self, store: Store) -> xr.Dataset:
        """Coordinates, attributes, and the variables without a depth."""
        config, cells = self.maps.config, self.maps.atlas.grid(store)
        years = np.array(config.years, np.int32)
        months = (12 * (years[:, None] - 1970) + np.arange(12)).ravel().astype("datetime64[M]")
        summaries = [
            read_arrays(store, f"{self.maps.summary_piece(year).folder}/maps.npz") for year in config.years
        ]

        def yearly(name: str, long_name: str, units: str, **more: str) -> dict[str, Any]:
            values = np.array([summary[name] for summary in summaries])
            return {name: (("year", "lat", "lon"), values, {"long_name": long_name, "units": units, **more})}

        variables = yearly("column_inventory", "annual mean DIC from the surface to the floor", "mol m-2")
        for mineral in MINERALS:
            long_name = f"shallowest depth at which the annual mean omega_{mineral} is 1"
            comment = "NaN where the water is saturated down to the floor."
            variables |= yearly(f"{mineral}_horizon", long_name, "m", comment=comment)
        variables |= {
            "inventory": (
                "year",
                [self.metrics["inventory"][str(year)] for year in years],
                {"long_name": "carbon in the DIC of all cells", "units": "Pg"},
            ),
            "beyond_observations": (
                "time",
                np.isin(years, self.years_beyond).repeat(12).astype(np.int64),
                {
                    "long_name": "year lies before the first bottle or after the last",
                    "flag_values": [0, 1],
                    "flag_meanings": "within beyond",
                },
            ),
            "cell_area": (("lat", "lon"), cells.area, {"standard_name": "cell_area", "units": "m2"}),
            "time_bounds": (("time", "bounds"), month_bounds(months)),
        }
        axes = {"time": months.astype("datetime64[s]")} | vars(cells.axes)
        variables |= {
            f"{name}_bounds": ((name, "bounds"), cells.axes.bounds(name)) for name in vars(cells.axes)
        }
        coordinates = {name: (name, values, axis_attributes(name)) for name, values in axes.items()}
        coordinates["year"] = ("year", years, {"long_name": "reference year", "units": "1"})
        attributes = global_attributes(
            title="Monthly climatology of DIC and alkalinity"
            + (" from SIMULATED data" if self.simulated else ""),
            method=f"{METHOD_NAMES[config.method.name]}, fitted to bottles",
            history="Mapped from the atlas that manifest.json lists",
            credits=self.credits,
            simulated=self.simulated,
        ) | {
            "comment": "The water is the same in every year. Only the carbon that it has gained differs.",
            "coverage": self.coverage(),
            "varies_by_month": self.seasons(),
            "carbonic_acid_constants": config.constants,
        }
        return xr.Dataset(variables, coordinates, attributes)
