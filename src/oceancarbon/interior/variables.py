"""The variables of the product `interior`, with their CF attributes."""

from typing import Any

import numpy as np

from oceancarbon.interior.config import INPUTS
from oceancarbon.store.shards import Sharded

SLAB_LEVELS = 10
SHARD = (1, SLAB_LEVELS)
"""One month of ten levels, in 16 tiles: a map reads one shard, and a profile a tile of every tenth level's."""

CHEMISTRY = ("pco2", "ph", "omega_aragonite", "omega_calcite")
FLAGS = {
    name: 1 << bit
    for bit, name in enumerate([*(f"{name}_filled" for name in INPUTS), "annual_mean_only", "unusual_water"])
}

_ALKALINITY = "sea_water_alkalinity_per_unit_mass_expressed_as_mole_equivalent"
_PER_KG = "umol kg-1"


def _field(name: str, long_name: str, units: str, steps: str = "time", **more: Any) -> Sharded:
    attributes = {"long_name": long_name, "units": units, **more}
    return Sharded(name, np.float32, attributes, (steps, "depth", "lat", "lon"), SHARD)


def _estimated(name: str, long_name: str, **more: str) -> list[Sharded]:
    interval = f"half-width of the 68 % interval of {name}"
    return [
        _field(
            name,
            long_name,
            _PER_KG,
            ancillary_variables=f"{name}_uncertainty {name}_sample_uncertainty flags",
            **more,
        ),
        _field(
            f"{name}_uncertainty",
            f"{interval}, for water as the atlas describes it",
            _PER_KG,
            comment="From withheld cruises, estimated from their own temperature, salinity, oxygen and nutrients.",
        ),
        _field(
            f"{name}_sample_uncertainty",
            f"{interval}, for a single water sample",
            _PER_KG,
            comment="From withheld cruises, estimated from the atlas. It includes the atlas's error, and eddies.",
        ),
    ]


MONTHLY = [
    *_estimated("dic", "dissolved inorganic carbon"),
    *_estimated("alkalinity", "total alkalinity", standard_name=_ALKALINITY),
    _field(
        "pco2",
        "partial pressure of CO2, at in situ temperature and a gas pressure of one atmosphere",
        "uatm",
        standard_name="partial_pressure_of_carbon_dioxide_in_sea_water",
    ),
    _field("ph", "pH in situ, total scale", "1", standard_name="sea_water_ph_reported_on_total_scale"),
    _field("omega_aragonite", "saturation state of aragonite", "1"),
    _field("omega_calcite", "saturation state of calcite", "1"),
    _field(
        "temperature",
        "in situ temperature of the atlas",
        "degC",
        standard_name="sea_water_temperature",
        units_metadata="temperature: on_scale",
    ),
    _field("salinity", "practical salinity of the atlas", "1", standard_name="sea_water_practical_salinity"),
    Sharded(
        "flags",
        np.int64,
        {
            "long_name": "how the inputs were obtained",
            "flag_masks": list(FLAGS.values()),
            "flag_meanings": " ".join(FLAGS),
            "comment": "A filled input was taken from the annual mean or from the nearest cell of the level. "
            "Unusual water has an input beyond those of nearly all bottles, and its uncertainty is too small.",
        },
        ("time", "depth", "lat", "lon"),
        SHARD,
    ),
]
YEARLY = [
    _field("dic_annual_mean", "mean of the twelve months of dic", _PER_KG, "year"),
    _field("dic_amplitude", "seasonal amplitude of dic: highest month less lowest", _PER_KG, "year"),
]
