"""The peer of the surface job: the script that one would write with xarray and LightGBM.

It fits the same four models and writes the same fields, on all cores. It borrows the project's formulas and
its calibration of errors, and spares itself Prefect, Ray, the checks, the flux totals and the report.
"""

import os
import sys

import lightgbm
import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

from benchmarks.measure import REFERENCE_DATA
from oceancarbon.readers.regrid import Grid
from oceancarbon.seawater import gas
from oceancarbon.seawater.flux import flux_from_terms, transfer_velocity
from oceancarbon.surface.boosted import Trees
from oceancarbon.surface.chemistry import surface_chemistry
from oceancarbon.surface.config import CarbonateSettings
from oceancarbon.surface.method import feature_names, matrix, month_numbers
from oceancarbon.surface.uncertainty.calibration import ErrorModel, distance_km

DATA, GRID = REFERENCE_DATA / "surface", Grid(1)


def on_grid(field: xr.DataArray) -> xr.DataArray:
    field = field.assign_coords(lon=(field["lon"] + 180) % 360 - 180).sortby(["lat", "lon"])
    wrapped = xr.concat([field, field[..., :1].assign_coords(lon=field["lon"][:1] + 360)], "lon")
    return wrapped.interp(lat=GRID.lat, lon=GRID.lon) if field.sizes["lon"] != 360 else field


def filled(maps: np.ndarray) -> np.ndarray:
    nearest = (ndimage.distance_transform_edt(np.isnan(one), None, False, True) for one in maps)
    return np.stack([one[tuple(index)] for one, index in zip(maps, nearest, strict=True)])


def read_drivers(time: pd.DatetimeIndex) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The monthly series, and the climatologies with their gaps, as maps."""
    old, new = (
        xr.load_dataset(DATA / "drivers" / name)["sst"].resample(time="MS").mean()
        for name in ("ersst_v3b_1982-2016_2deg.nc", "ersst_v5_sst.mnmean_2010-2020.nc")
    )
    old = (old.groupby("time.month") + (new - old).groupby("time.month").mean()).drop_vars("month")
    sst = new.combine_first(old).sel(time=time)
    table = np.loadtxt(DATA / "drivers/noaa_mbl_co2_surface_1979-2024.txt.gz")
    bands = xr.DataArray(table[:, 1::2], {"year": table[:, 0], "sine": np.linspace(-1, 1, 41)})
    xco2 = bands.interp(year=time.year + (time.month - 0.5) / 12, sine=np.sin(np.radians(GRID.lat))).values
    series = {"sst": filled(on_grid(sst.copy(data=filled(sst.values))).values)}
    series["xco2"] = np.broadcast_to(xco2[:, :, None], series["sst"].shape)
    year = xr.load_dataset(DATA / "drivers/oceanflux_drivers_2010_1deg.nc")
    return series, {
        "sss": xr.load_dataset(DATA / "drivers/woa18_sss_climatology_1deg.nc")["sss"].values,
        "mld": np.log(xr.load_dataset(DATA / "drivers/mld_climatology_DERIVED_1deg.nc")["mld"].values),
        "chl": np.log(year["chl"].values),
        "wind_moment2": year["wind_moment2"].values,
        "slp": year["slp"].values / 100,
        "ice": year["ice"].fillna(0).values,
    }


def main(first_year: int, last_month: str, target: str) -> None:
    time = pd.date_range(f"{first_year}-01", last_month, freq="MS")
    relief = xr.load_dataset(DATA / "masks/etopo60.cdf")["ROSE"].rename(ETOPO60Y="lat", ETOPO60X="lon")
    basins = xr.load_dataset(DATA / "masks/RECCAP2_region_masks_all_v20221025.nc")["open_ocean"]
    elevation = on_grid(relief).values
    ocean = (on_grid(basins).values > 0) | (elevation < 0)
    lat, lon = (axis[ocean] for axis in np.meshgrid(GRID.lat, GRID.lon, indexing="ij"))

    series, gappy = read_drivers(time)
    drivers = {name: maps[:, ocean] for name, maps in series.items()}
    usual = {name: filled(maps)[:, ocean] for name, maps in gappy.items()}
    usual["sst"] = pd.DataFrame(drivers["sst"]).groupby(time.month).mean().to_numpy()
    means = {name: usual[name].mean(axis=0) for name in ("sst", "sss", "mld", "chl")}
    x, y = np.cos(np.radians(lat)) * [np.cos(np.radians(lon)), np.sin(np.radians(lon))]
    static = {"lat": lat, "lon": lon, "sin_lon": np.sin(np.radians(lon)), "cos_lon": np.cos(np.radians(lon))}
    static |= {"x_plus_y": x + y, "x_minus_y": x - y, "elevation": elevation[ocean]}
    static |= {"sst_range": np.ptp(usual["sst"], axis=0)} | {f"{name}_mean": means[name] for name in means}

    def rows_of(step: int) -> pd.DataFrame:
        month, phase = step % 12, 2 * np.pi * (step % 12 + 0.5) / 12
        now = {name: usual[name][month] for name in gappy} | {name: drivers[name][step] for name in drivers}
        return pd.DataFrame(
            now | static | {f"{name}_season": now[name] - means[name] for name in means}
        ).assign(
            sst_anomaly=now["sst"] - usual["sst"][month],
            sst_tendency=usual["sst"][(month + 1) % 12] - usual["sst"][month - 1],
            sin_month=np.sin(phase),
            cos_month=np.cos(phase),
            year=time[step].year,
            month=month + 1,
        )

    socat = pd.read_parquet(DATA / "obs/socat_v2023_gridded_with_drivers_1982-2019.parquet")
    cell_numbers = np.where(ocean, ocean.cumsum().reshape(ocean.shape) - 1, -1)
    socat["cell"] = cell_numbers[GRID.index(socat["lat"].to_numpy(), socat["lon"].to_numpy())]
    socat["step"] = 12 * (socat["year"].astype(int) - first_year) + socat["month"] - 1
    socat = socat[(socat["cell"] >= 0) & (socat["step"] >= 0)].sort_values("step", kind="stable")
    matched = pd.concat(rows_of(step).iloc[seen["cell"]] for step, seen in socat.groupby("step"))
    rows = {name: matched[name].to_numpy() for name in matched}
    names = feature_names(rows)
    features, excess = matrix(rows, names), socat["fco2"].to_numpy() - rows["xco2"]

    members, error, distance = [], np.empty(len(excess)), np.empty(len(excess))
    for fold in range(4):
        out = rows["year"] % 4 == fold
        settings = Trees().boosting.lightgbm_parameters(fold) | {"num_threads": os.cpu_count()}
        members.append(lightgbm.train(settings, lightgbm.Dataset(features[~out], excess[~out])))
        error[out] = members[-1].predict(features[out]) - excess[out]
        distance[out] = distance_km(
            *({key: rows[key][part] for key in ("lat", "lon")} for part in (~out, out))
        )
    everything = np.arange(len(error))
    errors = {"row": everything, "error": error, "distance": distance, "months_ahead": 0 * everything}
    error_model = ErrorModel.fit(rows, errors | {"of_years": everything >= 0}, 0)
    error_trees, distance = lightgbm.Booster(model_str=error_model.trees), distance_km(rows, static)

    open_water = np.resize((1 - usual["ice"]) * GRID.area[ocean], drivers["sst"].shape)
    velocity = transfer_velocity(drivers["sst"], np.resize(usual["wind_moment2"], open_water.shape))
    velocity *= 16.5 / np.average(velocity, weights=open_water)
    gaps = sum(np.isnan(maps[:, ocean]) << bit for bit, maps in enumerate(gappy.values()))

    fields: dict[str, np.ndarray] = {}
    for step in range(len(time)):
        now = {name: column.to_numpy() for name, column in rows_of(step).items()}
        features = matrix(now, names)
        fco2 = np.mean([member.predict(features) for member in members], axis=0) + now["xco2"]
        ahead = np.maximum(month_numbers(now) - month_numbers(rows).max(), 0)
        fugacity = gas.fugacity_factor(now["sst"], now["slp"])
        air = gas.air_pco2(now["xco2"], now["slp"], now["sst"], now["sss"])
        month = {"transfer_velocity": velocity[step], "solubility": gas.solubility(now["sst"], now["sss"])}
        month |= {"fco2": fco2, "air_fco2": air * fugacity, "ice": now["ice"]}
        month |= {"co2_flux": flux_from_terms(**month), "pco2": fco2 / fugacity, "air_pco2": air}
        month |= {"sst": now["sst"], "sss": now["sss"], "driver_filled": gaps[step % 12]}
        month["driver_from_climatology"] = np.full(len(lat), 2 ** len(gappy) - 1)
        month["observation_count"] = np.bincount(socat["cell"][socat["step"] == step], minlength=len(lat))
        month["fco2_uncertainty"] = error_model.from_local(error_trees.predict(features), distance, ahead)
        for name, values in (month | surface_chemistry(CarbonateSettings(), lat, lon, month)).items():
            if name not in fields:
                fields[name] = np.full((len(time), *GRID.shape), np.nan, np.float32)
            fields[name][step, ocean] = values

    coordinates = {"time": time, "lat": GRID.lat, "lon": GRID.lon}
    product = xr.Dataset({name: (tuple(coordinates), maps) for name, maps in fields.items()}, coordinates)
    product.to_zarr(target, consolidated=False)


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
