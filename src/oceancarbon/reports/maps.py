"""Global maps on an equal-area projection, so that what looks large is large."""

import cmocean
import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.ticker import FuncFormatter, NullFormatter
from numpy.typing import ArrayLike
from scipy import ndimage

from oceancarbon.errors import InputError
from oceancarbon.readers.sphere import cell_edges, wrap_longitude
from oceancarbon.reports.canvas import INK, axis_label, canvas, degree_label, finish
from oceancarbon.reports.page import Figure

_LAND = "#c9c6bf"
_DIVERGING = ("balance", "curl", "delta", "diff", "tarn")


def global_map(
    field: xr.DataArray,
    caption: str,
    *,
    label: str,
    units: str | None = None,
    colours: str = "thermal",
    limits: tuple[float, float] | None = None,
    log: bool = False,
    land: xr.DataArray | None = None,
) -> Figure:
    """Map a field on a regular (lat, lon) grid.

    `units` default to the field's attribute. `colours` names a cmocean map, reversed by the suffix "_r".
    `limits` default to the 1st and 99th percentiles, made symmetric about zero for a diverging map.
    Missing cells are drawn as land; given a boolean `land`, missing ocean cells stay white instead.
    """
    if set(field.dims) != {"lat", "lon"}:
        raise InputError(
            f"A map needs the dimensions lat and lon, not {field.dims}. Select or average the rest."
        )
    title = axis_label(label, units or field.attrs.get("units"))
    field = _west_to_east(field)
    is_land = (field.isnull() if land is None else _west_to_east(land)).to_numpy().astype(bool)
    values = field.to_numpy().astype(float)
    values[is_land | (log & (values <= 0))] = np.nan
    known = values[np.isfinite(values)]
    low, high = limits or _default_limits(known, symmetric=colours.removesuffix("_r") in _DIVERGING)

    with canvas(height=5.1) as axes:
        lon, lat = field["lon"].to_numpy(), field["lat"].to_numpy()
        norm = (LogNorm if log else Normalize)(low, high)
        mesh = axes.pcolormesh(*_corners(lon, lat), values, cmap=cmocean.cm.cmap_d[colours], norm=norm)
        _draw_land(axes, lon, lat, is_land)
        _draw_graticule(axes)
        extend = ("neither", "min", "max", "both")[(known < low).any() + 2 * (known > high).any()]
        bar = axes.figure.colorbar(
            mesh, location="bottom", shrink=0.6, aspect=35, pad=0.06, extend=extend, label=title
        )
        if log:
            bar.ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            bar.ax.xaxis.set_minor_formatter("{x:g}" if high < 10 * low else NullFormatter())
        return finish(axes, caption)


def category_map(numbers: xr.DataArray, caption: str) -> Figure:
    """Map areas that are numbered from 1, on a regular (lat, lon) grid, each with its number inside. Land is 0."""
    numbers = _west_to_east(numbers)
    lon, lat, values = numbers["lon"].to_numpy(), numbers["lat"].to_numpy(), numbers.to_numpy()
    with canvas(height=4.4) as axes:
        palette = colormaps["tab20"]([*range(14), *range(16, 20)])  # Its greys would pass for land.
        axes.pcolormesh(*_corners(lon, lat), palette[(values - 1) % len(palette)])
        _draw_land(axes, lon, lat, values == 0)
        _draw_graticule(axes)
        for number in np.unique(values[values > 0]):
            inland = ndimage.distance_transform_edt(np.pad(values == number, 1))[1:-1, 1:-1]
            row, column = np.unravel_index(np.argmax(inland), values.shape)
            x, y = map(float, equal_earth(lon[column], lat[row]))
            axes.text(x, y, str(number), ha="center", va="center", fontweight="bold")
        return finish(axes, caption)


def equal_earth(lon: ArrayLike, lat: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Degrees to (x, y) on the unit sphere's Equal Earth projection (Šavrič, Patterson and Jenny 2019)."""
    northing = np.polynomial.Polynomial([0, 1.340264, 0, -0.081106, 0, 0, 0, 0.000893, 0, 0.003796])
    angle = np.arcsin(np.sqrt(3) / 2 * np.sin(np.radians(lat)))
    return 2 / np.sqrt(3) * np.radians(lon) * np.cos(angle) / northing.deriv()(angle), northing(angle)


def _west_to_east(field: xr.DataArray) -> xr.DataArray:
    return (
        field.assign_coords(lon=wrap_longitude(field["lon"])).sortby(["lat", "lon"]).transpose("lat", "lon")
    )


def _corners(lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return equal_earth(*np.meshgrid(cell_edges(lon).clip(-180, 180), cell_edges(lat).clip(-90, 90)))


def _draw_land(axes: Axes, lon: np.ndarray, lat: np.ndarray, is_land: np.ndarray) -> None:
    axes.pcolormesh(*_corners(lon, lat), np.where(is_land, 1, np.nan), cmap=ListedColormap([_LAND]))
    if is_land.any() and not is_land.all():
        axes.contour(*equal_earth(*np.meshgrid(lon, lat)), is_land, [0.5], colors=INK, linewidths=0.4)


def _default_limits(known: np.ndarray, symmetric: bool) -> tuple[float, float]:
    if not known.size:
        return 1, 2
    low, high = np.percentile(known, [1, 99])
    if low == high:
        low, high = known.min(), known.max()
    return (-max(-low, high), max(-low, high)) if symmetric else (low, high)


def _draw_graticule(axes: Axes) -> None:
    pole_to_pole = np.linspace(-90, 90, 91)
    for lon in range(-180, 181, 60):
        outline = abs(lon) == 180
        axes.plot(
            *equal_earth(lon, pole_to_pole),
            color=INK,
            lw=0.7 if outline else 0.3,
            alpha=1 if outline else 0.3,
        )
        if not outline:
            _degrees(axes, lon, "WE", equal_earth(lon, -90), (0, -9))
    for lat in range(-90, 91, 30):
        outline = abs(lat) == 90
        x, y = equal_earth([-180, 180], [lat, lat])
        axes.plot(x, y, color=INK, lw=0.7 if outline else 0.3, alpha=1 if outline else 0.3)
        if not outline:
            _degrees(axes, lat, "SN", (x[0], y[0]), (-11 - abs(lat) / 4, 0))
    axes.set(aspect="equal", xlim=(-2.9, 2.9), ylim=(-1.33, 1.33))
    axes.set_axis_off()


def _degrees(axes: Axes, angle: int, sides: str, at: tuple, offset: tuple[float, float]) -> None:
    text = degree_label(angle, sides)
    axes.annotate(text, at, offset, textcoords="offset points", ha="center", va="center", fontsize=8)
