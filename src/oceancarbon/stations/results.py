"""What the pieces found at each station, gathered for the product and its report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.readers.sphere import wrap_longitude
from oceancarbon.stations.assessment import LEAVE_ONE_OUT
from oceancarbon.stations.effects import EFFECTS, analysis_of_variance
from oceancarbon.stations.pieces import Study, load_record
from oceancarbon.store.formats import read_arrays, read_parquet
from oceancarbon.store.location import Store


@dataclass(frozen=True, eq=False)
class StationResults:
    table: pd.DataFrame
    """The record, with each method's filling of its gaps, and the `uncertainty` of `auto`."""
    validation: pd.DataFrame
    summary: dict[str, Any]
    years: list[int]
    bootstrap: dict[int, dict[str, np.ndarray]]
    """The replicates' RMSE, by months withheld a year and by method."""

    @classmethod
    def load(cls, store: Store, study: Study, name: str, years: list[int]) -> "StationResults":
        folder, station = study.experiments_piece(name).folder, study.config.stations[name]
        table = load_record(store, study.record_piece(name).folder).table
        place = {"station": name, "lat": station.lat, "lon": wrap_longitude(station.lon)}
        return cls(
            table.join(read_parquet(store, f"{folder}/filled.parquet")),
            read_parquet(store, f"{folder}/validation.parquet").assign(**place),
            store.read_json(f"{folder}/summary.json"),
            years,
            {
                months: read_arrays(store, f"{piece.folder}/rmse.npz")
                for months, piece in study.bootstrap_pieces(name, years).items()
            },
        )

    def part(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self.summary[name])

    def over_schemes(self) -> pd.DataFrame:
        """By `covariates` and `method`: the schemes' mean `rmse`, and the `coverage` of all their months."""
        scores = self.part("scores").loc[lambda rows: rows["fold"] != LEAVE_ONE_OUT]
        groups = scores.assign(covered=scores["coverage"] * scores["n"]).groupby(
            ["covariates", "method"], sort=False
        )
        return pd.DataFrame(
            {
                "rmse": groups["rmse"].mean(),
                "coverage": groups["covered"].sum(min_count=1) / groups["n"].sum(),
            }
        )

    def bootstrap_quantile(self, share: float) -> pd.DataFrame:
        """A row for each count of withheld months, and a column a method."""
        return pd.DataFrame(
            {months: pd.DataFrame(rmse).quantile(share) for months, rmse in self.bootstrap.items()}
        ).T


def variance_table(results: list[StationResults], case: str) -> pd.DataFrame:
    """F and p of method and of scheme, for the RMSE and each effect. Stations are blocks."""
    tables = []
    for station in results:
        scores = station.part("scores").rename(columns={"fold": "scheme"})
        tables.append(
            station.part("effects").merge(scores[scores["covariates"] == case], on=["method", "scheme"])
        )
    cube = pd.concat(tables, keys=range(len(tables)), names=["station"]).reset_index("station")
    cube = cube.set_index(["station", "method", "scheme"])[["rmse", *EFFECTS]].to_xarray()
    cube = cube.sel(method=cube["rmse"].notnull().any("scheme").all("station"))
    cube, rows = cube.dropna("scheme"), {}
    for name, values in cube.items():
        _, method, scheme = analysis_of_variance(values.to_numpy()) if values.size else [(np.nan, np.nan)] * 3
        rows[name] = (*method, *scheme)
    return pd.DataFrame(rows, ["method_f", "method_p", "scheme_f", "scheme_p"]).T
