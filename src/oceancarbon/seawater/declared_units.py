"""Honours the `units` attribute of DataArrays given to the seawater functions."""

from collections.abc import Mapping
from typing import Any

from oceancarbon.readers import units
from oceancarbon.seawater.containers import is_data_array

# Arguments that the table of units knows under another name.
_NAMES = {"pressure_hpa": "slp", "wind_speed": "wind", "wind_squared": "wind_moment2"}


def in_our_units(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """`inputs`, converted from the units that they declare."""
    converted = dict(inputs)
    per_volume = {}
    for name, value in inputs.items():
        unit = value.attrs.get("units") if is_data_array(value) else None
        if not unit:
            continue
        if units.is_per_volume(str(unit), _NAMES.get(name, name)):
            per_volume[name] = unit
        else:
            converted[name] = units.convert(value, str(unit), _NAMES.get(name, name))
    if per_volume:
        import gsw

        salinity = gsw.SR_from_SP(converted["salinity"])
        # Potential density, as the file readers use.
        density = gsw.pot_rho_t_exact(salinity, converted["temperature"], converted["pressure"], 0) / 1000
        converted |= {
            name: units.convert(inputs[name], unit, name, density) for name, unit in per_volume.items()
        }
    return converted
