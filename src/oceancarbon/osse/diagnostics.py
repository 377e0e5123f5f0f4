"""The parts of the report that show where and when a reconstruction errs."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.osse.comparison import estimate, ranked_score
from oceancarbon.osse.ensemble import Ensemble
from oceancarbon.osse.figures import panels
from oceancarbon.osse.timescales import LEAST_YEARS
from oceancarbon.osse.truth.cells import Cells
from oceancarbon.reports.figures import Line, series
from oceancarbon.reports.page import Figure, Section, Table

_MOST_LINES, _MOST_MAPS = 5, 12


def diagnostic_sections(ensemble: Ensemble, product: xr.Dataset, ranked: list[str]) -> list[Section]:
    view = _View(product, ensemble.experiment.truth.layout().cells, ranked)
    config = ensemble.experiment.config
    sweeps = [
        view.sweep(path, [name for name, _ in config.swept(path)], values)
        for path, values in config.sweep.items()
        if len(values) > 1  # A single one makes no curve, and stands in the ranking.
    ]
    sections: dict[str, Sequence[str | Table | Figure]] = {
        "Sweeps": sweeps,
        "Where": [view.bias_maps(), view.by_zone()],
        "When": [view.seasonal_error()],
        "Meridional gradient": view.gradient(),
        "Variability": view.variability(),
        "Flux": [view.flux()] if "flux_bias" in product else [],
    }
    return [Section(heading, blocks) for heading, blocks in sections.items() if blocks]


@dataclass(frozen=True)
class _View:
    product: xr.Dataset
    cells: Cells
    ranked: list[str]

    def _shown(self, most: int) -> list[str]:
        """The baseline, then the best of the others."""
        baseline = self.product.attrs["baseline"]
        return [baseline, *(name for name in self.ranked if name != baseline)][:most]

    def _mean(self, name: str) -> xr.DataArray:
        return self.product[name].isel(member=self.product["compared"].to_numpy() == 1).mean("member")

    def _on_cells(self, field: xr.DataArray) -> np.ndarray:
        return np.asarray(field.to_numpy()[self.cells.ocean])

    def _table(self, columns: dict[str, xr.DataArray], caption: str, decimals: int = 2) -> Table:
        table = pd.DataFrame({title: values.to_series() for title, values in columns.items()})
        return Table(table.loc[self.ranked].rename_axis("Scenario"), caption, decimals)

    def sweep(self, path: str, names: list[str], values: list[object]) -> Figure | Table:
        rmse = ranked_score(self.product, "rmse")
        table = pd.DataFrame([estimate(rmse[name]) for name in names]).drop(columns="p")
        caption = f"RMSE against {path}, with its interval."
        if not all(isinstance(value, int | float) for value in values):
            table.columns = ["RMSE (µatm)", "From", "To"]
            return Table(table.set_axis(list(map(str, values))).rename_axis(path), caption)
        table = table.set_axis(values).sort_index()
        line = Line(path, table.index, table["mean"], (table["low"], table["high"]))
        return series([line], caption, label="RMSE", units="uatm", x_label=path)

    def bias_maps(self) -> Figure:
        shown = self._shown(_MOST_MAPS)
        maps, sampled = (
            {name: self._on_cells(self.product[variable].sel(scenario=name)) for name in shown}
            for variable in ("mean_bias_map", "sampling_map")
        )
        # As many dots as one member has samples, or many members' tracks would hide the map.
        marked = {
            name: np.diff(np.floor(count.cumsum() + 1e-3), prepend=0) > 0 for name, count in sampled.items()
        }
        caption = "Mean error over time and members. Dots show where samples were taken, in proportion to their number."
        return panels(self.cells, maps, caption, label="Bias", units="uatm", colours="balance", marked=marked)

    def by_zone(self) -> Table:
        columns = {
            f"{title}, {zone}": self._mean(f"{name}_by_zone").sel(zone=zone)
            for name, title in (("rmse", "RMSE"), ("bias", "Bias"))
            for zone in self.product["zone"].to_numpy()
        }
        return self._table(columns, "By zone, in µatm.")

    def _by_month(self, name: str) -> list[Line]:
        mean = self._mean(name)
        return [Line(each, mean["month"], mean.sel(scenario=each)) for each in self._shown(_MOST_LINES)]

    def seasonal_error(self) -> Figure:
        caption = "The seasonal cycle of the error, for the baseline and the best scenarios."
        return series(
            self._by_month("monthly_bias"), caption, label="Bias", units="uatm", x_label="Month", zero=True
        )

    def gradient(self) -> list[Figure]:
        product = self.product
        lines = [*self._by_month("gradient"), Line("truth", product["month"], self._mean("true_gradient"))]
        caption = "The slope of pCO2 against latitude, positive where it rises northward."
        figures = [series(lines, caption, label="Gradient", units="uatm per degree", x_label="Month")]
        for month in sorted({1, 7} & set(product["month"].to_numpy().tolist())):
            zonal = product[["zonal_mean", "true_zonal_mean"]].sel(month=month)
            lines = [
                Line(name, zonal["band"], zonal["zonal_mean"].sel(scenario=name))
                for name in self._shown(_MOST_LINES)
            ]
            lines.append(Line("truth", zonal["band"], zonal["true_zonal_mean"]))
            caption = f"The zonal mean in {calendar.month_name[month]}."
            figures.append(series(lines, caption, label="pCO2", units="uatm", x_label="Latitude (°N)"))
        return figures

    def variability(self) -> list[str | Table | Figure]:
        product, blocks = self.product, list[str | Table | Figure]()
        if "reproducibility" in product:
            columns = {
                f"{scale.capitalize()} {measure}": self._mean(f"{scale}_{measure}")
                for scale in LEAST_YEARS
                for measure in ("amplitude", "phase")
                if f"{scale}_{measure}" in product
            }
            caption = (
                "Amplitude is the reconstruction's standard deviation over the truth's, and phase their correlation; "
                "both should be 1. Reproducibility is a cell's correlation with its own mean seasonal cycle; the "
                f"truth's is {float(self._mean('true_reproducibility')):.2f}."
            )
            blocks.append(self._table(columns | {"Reproducibility": self._mean("reproducibility")}, caption))
            maps = {"truth": self._on_cells(product["true_reproducibility_map"])} | {
                self.ranked[0]: self._on_cells(product["reproducibility_map"].sel(scenario=self.ranked[0]))
            }
            caption = (
                "Seasonal-cycle reproducibility. The paper calls it low below 0.65, and high above 0.85."
            )
            blocks.append(
                panels(self.cells, maps, caption, label="Reproducibility", units="1", colours="tempo")
            )
        if "missed_variance" in product:
            zones = pd.DataFrame(
                {
                    "RMS (µatm)": np.sqrt(self._mean("missed_variance_by_zone").to_series()),
                    "Share of the variance (%)": 100 * self._mean("missed_share_by_zone").to_series(),
                }
            )
            caption = "What 10-day sampling misses: the truth's departure from its 10-day running mean."
            missed = {"truth": np.sqrt(self._on_cells(product["missed_variance_map"]))}
            blocks.append(Table(zones.rename_axis("Zone"), caption))
            blocks.append(panels(self.cells, missed, caption, label="RMS", units="uatm", colours="amp"))
        return blocks

    def flux(self) -> Table:
        uptake = 1000 * self.product["uptake_error"].isel(member=self.product["compared"].to_numpy() == 1)
        columns = {
            "Bias (mol m⁻² yr⁻¹)": self._mean("flux_bias"),
            "Uptake error (TgC/yr)": uptake.mean("member"),
            "Its RMS over members (TgC/yr)": (uptake**2).mean("member") ** 0.5,
        }
        return self._table(columns, "The error in the flux into the ocean, with the truth's wind and ice.", 3)
