"""Ocean carbon products from observations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oceancarbon.errors import InputError as InputError
    from oceancarbon.errors import OceanCarbonError as OceanCarbonError
    from oceancarbon.estimation.estimate import estimate as estimate
    from oceancarbon.estimation.floats import calibrate_float as calibrate_float
    from oceancarbon.readers.tables import read_table as read_table
    from oceancarbon.seawater.carbonate import carbonate as carbonate
    from oceancarbon.seawater.flux import air_sea_flux as air_sea_flux
    from oceancarbon.stations.fill import fill_gaps as fill_gaps
    from oceancarbon.store.products import open_product as open_product
    from oceancarbon.store.products import versions as versions
    from oceancarbon.surface.track import sample as sample
    from oceancarbon.surface.uptake import ocean_uptake as ocean_uptake

__version__ = "0.1.0"

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "InputError": "errors",
    "OceanCarbonError": "errors",
    "read_table": "readers.tables",
    "open_product": "store.products",
    "versions": "store.products",
    "sample": "surface.track",
    "ocean_uptake": "surface.uptake",
    "air_sea_flux": "seawater.flux",
    "calibrate_float": "estimation.floats",
    "carbonate": "seawater.carbonate",
    "estimate": "estimation.estimate",
    "fill_gaps": "stations.fill",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'oceancarbon' has no attribute {name!r}")
    return getattr(import_module(f"oceancarbon.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
