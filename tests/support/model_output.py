"""One small, analytic ocean, written as several modelling centres would write it."""

import numpy as np
import xarray as xr

LAT, LON = np.arange(-67.5, 0, 5), np.arange(5.0, 360, 10)
NOLEAP_EDGES = np.cumsum([0.0, *[31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31] * 2])


def is_land(lat, lon):
    return (lat > -40) & (abs(lon % 360 - 300) < 20)


def true_values(step, lat, lon, member=0):
    """In the project's units."""
    wave = np.sin(np.radians(lon)) + 0 * step
    return {
        "pco2": 350 + step + 0.5 * lat + 3 * wave + 7 * member,
        "sst": 28 + 0.4 * lat + 0.1 * step + wave,
        "sss": 35 + 0.01 * lat + 0.1 * wave,
        "mld": 40 - lat + step + wave,
        "chl": 0.3 + 0.01 * step + 0.1 * wave,
    }


def true_maps(lat, lon, steps=24, member=0, land=np.nan):
    fields = true_values(np.arange(steps)[:, None, None], lat, lon, member)
    return {
        name: np.where(is_land(lat, lon), land, values).astype("float32") for name, values in fields.items()
    }


def regular_grid():
    return np.meshgrid(LAT, LON, indexing="ij")


def bent_grid():
    lat, lon = regular_grid()
    return lat + np.sin(np.radians(lon)), (lon + 0.1 * lat + 80) % 360


def plain(steps=24, member=0, time=None):
    """In our own names, by default as months of 2000 and 2001 dated in their middles."""
    units = {"pco2": "uatm", "sst": "degC", "sss": "1", "mld": "m", "chl": "mg m-3"}
    maps = true_maps(*regular_grid(), steps, member)
    time = time or (
        (NOLEAP_EDGES[:-1] + 15)[:steps],
        {"units": "days since 2000-01-01", "calendar": "noleap"},
    )
    variables = {name: (("time", "lat", "lon"), maps[name], {"units": unit}) for name, unit in units.items()}
    return xr.Dataset(variables, {"time": ("time", *time), "lat": LAT, "lon": LON})


def cmip6(member=0):
    """A Dataset for each variable."""
    lat, lon = bent_grid()
    maps = true_maps(lat, lon, member=member)
    variables = {
        "spco2": (maps["pco2"] * 0.101325, "Pa"),
        "tos": (maps["sst"], "degC"),
        "sos": (maps["sss"], "0.001"),
        "mlotst": (maps["mld"], "m"),
        "chlos": (maps["chl"] * 1e-6, "kg m-3"),
    }
    clock = {"units": "days since 1850-01-01", "calendar": "360_day"}
    coordinates = {
        "time": ("time", 150 * 360 + 15 + 30.0 * np.arange(24), clock),
        "latitude": (("j", "i"), lat, {"units": "degrees_north"}),
        "longitude": (("j", "i"), lon, {"units": "degrees_east"}),
    }
    return {
        name: xr.Dataset({name: (("time", "j", "i"), values, {"units": unit})}, coordinates)
        for name, (values, unit) in variables.items()
    }


def cesm(members=(1, 2, 9)):
    """Months are dated at their ends."""
    lat, lon = bent_grid()
    runs = [true_maps(lat, lon, member=member) for member in members]
    maps = {name: np.stack([run[name] for run in runs]) for name in runs[0]}
    flat, deep = ("member_id", "time", "nlat", "nlon"), ("member_id", "time", "z_t", "nlat", "nlon")

    def levels(values):
        return np.stack([values, values / 2], axis=2)

    variables = {
        "pCO2SURF": (flat, maps["pco2"], {"units": "ppmv"}),
        "TEMP": (deep, levels(maps["sst"]), {"units": "degC"}),
        "SALT": (deep, levels(maps["sss"]), {"units": "gram/kilogram"}),
        "HMXL": (flat, maps["mld"] * 100, {"units": "centimeter"}),
        "spChl": (deep, levels(0.5 * maps["chl"]), {"units": "mg/m^3"}),
        "diatChl": (deep, levels(0.4 * maps["chl"]), {"units": "mg/m^3"}),
        "diazChl": (deep, levels(0.1 * maps["chl"]), {"units": "mg/m^3"}),
        "U10_SQR": (flat, 0 * maps["sst"] + 1.2e6, {"units": "cm^2/s^2"}),
        "TAREA": (flat[2:], 1e15 * (100 + lat), {"units": "centimeter^2"}),
        "time_bound": (("time", "d2"), 2000 * 365 + np.c_[NOLEAP_EDGES[:-1], NOLEAP_EDGES[1:]]),
    }
    clock = {"units": "days since 0000-01-01 00:00:00", "calendar": "noleap", "bounds": "time_bound"}
    coordinates = {
        "member_id": list(members),
        "time": ("time", 2000 * 365 + NOLEAP_EDGES[1:], clock),
        "z_t": ("z_t", [500.0, 1500], {"units": "centimeters", "positive": "down"}),
        "ULAT": (flat[2:], lat + 2.5, {"units": "degrees_north"}),
        "ULONG": (flat[2:], lon + 5, {"units": "degrees_east"}),
        "TLAT": (flat[2:], lat, {"units": "degrees_north"}),
        "TLONG": (flat[2:], lon, {"units": "degrees_east"}),
    }
    return xr.Dataset(variables, coordinates)


def nemo(days=20):
    """Daily, with zeros on land and two columns repeated along the seam."""
    lat, lon = (np.c_[axis[:, -1], axis, axis[:, 0]] for axis in bent_grid())
    maps, dims = true_maps(lat, lon, days, land=0), ("time_counter", "y", "x")
    variables = {
        "pCO2sea": (dims, maps["pco2"], {"units": "uatm"}),
        "sosstsst": (dims, maps["sst"], {"units": "degC"}),
        "sosaline": (dims, maps["sss"], {"units": "PSU"}),
        "somxl010": (dims, maps["mld"], {"units": "m"}),
        "NCHL": (dims, 0.7 * maps["chl"], {"units": "mg/m3"}),
        "DCHL": (dims, 0.3 * maps["chl"], {"units": "mg/m3"}),
        "nav_lat": (dims[1:], lat),
        "nav_lon": (dims[1:], (lon + 180) % 360 - 180),
    }
    clock = {"units": "seconds since 2000-01-01 00:00:00", "calendar": "gregorian"}
    return xr.Dataset(variables, {"time_counter": ("time_counter", 86_400 * (np.arange(days) + 0.5), clock)})
