"""What the data of all products say about themselves, after the CF conventions."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from oceancarbon import __version__

_AXES = {
    "time": {"standard_name": "time", "axis": "T", "units_metadata": "leap_seconds: none"},
    "depth": {"standard_name": "depth", "axis": "Z", "units": "m", "positive": "down"},
    "lat": {"standard_name": "latitude", "axis": "Y", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "axis": "X", "units": "degrees_east"},
}


def global_attributes(
    *, title: str, method: str, history: str, credits: Iterable[str], simulated: bool
) -> dict[str, Any]:
    return {
        "Conventions": "CF-1.11",
        "title": title,
        "source": f"oceancarbon {__version__}: {method}",
        "history": history,
        "references": "; ".join(credits) or "see manifest.json",
        "simulated": str(simulated).lower(),
    }


def axis_attributes(name: str, bounds: bool = True) -> dict[str, str]:
    """Of time, depth, lat or lon as a dimension. With `bounds`, the dataset must hold `NAME_bounds`."""
    described = _AXES[name] | {"long_name": _AXES[name]["standard_name"]}
    return described | {"bounds": f"{name}_bounds"} if bounds else described


def position_attributes(name: str) -> dict[str, str]:
    """Of lat or lon where it is no dimension, as at stations or on a curvilinear grid."""
    return {key: value for key, value in axis_attributes(name, bounds=False).items() if key != "axis"}


def month_bounds(months: np.ndarray) -> np.ndarray:
    """The first instant of each datetime64[M] and of the next, as (months, 2)."""
    return np.column_stack([months, months + np.timedelta64(1, "M")]).astype("datetime64[s]")
