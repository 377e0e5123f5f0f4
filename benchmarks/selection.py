"""The race for predictors beside the paper's exhaustive search, in one province: what each costs and chooses.

The province is the subpolar North Atlantic of Fay and McKinley (2014). Each search runs once for each fold of years,
without that fold, and the same networks then score both choices on it.
"""

import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import REFERENCE_DATA, report_limit, report_ratio
from oceancarbon.learning.folds import folds_by_year
from oceancarbon.readers.grids import open_field
from oceancarbon.readers.regrid import Grid, Regridder
from oceancarbon.surface.method import Sample
from oceancarbon.surface.zhong import predictors
from oceancarbon.surface.zhong.networks import Shape, fit_network
from oceancarbon.surface.zhong.selection import Search, training_arrays
from oceancarbon.surface.zhong.settings import ZhongSettings

BIOME, SHAPE, SEEDS = 9, Shape(width=25, decay=0.2), range(5)
OUR_NAMES = {"log_mld": "mld", "log_chl": "chl"} | {
    f"{name}_anom": f"{name}_anomaly" for name in ("sst", "sss", "xco2")
}


def read_province() -> Sample:
    table = pd.read_parquet(REFERENCE_DATA / "surface/obs/socat_v2023_gridded_with_drivers_1982-2019.parquet")
    table = table.rename(columns=OUR_NAMES).dropna(subset=["sst", "sss", "mld", "xco2"])
    grid = Grid(1)

    def at_rows(file: str, name: str, variable: str | None = None) -> np.ndarray:
        with open_field(REFERENCE_DATA / file, name, variable) as field:
            mapped = Regridder(field.lat, field.lon, grid)(next(field.maps()))
        return mapped[grid.index(table["lat"].to_numpy(), table["lon"].to_numpy())]

    table["elevation"] = at_rows("surface/masks/etopo60.cdf", "elevation")
    for name in ("oxygen", "nitrate", "phosphate", "silicate"):
        table[name] = at_rows("interior/woa18_annual_2deg.nc", name)
    inside = at_rows("surface/masks/fay_mckinley_2014_biomes.nc", "region", "MeanBiomes") == BIOME
    table = table[inside & (table["year"] >= 1992) & (table["elevation"] < -200)]
    return Sample({name: table[name].to_numpy() for name in table}, table["fco2"].to_numpy())


def search_and_score(sample: Sample, settings: ZhongSettings) -> tuple[float, float]:
    """CPU seconds of the four searches, and the withheld MAE of their choices in µatm."""
    pool, _ = predictors.resolve(sample.rows, "zhong2022")
    folds, seconds, error = folds_by_year(sample.rows["year"], 4), 0.0, 0.0
    for fold in range(4):
        withheld = folds == fold
        training, start = sample.without(withheld), time.process_time()
        names, _ = Search(settings, training).select_from(training, pool)
        seconds += time.process_time() - start
        x, y = training_arrays(sample, names)
        networks = [fit_network(x[~withheld], y[~withheld], SHAPE, seed) for seed in SEEDS]
        misses = np.abs([network.predict(x[withheld]) - y[withheld] for network in networks])
        error += misses.mean() * withheld.mean()
        print(f"{settings.search}, fold {fold}: MAE {misses.mean():.2f} µatm with {', '.join(names)}")
    return seconds, error


def main() -> None:
    sample = read_province()
    print(
        f"{len(sample.fco2):,} cell-months, {len(predictors.resolve(sample.rows, 'zhong2022')[0])} candidates"
    )
    race_seconds, race_error = search_and_score(sample, ZhongSettings(search="race"))
    seconds, error = search_and_score(sample, ZhongSettings(search="exhaustive"))
    print(f"Withheld MAE: race {race_error:.2f} µatm, exhaustive {error:.2f} µatm")
    report_limit("The race's MAE over that of the exhaustive search", race_error / error, 1.01, "times")
    report_ratio("Selection in one province", race_seconds, seconds, 4, "CPU s")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
