"""The rest of the carbonate system, from mapped fCO2 and estimated alkalinity."""

from collections.abc import Mapping

import numpy as np

from oceancarbon.estimation.estimate import estimate
from oceancarbon.estimation.loading import load_parameters
from oceancarbon.estimation.outputs import Flag
from oceancarbon.seawater.carbonate import carbonate
from oceancarbon.store.pieces import code_version, digest
from oceancarbon.surface.config import CarbonateSettings

_SALINITY_AND_TEMPERATURE = 8
"""ESPER's equation."""
_FROM_SOLVER = ("dic", "ph", "omega_aragonite")
_LOWEST_ALKALINITY = 100.0
"""µmol/kg, that of the softest river water."""


def alkalinity_parameters() -> str:
    """The name of the set that estimates alkalinity."""
    return load_parameters("bundled").label


def chemistry_key(settings: CarbonateSettings) -> str:
    """All that decides the chemistry, beyond the fields that it is given."""
    return digest(settings, alkalinity_parameters(), code_version("estimation"))


def surface_chemistry(
    settings: CarbonateSettings,
    lat: np.ndarray,
    lon: np.ndarray,
    fields: Mapping[str, np.ndarray],
) -> dict[str, np.ndarray]:
    """`alkalinity`, `dic` (µmol/kg), `ph` and `omega_aragonite`, each with its 1σ, and `alkalinity_extrapolated`.

    The uncertainties hold those of fCO2, of the alkalinity estimate, of salinity and of the equilibrium
    constants. Nutrients count as zero.
    """
    sst, sss, fco2, fco2_uncertainty = (fields[name] for name in ("sst", "sss", "fco2", "fco2_uncertainty"))
    place = {"lat": lat, "lon": lon, "depth": 0.0, "temperature": sst, "salinity": sss}
    estimated = estimate(place, "alkalinity", _SALINITY_AND_TEMPERATURE)
    name = f"alkalinity_eq{_SALINITY_AND_TEMPERATURE}"
    alkalinity = np.maximum(estimated[name], _LOWEST_ALKALINITY)
    # Rain and evaporation change alkalinity in proportion to salinity.
    from_salinity = alkalinity / np.maximum(sss, 1) * settings.salinity_uncertainty
    uncertainty = np.hypot(estimated[f"{name}_uncertainty"], from_salinity)
    solved = carbonate(
        alkalinity=alkalinity,
        fco2=fco2,
        temperature=sst,
        salinity=sss,
        outputs=_FROM_SOLVER,
        uncertainties={"alkalinity": uncertainty, "fco2": fco2_uncertainty},
    )
    return {
        "alkalinity": alkalinity,
        "alkalinity_uncertainty": uncertainty,
        "alkalinity_extrapolated": (estimated[f"{name}_flag"] & Flag.OUTSIDE_TRAINED_RANGE) > 0,
        **{key: solved[key] for name in _FROM_SOLVER for key in (name, f"{name}_uncertainty")},
    }
