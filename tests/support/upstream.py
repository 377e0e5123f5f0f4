"""Small made-up files under the names, and in the layouts, of the providers of the catalog `upstream`.

Paths are spelled out here, and not taken from the catalog, so that the two are checked against each other.
"""

import gzip
import tarfile
import zipfile

import numpy as np
import pandas as pd
import xarray as xr
import zarr

from oceancarbon.simulation.ocean import GlobalOcean

RESOLUTION = 10
OCADS = "www.ncei.noaa.gov/data/oceans/ncei/ocads/data"
EN4 = "www.metoffice.gov.uk/hadobs/en4/data/en4-2-1"
ERA5 = "storage.googleapis.com/gcp-public-data-arco-era5/ar/full_37-1h-0p25deg-chunk-1.zarr-v3"
CMIP6 = "storage.googleapis.com/cmip6/CMIP6/CMIP/NOAA-GFDL/GFDL-ESM4/historical/r1i1p1f1/Omon"
U, V, PRESSURE = "10m_u_component_of_wind", "10m_v_component_of_wind", "mean_sea_level_pressure"
_SINCE_1800 = {"units": "days since 1800-01-01 00:00:00", "dtype": "float64"}


def _eastward(data):
    return data.assign_coords(lon=data["lon"] % 360).sortby("lon")


def _southward(data):
    return data.sortby("lat", ascending=False).rename(lat="latitude", lon="longitude")


class HourlyStore:
    """ARCO ERA5: Zarr 2, with a time axis that runs far past the data on both sides."""

    def __init__(self, path, lat, lon, hours_a_chunk=1, axis=("1900", "2050")):
        self.path, self.time = path, pd.date_range(*axis, freq="h")
        self.group = zarr.open_group(path, mode="w", zarr_format=2)
        hours = (self.time[0] - pd.Timestamp("1900")) // pd.Timedelta(hours=1) + np.arange(len(self.time))
        axes = {
            "time": (hours, "hours since 1900-01-01 00:00:00"),
            "latitude": (np.float32(lat), "degrees_north"),
            "longitude": (np.float32(lon), "degrees_east"),
        }
        for name, (values, units) in axes.items():
            attributes = {"_ARRAY_DIMENSIONS": [name], "units": units}
            self.group.create_array(
                name, data=values, chunks=values.shape, fill_value=None, attributes=attributes
            )
        for name, units in ((U, "m s**-1"), (V, "m s**-1"), (PRESSURE, "Pa")):
            self.group.create_array(
                name,
                shape=(len(hours), len(lat), len(lon)),
                chunks=(hours_a_chunk, len(lat), len(lon)),
                dtype="float32",
                fill_value=np.nan,
                attributes={"_ARRAY_DIMENSIONS": list(axes), "units": units},
            )

    def write(self, hours, u, v, pressure):
        steps = self.time.get_indexer(hours)
        for name, values in ((U, u), (V, v), (PRESSURE, pressure)):
            self.group[name].oindex[steps] = np.broadcast_to(
                values, (len(steps), *self.group[name].shape[1:])
            )

    def announce(self, final, preliminary):
        self.group.attrs.update(
            valid_time_start="1940-01-01", valid_time_stop=final, valid_time_stop_era5t=preliminary
        )
        zarr.consolidate_metadata(self.path, zarr_format=2)


class Providers:
    """What a mirror holds of a simulated ocean that begins in 2018. Each method publishes one provider's files."""

    def __init__(self, folder):
        self.folder, self._ocean = folder, GlobalOcean(0, RESOLUTION)
        self.truth = self._ocean.fields(pd.date_range("2018-01", "2020-09", freq="MS"))
        self._hourly = None

    def file(self, path):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / path

    def _until(self, name, last):
        return self.truth[name].sel(time=slice(None, last)).drop_attrs(deep=False)

    def socat(self):
        ships = self._ocean.observations(pd.date_range("2018-01", "2019-12", freq="MS"))
        cells = [ships["time"].dt.strftime("%Y-%m-16"), ships["lat"] // 1 + 0.5, ships["lon"] // 1 + 0.5]
        rows = [
            f"{date}, {lat}, {lon}, 1, {count}, {fco2:.2f}, {count}, {27 - abs(lat) / 3:.2f}, {count}, 35.\n"
            for (date, lat, lon), count, fco2 in ships.groupby(cells)["fco2"]
            .agg(["count", "mean"])
            .itertuples()
        ]
        headings = (
            "valid_tax_date, valid_lat_month, valid_lon_month, valid_count_ncruise_month, "
            "valid_fco2_count_nobs_month, valid_fco2_ave_weighted_month, valid_sst_count_nobs_month, "
            "valid_sst_ave_weighted_month, valid_salinity_count_nobs_month, valid_salinity_ave_weighted_month\n"
        )
        blank = "2018-01-16, 0.5, -140.5, 1, 0, -1.E+34, 3, 26., 0, -1.E+34\n"
        path = f"{OCADS}/0315110/SOCATv2026_Gridded_Data/SOCATv2026_tracks_gridded_monthly.csv"
        self.file(path).write_text("".join([headings, *rows, blank]))

    def glodap(self, cruises=10, bottles=60):
        depth = np.tile(np.linspace(5, 3000, bottles), cruises)
        cruise, deep = np.repeat(np.arange(cruises), bottles), 1 - np.exp(-depth / 700)
        table = {
            "expocode": [f"33RO{2000 + number}0101" for number in cruise],
            "cruise": cruise,
            "station": 1,
        }
        table |= {"cast": 1, "year": 2000 + cruise, "month": 1, "day": 15, "hour": -9999, "minute": -9999}
        table |= {
            "latitude": 4.0 * cruise - 20,
            "longitude": 210.0,
            "bottomdepth": 4500,
            "maxsampdepth": 3000,
        }
        table |= {"pressure": 1.01 * depth, "depth": depth}
        profiles = {
            "temperature": (24, -22),
            "salinity": (35.2, -0.6),
            "oxygen": (210, -80),
            "nitrate": (1, 35),
        }
        profiles |= {"silicate": (2, 120), "phosphate": (0.2, 2.4), "tco2": (1980, 340), "talk": (2310, 110)}
        for name, (surface, change) in profiles.items():
            table |= {name: surface + change * deep, f"{name}f": 2.0, f"{name}qc": 1.0}
        table |= {"theta": table["temperature"] - 0.1, "phtsinsitutp": -9999, "phtsinsitutpf": 9.0}
        pd.DataFrame(table).to_csv(self.file(f"{OCADS}/0315582/GLODAPv3_Merged_Master_File.csv"), index=False)

    def hot(self):
        months = pd.date_range("2018-01", "2020-06", freq="MS") + pd.Timedelta(days=9)
        rows = [
            f"{number}\t{30 * number}\t{day:%d-%b-%y}\t25.1\t35.0\t0.08\t0.9\t{1990 + number % 12}\t2305\t-999\tabc\n"
            for number, day in enumerate(months, 300)
        ]
        head = "HOT_surface_CO2.txt\t\t\nMade up\t\t\n\t\t\n"
        head += "cruise\tdays\tdate\ttemp\tsal\tphos\tsil\tDIC\tTA\tpHmeas_25C\tnotes\n"
        self.file("hahana.soest.hawaii.edu/hot/hotco2/HOT_surface_CO2.txt").write_text(head + "".join(rows))

    def oisst(self, last):
        ice = self._until("ice", last)
        for name, values, units in (
            ("sst", self._until("sst", last), "degC"),
            ("icec", ice.where(ice > 0), "%"),
        ):
            path = self.file(
                f"psl.noaa.gov/thredds/fileServer/Datasets/noaa.oisst.v2.highres/{name}.mon.mean.nc"
            )
            encoding = {
                name: {"_FillValue": None, "missing_value": np.float32(-9.96921e36)},
                "time": _SINCE_1800,
            }
            _eastward(values).rename(name).assign_attrs(units=units).to_netcdf(path, encoding=encoding)

    def _salinity_levels(self, name, last):
        surface = _eastward(self._until("sss", last))
        levels = xr.DataArray([0.0, 0.7], {name: (name, [5.0, 1500.0], {"axis": "Z", "units": "m"})})
        return (surface + levels).transpose("time", name, ...)

    def en4(self, final, preliminary):
        """Final months lie in a zip a year, and later ones, 0.1 too salty here, in files of their own."""
        salinity, draft, years = self._salinity_levels("depth", preliminary), self.file("draft.nc"), {}
        for step, time in enumerate(salinity.indexes["time"]):
            is_final = f"{time:%Y-%m}" <= final
            month = salinity[[step]].assign_coords(time=[time + pd.Timedelta(days=15)]) + 0.1 * (not is_final)
            fields = {
                "salinity": month.assign_attrs(units="1"),
                "temperature": (month * 0 + 290).assign_attrs(units="K"),
            }
            xr.Dataset(fields).to_netcdf(draft, format="NETCDF3_CLASSIC", encoding={"time": _SINCE_1800})
            name = f"EN.4.2.2.{'f' if is_final else 'p'}.analysis.g10.{time:%Y%m}.nc"
            if is_final:
                years.setdefault(time.year, {})[name] = draft.read_bytes()
            else:
                self.file(f"{EN4}/{name}.gz").write_bytes(gzip.compress(draft.read_bytes(), mtime=0))
        for year, members in years.items():
            path = self.file(f"{EN4}/{'EN.4.2.2/' * (year < 2020)}EN.4.2.2.analyses.g10.{year}.zip")
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in members.items():
                    archive.writestr(zipfile.ZipInfo(name), content)

    def godas(self, last):
        for year, salt in (self._salinity_levels("level", last) / 1000).groupby("time.year"):
            path = self.file(f"downloads.psl.noaa.gov/Datasets/godas/salt.{year}.nc")
            salt.sel(lat=slice(-75, 65)).rename("salt").assign_attrs(units="kg/kg").to_netcdf(path)

    def mixed_layer(self):
        usual = self.truth["mld"].groupby("time.month").mean().rename(month="time")
        usual = usual.fillna(-99999).drop_attrs().assign_attrs(unit="m")  # The file has no `units` at all.
        about = {"unit": "days since 1-1-1 0:0:0", "climatology": "1970 to 2021"}
        days = ("time", 14 + 30.4 * np.arange(12), about)
        fields = {"mld_dr003": usual, "n_obs": (usual > 0).astype("int16")}
        xr.Dataset(fields).assign_coords(time=days).to_netcdf(draft := self.file("draft.nc"))
        with tarfile.open(self.file("www.seanoe.org/data/00806/91774/data/103667.tar"), "w") as archive:
            archive.add(draft, "mld_dr003_ref10m_v2023.nc")

    def chlorophyll(self, last):
        chl = _southward(self._until("chl", last)).rename("chlor_a").assign_attrs(units="milligram m-3")
        encoding = {
            "chlor_a": {"_FillValue": 9.96921e36},
            "time": {"units": "seconds since 1970-01-01", "dtype": "f8"},
        }
        for step, time in enumerate(chl.indexes["time"]):
            query = f"chlor_a[({time:%Y-%m}-01T00:00:00Z)][3:6:last][3:6:last]"
            path = self.file(
                f"coastwatch.pfeg.noaa.gov/erddap/griddap/pmlEsaCCI60OceanColorMonthly.nc?{query}"
            )
            chl[[step]].to_netcdf(path, format="NETCDF3_CLASSIC", encoding=encoding)

    def xco2(self, last):
        """The boundary layer through 2019, and Mauna Loa, 1 ppm above it, through `last`."""
        zonal = self.truth["xco2"].mean("lon").dropna("lat")
        years = 2018 + (np.arange(len(zonal)) + 0.5) / 12
        steps, lat = np.linspace(2018, 2020, 97), np.degrees(np.arcsin(np.linspace(-1, 1, 41)))
        bands = np.array([np.interp(lat, zonal["lat"], month) for month in zonal.values])
        table = np.full((len(steps), 83), 0.1)
        table[:, 0], table[:, 1::2] = steps, np.transpose([np.interp(steps, years, band) for band in bands.T])
        np.savetxt(
            self.file("gml.noaa.gov/ccgg/mbl/tmp/co2_GHGreference.1785677502_surface.txt"),
            table,
            "%12.6f",
            header="Made up",
        )
        station = zonal.sel(lat=15, time=slice(None, last)).to_series() + 1
        rows = [
            f"{time.year},{time.month},{year:.4f},{ppm:.2f},{ppm - 1:.2f},-1,-9.99,-0.99\n"
            for (time, ppm), year in zip(station.items(), years, strict=False)
        ]
        head = "# Made up\n#\nyear,month,decimal date,average,deseasonalized,ndays,sdev,unc\n"
        self.file("gml.noaa.gov/webdata/ccgg/trends/co2/co2_mm_mlo.csv").write_text(head + "".join(rows))

    def era5(self, final, preliminary):
        """The wind turns every six hours at a steady speed. Preliminary pressure is 2 hPa too high."""
        fields = _southward(_eastward(self.truth[["wind_moment2", "slp"]])).fillna(
            {"wind_moment2": 25, "slp": 1010}
        )
        if self._hourly is None:
            self._hourly = HourlyStore(self.file(ERA5), fields["latitude"], fields["longitude"], 24 * 40)
        hours = pd.date_range("2018", f"{preliminary} 23:00", freq="6h")
        now, turn = (
            fields.sel(time=hours, method="ffill"),
            np.radians(15 * hours.hour.to_numpy())[:, None, None],
        )
        speed, early = np.sqrt(now["wind_moment2"].values), (hours > f"{final} 23:00")[:, None, None]
        self._hourly.write(
            hours, speed * np.cos(turn), speed * np.sin(turn), 100 * (now["slp"].values + 2 * early)
        )
        self._hourly.announce(final, preliminary)

    def indices(self):
        rows = [
            f" {year}" + "".join(f"{month / 10 - 0.5:7.2f}" for month in range(12)) for year in (2018, 2019)
        ]
        oni = [" 2018 2020", *rows, " 2020" + "   0.50" * 7 + " -99.90" * 5, "  -99.9", " ONI from CPC"]
        self.file("psl.noaa.gov/data/correlation/oni.data").write_text("\n".join(oni) + "\n")
        sam = ["     JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC", "", *rows, "2020" + "   0.50" * 7]
        self.file("www.nerc-bas.ac.uk/public/icd/gjma/newsam.1957.2007.txt").write_text("\n".join(sam) + "\n")

    def geography(self):
        etopo = "global/ETOPO2022/60s/60s_surface_elev_netcdf/ETOPO_2022_v1_60s_N90W180_surface.nc"
        z = self.truth["elevation"].assign_attrs(units="meters", positive="up")
        xr.Dataset({"z": z, "crs": b""}).to_netcdf(self.file(f"www.ngdc.noaa.gov/thredds/fileServer/{etopo}"))
        regions = _eastward(self.truth["region"]).drop_attrs(deep=False)
        masks = "R2-shared-resources/raw/master/data/regions/RECCAP2_region_masks_all_v20221025.nc"
        xr.Dataset({"open_ocean": regions, "seamask": regions.clip(0, 1)}).to_netcdf(
            self.file(f"github.com/RECCAP2-ocean/{masks}")
        )

    def atlas(self):
        """The months have fewer levels than the year, and those of nutrients fewer still."""
        wet = self.truth["sst"][0].drop_vars("time").notnull()
        micromoles = "micromoles_per_kilogram"
        variables = {
            "temperature": ("t", "decav", "degrees_celsius", 20, -17, 3),
            "salinity": ("s", "decav", "1e-3", 35, -0.4, 3),
            "oxygen": ("o", "all", micromoles, 220, -60, 3),
            "nitrate": ("n", "all", micromoles, 2, 30, 2),
            "phosphate": ("p", "all", micromoles, 0.3, 2, 2),
            "silicate": ("i", "all", micromoles, 3, 100, 2),
        }
        for name, (letter, period, units, surface, change, levels) in variables.items():
            for month in range(13):
                depth = xr.DataArray(np.float32([0, 800, 1500, 4000])[: levels if month else 4], dims="depth")
                depth = depth.assign_coords(depth=depth.assign_attrs(units="meters", positive="down"))
                field = (
                    (surface * (1 + month / 1000) + change * (1 - np.exp(-depth / 700)))
                    .where(wet)
                    .astype("f4")
                )
                field = field.expand_dims(time=[month - 0.5 if month else 6.0]).assign_attrs(units=units)
                field["time"].attrs = {
                    "units": "months since 1955-01-01 00:00:00",
                    "climatology": "climatology_bounds",
                }
                path = f"WOA23/DATA/{name}/netcdf/{period}/1.00/woa23_{period}_{letter}{month:02d}_01.nc"
                xr.Dataset({f"{letter}_an": field, f"{letter}_mn": field}).to_netcdf(
                    self.file(f"www.ncei.noaa.gov/data/oceans/woa/{path}"),
                    format="NETCDF3_CLASSIC",
                    encoding={f"{letter}_an": {"_FillValue": 9.96921e36}},
                )

    def cmip6(self):
        """A store a variable, in SI units and years of 365 days. Time and its bounds have units of their own."""
        year = _eastward(self.truth.sel(time="2018"))
        edges = xr.date_range("1980", "2015", freq="MS", calendar="noleap", use_cftime=True).values
        bounds = np.column_stack([edges[:-1], edges[1:]])
        time = ("time", edges[:-1] + np.diff(edges) / 2, {"bounds": "time_bnds"})
        variables = {
            "spco2": (year["fco2"] * 0.101325, "Pa"),
            "tos": (year["sst"], "degC"),
            "sos": (year["sss"], "0.001"),
            "mlotst": (year["mld"], "m"),
            "chlos": (year["chl"].fillna(0.05).where(year["sst"].notnull()) * 1e-6, "kg m-3"),
        }
        for name, (values, units) in variables.items():
            field = ("time", "lat", "lon"), np.tile(values.values, (35, 1, 1)), {"units": units}
            coordinates = {
                "time": time,
                "time_bnds": (("time", "bnds"), bounds),
                "lat": year["lat"],
                "lon": year["lon"],
            }
            encoding = {
                name: {"chunks": (120, 18, 36), "_FillValue": 1e20},
                "time": {"units": "hours since 1850-01-01"},
            }
            xr.Dataset(
                {name: field}, coordinates, {"source_id": "GFDL-ESM4", "realization_index": 1}
            ).to_zarr(self.file(f"{CMIP6}/{name}/gr/v20190726"), zarr_format=2, encoding=encoding)
