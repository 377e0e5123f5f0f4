"""The product beside other climatologies and beside stations, after the year adjustment of equation 2."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.interior.atlas.files import MONTHS
from oceancarbon.interior.atlas.grid import Cells, Cube
from oceancarbon.interior.atlas.reconcile import Water, litre_mass
from oceancarbon.interior.config import INPUTS, TARGETS
from oceancarbon.interior.mapping import Maps, column_carbon, inventory
from oceancarbon.interior.models.bottles import decimal_years
from oceancarbon.interior.models.model import Model, solve
from oceancarbon.interior.references import References, gained_between
from oceancarbon.learning.scores import scores
from oceancarbon.seawater.carbonate import carbonate
from oceancarbon.stations.monthly import SURFACE_LAYER_M
from oceancarbon.store.location import Store
from oceancarbon.surface.stations import series_scores

COMPARED_LATITUDE = 60
_FLAT_UATM = 0.01


@dataclass(frozen=True)
class Comparison:
    """`table` holds the pairs, for figures, and `metrics` their scores. A bias is ours less theirs."""

    table: pd.DataFrame
    metrics: dict[str, Any]


@dataclass(frozen=True)
class Comparer:
    """`product` holds the twelve months of one year."""

    store: Store
    maps: Maps
    references: References
    product: xr.Dataset

    @cached_property
    def cells(self) -> Cells:
        return self.maps.atlas.grid(self.store)

    @cached_property
    def _water(self) -> Water:
        return self.cells.positions() | self.maps.atlas.annual(self.store)

    @cached_property
    def _cant(self) -> np.ndarray:
        return self.references.anthropogenic(self.store)

    @property
    def _year(self) -> int:
        return int(self.product["year"])

    def growth(self) -> float:
        """The PgC that equation 2 adds between the years of `comparisons.growth`."""
        gained = gained_between(self._cant, *self.maps.config.comparisons.growth)
        return inventory(self.cells, column_carbon(self.cells, gained, self._water))

    def dic(self, name: str) -> Comparison:
        """At the other climatology's own points, in µmol/kg of the product's year."""
        theirs, per_litre = self.references.mapped_dic(self.store, name)
        points = Cells(theirs.axes, np.isfinite(theirs.values))
        ours, cant, mass = (
            cube.at(**points.positions())
            for cube in (
                Cube(self.cells.axes, self.product["dic_annual_mean"].to_numpy()),
                self.cells.cube(self._cant),
                self.cells.cube(litre_mass(self._water)),
            )
        )
        adjusted = theirs.values[points.wet] / (mass if per_litre else 1)
        adjusted += gained_between(cant, self.maps.config.comparisons.dic[name].year, self._year)
        table = pd.DataFrame(points.positions() | {"theirs": adjusted, "ours": ours})
        within = table[table["lat"].abs() <= COMPARED_LATITUDE].dropna()
        if table.dropna().empty:
            raise InputError(
                f"The climatology {name} shares no cell with the atlas; leave it out of `comparisons`."
            )
        sets = {"all": table.dropna(), "within_60": within}
        metrics: dict[str, Any] = {key: _differences(own) for key, own in sets.items() if len(own)}
        metrics["by_depth"] = {f"{depth:g}": _differences(own) for depth, own in within.groupby("depth")}
        return Comparison(table, metrics)

    def pco2(self, name: str) -> Comparison:
        """By place. The product's DIC is moved to the other's year, and its pCO2 changed accordingly."""
        table = self.references.table(self.store, "pco2", name).rename(columns={"pco2": "theirs"})
        top: dict[str, Any] = {key: self._top(key) for key in ("pco2", "temperature", "salinity", *TARGETS)}
        ours, dic = top.pop("pco2"), top.pop("dic")
        year = self.maps.config.comparisons.pco2[name].year
        gained = gained_between(self.cells.spread(self._cant)[:2], self._year, year)
        before, after = (carbonate(**top, dic=own, outputs="pco2")["pco2"] for own in (dic, dic + gained))
        table["ours"] = self._at_surface(ours * after / before, table)
        if (table := table.dropna()).empty:
            raise InputError(
                f"The climatology {name} shares no cell with the atlas; leave it out of `comparisons`."
            )

        grouped = table.groupby(["lat", "lon"])[["ours", "theirs"]]
        anomaly = table[["ours", "theirs"]] - grouped.transform("mean")
        moments = (anomaly**2).assign(both=anomaly.prod(axis=1)).groupby([table["lat"], table["lon"]]).mean()
        varies = moments[["ours", "theirs"]].min(axis=1) > _FLAT_UATM**2
        places = grouped.mean().assign(
            correlation=(moments["both"] / np.sqrt(moments["ours"] * moments["theirs"])).where(varies)
        )
        metrics: dict[str, Any] = {
            "monthly": _differences(table),
            "annual": _differences(places),
            "seasons": {},
        }
        places = places.reset_index()
        lat = places["lat"].abs()
        for zone, rows in {"within 45°": lat < 45, "poleward of 45°": lat > 45}.items():
            if len(own := places["correlation"][rows].dropna()):
                found = {"n": len(own), "median": float(own.median()), "positive": float((own > 0).mean())}
                metrics["seasons"][zone] = found
        return Comparison(places, metrics)

    def station(self, name: str) -> Comparison:
        """Monthly means near the surface, estimated from the station's own inputs where it has them."""
        samples = self.references.table(self.store, "station", name).dropna(
            subset=["dic", "temperature", "salinity"]
        )
        samples = samples[samples["depth"] <= SURFACE_LAYER_M].reset_index(drop=True)
        if samples.empty:
            return Comparison(samples, {})
        samples = samples.reindex(columns=["time", "lat", "lon", "depth", *INPUTS, *TARGETS])
        own = [name for name in INPUTS if samples[name].notna().mean() > 0.5]
        water = samples.fillna(self.maps.atlas.sample(self.store, samples.assign(depth=0.0)))
        model, constants = Model.load(self.store, **self.maps.fits), self.maps.config.constants
        features = model.groundwork.describe(water.assign(year=decimal_years(water)))
        measured = {target: water[target].to_numpy(float) for target in TARGETS}
        estimates = {target: model.estimate(features, target) for target in TARGETS}
        cant = self.cells.cube(self._cant).at(*(features[axis] for axis in ("depth", "lat", "lon")))
        table = pd.DataFrame(
            {
                "dic": measured["dic"],
                "dic_estimate": estimates["dic"],
                "pco2": solve(features, constants, ["pco2"], **measured)["pco2"],
                "pco2_estimate": solve(features, constants, ["pco2"], **estimates)["pco2"],
                "dic_adjusted": measured["dic"] + gained_between(cant, features["year"], self._year + 0.5),
                "dic_product": self._at_surface(self._top("dic"), water.assign(month=water["time"].dt.month)),
            }
        )
        table = table.groupby(water["time"].to_numpy().astype("datetime64[M]")).mean().rename_axis("time")
        return Comparison(table, {"measured_inputs": own} | _station_scores(table))

    def _top(self, name: str) -> np.ndarray:
        """The two upper levels of each month, which is the least that a `Cube` has."""
        return self.product[name].isel(depth=slice(2)).to_numpy()

    def _at_surface(self, months: np.ndarray, table: pd.DataFrame) -> np.ndarray:
        axes, found = self.cells.upper(2).axes, np.empty(len(table))
        for month, values in zip(MONTHS, months, strict=True):
            rows = (table["month"] == month).to_numpy()
            lat, lon = table[["lat", "lon"]].to_numpy(float)[rows].T
            found[rows] = Cube(axes, values).at(np.full(len(lat), axes.depth[0]), lat, lon)
        return found


def seasonal_cycle(monthly: pd.DataFrame) -> pd.DataFrame:
    """The mean of each calendar month."""
    return monthly.groupby(pd.DatetimeIndex(monthly.index).month).mean()


def _differences(table: pd.DataFrame) -> dict[str, float]:
    difference = table["ours"] - table["theirs"]
    return scores(table["theirs"], table["ours"]) | {"median_absolute": float(difference.abs().median())}


def _station_scores(table: pd.DataFrame) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name in ("dic", "pco2"):
        if len(both := table[[name, f"{name}_estimate"]].dropna().reset_index()):
            found[name] = series_scores(both, trends=("measured_trend", "estimated_trend"))
    if len(cycle := seasonal_cycle(table[["dic_adjusted", "dic_product"]].dropna())):
        found["cycle"] = scores(cycle["dic_adjusted"], cycle["dic_product"]) | {
            "measured_amplitude": float(np.ptp(cycle["dic_adjusted"])),
            "product_amplitude": float(np.ptp(cycle["dic_product"])),
        }
    return found
