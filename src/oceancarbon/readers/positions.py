"""Latitudes and longitudes that one column does not give alone, or whose sign is in doubt."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.readers.cells import HEMISPHERES, refuse_cell
from oceancarbon.readers.headings import stem
from oceancarbon.readers.options import unit_option

if TYPE_CHECKING:
    from oceancarbon.readers.quality import Quality

# West, east, south and north of land that no sea reaches, where western longitudes land if they lose their sign.
_INLAND = (
    (0, 32, 7, 29.5),  # the Sahara and the Sahel
    (16, 32, -27, 7),  # central and southern Africa
    (3, 23, 46.5, 50.5),  # central Europe
    (23, 56, 48, 56),  # eastern Europe
    (43, 47.5, 18, 36),  # Arabia
    (56, 116, 28, 65),  # central Asia
    (74, 80, 17, 28),  # India
    (116, 134, 45, 70),  # eastern Siberia
    (123, 145, -31, -20),  # Australia
)
_FEWEST_INLAND = 3
_HEMISPHERE_HEADINGS = "|[nsew]|ns|ew|northsouth|eastwest|hem(i|isphere)?|dir(ection)?|ref"


def completed(degrees: pd.Series, heading: str, name: str, quality: "Quality") -> pd.Series:
    """With the minutes, seconds and hemisphere that the next columns hold, as in `Lat deg, Lat min, N/S`."""
    raw = quality.raw
    following = [*raw.headings[raw.headings.index(heading) + 1 :], "none", "none"]
    for ending, per_degree in ((r"min(ute)?s?", 60), (r"sec(ond)?s?", 3600)):
        # `lat_min` is a minimum where it stands before `lat_max`, or after fractions of a degree.
        if not _is_about(following[0], name, ending) or (
            per_degree == 60 and (stem(following[1]).endswith("max") or (degrees % 1 > 0).any())
        ):
            break
        part = quality.numbers(following.pop(0))
        refuse_cell(part, (part < 0) | (part > 60), f"but as a part of {heading!r} it lies between 0 and 60")
        degrees = degrees + np.copysign(part.fillna(0) / per_degree, degrees)
    if not _is_about(following[0], name, _HEMISPHERE_HEADINGS):
        return degrees
    cells = raw.column(following[0])
    letters = (
        cells.astype("string").str.strip().str.upper().str.replace(r"(ORTH|OUTH|AST|EST)$", "", regex=True)
    )
    signs = letters.map(HEMISPHERES[name]).astype(float)
    if signs.isna().all():
        return degrees
    refuse_cell(
        cells, signs.isna() & degrees.notna(), f"but {heading!r} needs {' or '.join(HEMISPHERES[name])}"
    )
    refuse_cell(degrees, (degrees < 0) & (signs > 0), f"which contradicts {following[0]!r}; correct one")
    return degrees.abs() * signs


def _is_about(heading: str, name: str, ending: str) -> bool:
    return re.fullmatch(rf"({name}(g|itude|gitude)?)?({ending})", stem(heading)) is not None


def refuse_inland(lat: np.ndarray, lon: np.ndarray, heading: str) -> None:
    """For longitudes of no declared direction. Those that put a track on land probably count west."""
    if (lon < 0).any():
        return
    inland = np.any([(w < lon) & (lon < e) & (s < lat) & (lat < n) for w, e, s, n in _INLAND], axis=0)
    if inland.sum() >= max(_FEWEST_INLAND, np.isfinite(lon).sum() / 2):
        row = inland.argmax()
        raise InputError(
            f"most of its positions, like {lat[row]:g}°N {lon[row]:g}°E, lie far inland, so {heading!r} may count "
            f"west as positive; say so with {unit_option('lon', 'degrees_west')}, or else give degrees_east"
        )
