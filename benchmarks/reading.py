"""Reading tables and SOCAT's synthesis file, beside the same job in plain pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import oceancarbon as oc
from benchmarks.measure import best_seconds, report_ratio
from oceancarbon.readers.socat import read_observations

ROWS = 1_000_000
LON, LAT, FCO2 = "longitude [dec.deg.E]", "latitude [dec.deg.N]", "fCO2rec [uatm]"


def write_synthesis(path: Path, rows: int) -> None:
    """Cruises of 10,000 samples along one simulated track, 32 columns wide like SOCAT's."""
    random, size = np.random.default_rng(0), 10_000
    track = {
        "Expocode": "SHIP", "version": "3.0N", "Source_DOI": "10.3334/CDIAC/OTG", "QC_Flag": "B",
        "yr": "YEAR", "mon": 1 + np.arange(size) // 4000, "day": 17, "hh": 11, "mm": 41, "ss": "51.",
        LON: np.linspace(280, 360, size).round(5), LAT: np.linspace(20, 60, size).round(5),
        **{f"other{i}": random.uniform(0, 999, size).round(3) if i % 3 else "NaN" for i in range(18)},
        FCO2: random.normal(370, 30, size).round(3), "fCO2rec_flag": 2,
    }  # fmt: skip
    header, body = pd.DataFrame(track).to_csv(sep="\t", index=False).split("\n", 1)
    with path.open("w") as file:
        file.write(header + "\n")
        for cruise in range(rows // size):
            file.write(body.replace("SHIP", f"06AQ{cruise:08}").replace("YEAR", str(1985 + cruise % 40)))


def grid_with_pandas(path: Path) -> pd.Series:
    wanted = ["Expocode", "QC_Flag", "yr", "mon", LON, LAT, FCO2, "fCO2rec_flag"]
    means = []
    for rows in pd.read_csv(path, sep="\t", usecols=wanted, chunksize=200_000):
        rows = rows[rows["QC_Flag"].isin(list("ABCD")) & (rows["fCO2rec_flag"] == 2)]
        cell = [rows["yr"], rows["mon"], rows[LAT] // 1, (rows[LON] + 180) % 360 // 1]
        means.append(rows.groupby([*cell, "Expocode"])[FCO2].mean())
    return pd.concat(means).groupby(level=[0, 1, 2, 3]).mean()


def write_bottles(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    ranges = {"lat": (-60, 60), "lon": (-180, 180), "depth": (0, 5000), "temperature": (0, 25)}
    ranges |= {"salinity": (33, 37), "oxygen": (50, 300), "nitrate": (0, 40), "silicate": (0, 150)}
    table = pd.DataFrame({name: random.uniform(*limits, rows).round(3) for name, limits in ranges.items()})
    table.insert(0, "time", pd.Timestamp("2005-01-01") + pd.to_timedelta(np.arange(rows) // 24, "h"))
    table.insert(0, "id", [f"{row:07}" for row in range(rows)])
    table.to_csv(path, index=False)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        synthesis, bottles = Path(folder) / "socat.tsv", Path(folder) / "bottles.csv"
        write_synthesis(synthesis, ROWS)
        np.testing.assert_allclose(read_observations(synthesis)["fco2"], grid_with_pandas(synthesis))
        ours = best_seconds(lambda: read_observations(synthesis))
        report_ratio(
            f"SOCAT synthesis, {ROWS:,} rows", ours, best_seconds(lambda: grid_with_pandas(synthesis)), 1
        )
        write_bottles(bottles, ROWS // 2)
        ours = best_seconds(lambda: oc.read_table(bottles))
        peer = best_seconds(lambda: pd.read_csv(bottles, dtype={"id": str}, parse_dates=["time"]))
        report_ratio(f"read_table, {ROWS // 2:,} rows of CSV", ours, peer, 1)


if __name__ == "__main__":
    main()
