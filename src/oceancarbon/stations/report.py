"""The report of `oceancarbon assess`: which method suits each station, and the evidence."""

import calendar
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.reports.canvas import axis_label
from oceancarbon.reports.figures import Line, series
from oceancarbon.reports.page import Figure, Report, Section, Table
from oceancarbon.stations.assessment import AIMS, LEAVE_ONE_OUT, mean_sizes
from oceancarbon.stations.config import StationsConfig
from oceancarbon.stations.effects import EFFECTS
from oceancarbon.stations.figures import filled_series
from oceancarbon.stations.results import StationResults, variance_table
from oceancarbon.store.checks import Check

Blocks = list[str | Table | Figure]
_NAMES = {"dic": "DIC", "ph": "pH", "pco2": "pCO2", "fco2": "fCO2"}
_CASES = {
    "known": "the station's own temperature, salinity and chlorophyll are known in the gaps",
    "gridded": "a gap takes the station's own covariates too, and gridded ones stand in",
    "none": "there are no covariates",
}
_SCORES = {
    "r2": "R²",
    "rmse": "RMSE",
    "rrmse": "RRMSE (%)",
    "mae": "MAE",
    "bias": "Bias",
    "pe": "Largest PE (%)",
    "mape": "MAPE (%)",
}
_MAX_FACTS = 8


def stations_report(
    config: StationsConfig,
    results: dict[str, StationResults],
    pooled: pd.DataFrame,
    checks: Sequence[Check],
    origin: dict[str, Any],
) -> Report:
    label = _NAMES.get(config.variable, config.variable)
    errors = {
        name: station.over_schemes().loc[(config.case, "auto"), "rmse"] for name, station in results.items()
    }
    writer = _Writer(config, label, decimals=max(0, 2 - int(np.floor(np.log10(min(errors.values()) or 1)))))
    sections = [Section("Which method suits which station", writer.overview(results))]
    sections += [Section(name, writer.station(station)) for name, station in results.items()]
    if len(results) > 1:
        sections.append(Section("All stations together", [_variance(pooled, "with the stations as blocks")]))
    return Report(
        title=f"Gap filling of {label} at stations",
        checks=checks,
        simulated=origin["simulated"],
        summary=f"Eight methods of Vance et al. (2022) and our own, auto, fitted anew for every synthetic gap. "
        f"Unless a table says otherwise, {_CASES[config.case]}. Errors are in {writer.unit}.",
        facts={
            f"RMSE of auto at {name}": f"{error:.{writer.decimals}f} {writer.unit}"
            for name, error in list(errors.items())[:_MAX_FACTS]
        },
        sections=sections,
        credits=origin["credits"],
    )


class _Writer:
    def __init__(self, config: StationsConfig, label: str, decimals: int) -> None:
        self.config, self.label, self.decimals = config, label, decimals
        self.unit = axis_label("", config.unit).strip(" ()") or f"units of {label}"

    def table(self, frame: pd.DataFrame, caption: str) -> Table:
        return Table(frame.rename_axis(index=lambda name: name.capitalize()), caption, max(2, self.decimals))

    def overview(self, results: dict[str, StationResults]) -> Blocks:
        advice = {
            name: {f"For {aim}": _advice(station.summary["best"][aim]) for aim in AIMS}
            for name, station in results.items()
        }
        rows = []
        for name, station in results.items():
            for case, scores in station.over_schemes().groupby("covariates", sort=False):
                rmse = scores["rmse"].droplevel(0)
                others = rmse.drop("auto")
                rows.append(
                    (name, case, rmse["auto"], scores["coverage"].max(), others.idxmin(), others.min())
                )
        columns = [
            "station",
            "covariates",
            "RMSE of auto",
            "Within its 95 % interval (%)",
            "Best other method",
            "Its RMSE",
        ]
        return [
            self.table(
                pd.DataFrame(advice).T.rename_axis("station"),
                "The method with the least error, averaged over the gap schemes; the runner-up is in brackets.",
            ),
            self.table(
                pd.DataFrame(rows, columns=columns).set_index(columns[:2]),
                "Mean RMSE over the gap schemes. "
                + " ".join(f"{case.capitalize()}: {_CASES[case]}." for case in self.config.cases),
            ),
        ]

    def station(self, station: StationResults) -> Blocks:
        table, summary, case = station.table, station.summary, self.config.case
        drawn = table[["time", "uncertainty"]].assign(value=table["auto"], filled=table["value"].isna())
        scores = station.part("scores").loc[lambda rows: rows["covariates"] == case].set_index("method")
        single = scores["fold"] == LEAVE_ONE_OUT
        by_scheme = scores[~single].pivot_table("rmse", "method", "fold", sort=False)
        by_case = station.over_schemes()["rmse"].unstack(0, sort=False).rename(columns=str.capitalize)
        span = f"{table['time'].iloc[0]:%Y-%m} to {table['time'].iloc[-1]:%Y-%m}"
        return [
            filled_series(
                drawn,
                self.label,
                self.config.unit,
                f"{summary['observed_months']} of the {summary['months']} months of {span} are observed; "
                "auto fills the rest.",
            ),
            self.table(by_scheme, "RMSE by the months withheld."),
            self.table(by_case, "Its mean over those schemes, by the covariates in the gaps."),
            self.table(_paper_scores(scores[single]), "Each month withheld in turn."),
            *self.covariates(station),
            *self.bootstrap(station),
            *self.effects(station),
            _variance(variance_table([station], case), "at this station"),
            self.budget(summary["budget"]),
        ]

    def covariates(self, station: StationResults) -> Blocks:
        blocks: Blocks = []
        if station.summary["omission"]:
            scores = _paper_scores(station.part("omission").set_index("omitted"))
            blocks.append(
                self.table(scores, "The regression without each predictor: leave-one-out, covariates known.")
            )
        if station.summary["gridded_errors"]:
            errors = (
                station.part("gridded_errors")
                .set_index("covariate")
                .rename(columns=_SCORES | {"n": "Months"})
            )
            blocks.append(
                self.table(errors, "Gridded covariates against the station's own, each in its own unit.")
            )
        return blocks

    def bootstrap(self, station: StationResults) -> Blocks:
        settings = self.config.bootstrap
        if not station.bootstrap:
            return [
                f"There is no bootstrap: it needs replicates, and years with {settings.min_months} observed "
                "months (bootstrap.min_months)."
            ]
        low, median, high = (station.bootstrap_quantile(share) for share in (0.05, 0.5, 0.95))
        best = median.mean().nsmallest(4).index
        lines = [Line(name, median.index, median[name], (low[name], high[name])) for name in best]
        return [
            f"The bootstrap uses the years with at least {settings.min_months} observed months: "
            f"{', '.join(map(str, station.years))}. In each, {settings.replicates:,} replicates withhold observed "
            "months at random. The other years stay as they are.",
            series(
                lines,
                "The four best methods: median of the replicates, and 5th to 95th percentile.",
                label="RMSE",
                units=self.config.unit,
                x_label="Months withheld a year",
            ),
            self.table(median.T.rename_axis("method"), "Median RMSE by months withheld a year."),
        ]

    def effects(self, station: StationResults) -> Blocks:
        seen, digits, changes = station.summary["observed"], self.decimals, station.part("effects")
        what = self.label + (
            " at the station's mean salinity" if station.summary["salinity_normalised"] else ""
        )
        sizes = mean_sizes(changes).rename(
            columns={name: label.capitalize() for name, (label, _) in EFFECTS.items()}
        )
        seasonal = sizes.loc[:, "Seasonal amplitude":"Seasons, combined"].columns
        beyond = (changes["trend_error"].abs() > seen["error"]).groupby(changes["method"]).sum()
        return [
            f"The observed {what} has a trend of {seen['trend']:.{digits}f} ± {seen['error']:.{digits}f} {self.unit} "
            f"a year (1σ with autocorrelation; ± {seen['independent_error']:.{digits}f} if months were independent). "
            f"Its seasons span {seen['amplitude']:.{digits}f}, from a low in "
            f"{calendar.month_name[seen['minimum_timing']]} "
            f"to a high in {calendar.month_name[seen['maximum_timing']]}, and its interannual variability is "
            f"{seen['interannual']:.{digits}f}.",
            self.table(
                sizes.drop(columns=seasonal).assign(**{"Schemes with a trend off by over 1σ": beyond}),
                f"Mean size of the error that filling causes in {what}, over the gap schemes. The trend is "
                "per year, and the error of annual means is their RMSE.",
            ),
            self.table(
                sizes[seasonal],
                "The same for the seasons. Timing is in months, and the combined error in per cent.",
            ),
        ]

    def budget(self, budget: dict[str, Any]) -> Table:
        terms = ", ".join(
            f"{name} {size:.{self.decimals}f}" for name, size in budget.items() if name != "combined"
        )
        combined = pd.DataFrame({"1σ of a filled month": budget["combined"]}).rename_axis("method")
        return self.table(
            combined,
            f"The uncertainty budget adds in quadrature: {terms}, and each method's leave-one-out RMSE.",
        )


def _advice(ranking: list[str]) -> str:
    return f"{ranking[0]} ({ranking[1]})"


def _paper_scores(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.reindex(columns=list(_SCORES)).rename(columns=_SCORES)


def _variance(table: pd.DataFrame, scope: str) -> Table:
    labels = {"rmse": "RMSE"} | {name: label.capitalize() for name, (label, _) in EFFECTS.items()}
    named = table.rename(index=labels).set_axis(["F, method", "p, method", "F, scheme", "p, scheme"], axis=1)
    return Table(named.rename_axis("Error in"), f"Two-way analysis of variance, {scope}.", 3)
