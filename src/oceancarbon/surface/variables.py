"""The variables of the product `surface`, with their CF attributes."""

from typing import Any

import numpy as np

from oceancarbon.surface.drivers import FLAG_BITS


def _described(long_name: str, units: str, standard_name: str | None = None, **more: str) -> dict[str, Any]:
    named = {"standard_name": standard_name} if standard_name else {}
    return {"long_name": long_name, "units": units, **named, **more}


def _driver_flags(long_name: str) -> dict[str, Any]:
    return {
        "long_name": long_name,
        "flag_masks": list(FLAG_BITS.values()),
        "flag_meanings": " ".join(FLAG_BITS),
    }


def _with_uncertainty(
    name: str, long_name: str, units: str, standard_name: str | None = None
) -> dict[str, Any]:
    error = f"{name}_uncertainty"
    return {
        name: _described(
            long_name, units, standard_name, ancillary_variables=f"{error} alkalinity_extrapolated"
        ),
        error: _described(
            f"half-width of the 68 % interval of {name}",
            units,
            standard_name and f"{standard_name} standard_error",
        ),
    }


FIELDS = {
    "fco2": _described(
        "fugacity of CO2 in surface water",
        "uatm",
        "fugacity_of_carbon_dioxide_in_sea_water",
        ancillary_variables="fco2_uncertainty observation_count driver_filled driver_from_climatology "
        "driver_carried",
    ),
    "pco2": _described(
        "partial pressure of CO2 in surface water",
        "uatm",
        "surface_partial_pressure_of_carbon_dioxide_in_sea_water",
    ),
    "fco2_uncertainty": _described(
        "half-width of the 68 % interval of fco2",
        "uatm",
        "fugacity_of_carbon_dioxide_in_sea_water standard_error",
        comment="The 95 % interval is 1.96 times as wide. Neither allows for carried drivers.",
    ),
    "co2_flux": _described(
        "air-sea CO2 flux, positive into the ocean",
        "mol m-2 yr-1",
        "surface_downward_mole_flux_of_carbon_dioxide",
        cell_measures="area: cell_area",
        comment="0.08766 transfer_velocity solubility (air_fco2 - fco2) (1 - ice)",
    ),
    "air_pco2": _described(
        "partial pressure of CO2 in moist air", "uatm", "surface_partial_pressure_of_carbon_dioxide_in_air"
    ),
    "air_fco2": _described("fugacity of CO2 in moist air", "uatm"),
    "transfer_velocity": _described(
        "gas transfer velocity of open water at the in-situ Schmidt number", "cm h-1"
    ),
    "solubility": _described("solubility of CO2", "mol L-1 atm-1"),
    "ice": _described("ice-covered fraction", "1", "sea_ice_area_fraction"),
    "sst": _described(
        "sea surface temperature", "degC", "sea_surface_temperature", units_metadata="temperature: on_scale"
    ),
    "sss": _described("practical salinity at the surface", "1", "sea_water_practical_salinity"),
    **_with_uncertainty(
        "alkalinity", "total alkalinity, estimated from salinity and temperature", "umol kg-1"
    ),
    **_with_uncertainty(
        "dic",
        "dissolved inorganic carbon",
        "umol kg-1",
        "moles_of_dissolved_inorganic_carbon_per_unit_mass_in_sea_water",
    ),
    **_with_uncertainty("ph", "pH on the total scale", "1", "sea_water_ph_reported_on_total_scale"),
    **_with_uncertainty("omega_aragonite", "saturation state of aragonite", "1"),
}
"""Float32, with a value in every ocean cell and NaN on land."""

TALLIES = {
    "observation_count": _described("observations of fCO2 in the cell and month", "1"),
    "driver_filled": _driver_flags("drivers whose gap was filled from other cells or seasons"),
    "driver_from_climatology": _driver_flags("drivers taken from a climatology"),
    "driver_carried": _driver_flags("late drivers, carried on from their last month until their data come"),
    "alkalinity_extrapolated": {
        "long_name": "salinity or temperature lies outside the range on which alkalinity was trained",
        "flag_values": [0, 1],
        "flag_meanings": "within outside",
    },
}
"""0 on land. Int64, since CF wants flags of their attributes' type, and Zarr's JSON gives int64."""

MONTHLY_VARIABLES = [
    *((name, np.float32, attributes) for name, attributes in FIELDS.items()),
    *((name, np.int64, attributes) for name, attributes in TALLIES.items()),
]
