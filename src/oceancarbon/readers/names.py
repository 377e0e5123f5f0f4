"""The one table from providers' names to ours."""

import re
import unicodedata

# Where a file has several columns for one quantity, the earlier spelling is preferred: a bottle's salinity
# comes before the CTD's. Letter case, punctuation, a unit in brackets and GLODAP's `G2` do not matter.
_SPELLINGS = {
    "time": "datetime date_time_utc datetime_utc timestamp time_utc valid_time juld tmnth valid_tax_date"
    " yyyy-mm-ddThh:mm:ss.sss",
    "date": "date_utc sample_date mon/day/yr",
    "clock": "hh:mm hh:mm:ss time_of_day",
    "year": "yr yyyy decimal_year",
    "month": "mon mo",
    "day": "dd",
    "day_of_year": "doy yearday",
    "hour": "hh hr",
    "minute": "",
    "second": "ss",
    "lat": "latitude ylat nav_lat etopo60y valid_lat_month",
    "lon": "longitude long lng xlon nav_lon etopo60x valid_lon_month",
    "depth": "sample_depth depth_water ctddepth deptht lev",
    "pressure": "ctdprs pres press ctd_pressure sea_water_pressure",
    "cruise": "expocode cruise_id",
    "station": "stnnbr",
    "cast": "castno",
    "temperature": "ctdtmp temp ctd_temperature sea_water_temperature t",
    "theta": "potential_temperature thetao ptemp sea_water_potential_temperature",
    "salinity": "salnty bottle_salinity psal sal salt practical_salinity sea_water_salinity"
    " sea_water_practical_salinity so ctdsal ctd_salinity s",
    "oxygen": "doxy o2 oxy dissolved_oxygen ctdoxy ctd_oxygen",
    "aou": "",
    "nitrate": "nitrat no3",
    "phosphate": "phspht po4",
    "silicate": "silcat si sio4 sio2 sioh4",
    "dic": "tco2 tcarbn total_carbon dissic dissolved_inorganic_carbon",
    "alkalinity": "talk alkali total_alkalinity alk ta",
    "ph": "phtsinsitutp ph_in_situ_total ph_insitu ph_total ph_tot",
    "sst": "sea_surface_temperature tos analysed_sst",
    "sss": "sea_surface_salinity sos",
    "mld": "mixed_layer_depth mixed_layer mlotst mld_dr003 dbss_obml hmxl",
    "chl": "chlor_a chla chlorophyll chl_mean",
    "xco2": "xco2air",
    "fco2": "fco2rec fco2_recommended fco2_ave_weighted fco2_ave_wtd valid_fco2_ave_weighted_month"
    " fco2water_sst_wet fco2water fco2_sw",
    "pco2": "spco2 pco2water_sst_wet pco2water pco2_sw",
    "count": "fco2_count_nobs valid_fco2_count_nobs_month nobs",
    "slp": "msl mslp psl mean_sea_level_pressure",
    "wind": "wind_speed wspd ws",
    "wind_moment2": "",
    "ice": "icec siconc sea_ice_fraction ice_coverage",
    "elevation": "rose",
}
# Matched exactly, or a cell of "NaN" would pass for the heading `n_an`.
_WORLD_OCEAN_ATLAS = {
    "t_an": "temperature",
    "s_an": "salinity",
    "o_an": "oxygen",
    "n_an": "nitrate",
    "p_an": "phosphate",
    "i_an": "silicate",
}
NAMES = tuple(_SPELLINGS)
# A float's chemical sensors are biased until adjusted, whatever the flag says. Its CTD is not.
SENSORS = ("oxygen", "nitrate", "ph")
_UNIT_IN_BRACKETS = re.compile(r"(.+?)\s*(?:\[(.*?)\]|\((.*?)\))(?:\s+\(.*)?", re.DOTALL)


def plain(text: str) -> str:
    """`text` without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).lower())


_MEANINGS = {
    plain(spelling): (name, rank)
    for name, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate([name, *spellings.split()])
}


def split_unit(heading: str) -> tuple[str, str]:
    """`"Oxygen [ml/l]"` as `("Oxygen", "ml/l")`. The unit is empty where the heading gives none."""
    match = _UNIT_IN_BRACKETS.fullmatch(heading.strip())
    if match is None:
        return heading.strip(), ""
    return match[1], (match[2] or match[3] or "").strip()


def meaning(text: str) -> tuple[str, int] | None:
    """Our name for a provider's, with its rank among the spellings of that name (0 is preferred)."""
    label = split_unit(text)[0]
    if label in _WORLD_OCEAN_ATLAS:
        return _WORLD_OCEAN_ATLAS[label], 50
    key = plain(label)
    return _MEANINGS.get(key) or _MEANINGS.get(key.removeprefix("g2"))


def canonical_name(text: str) -> str | None:
    """Our name for a provider's column, variable or coordinate, or None if we have none."""
    found = meaning(text)
    return found[0] if found else None
