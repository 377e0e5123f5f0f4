"""The figures that only the interior needs."""

import cmocean
import numpy as np
import xarray as xr

from oceancarbon.reports.canvas import INK, axis_label, canvas, finish
from oceancarbon.reports.page import Figure

_FLOOR = "#c9c6bf"


def section(field: xr.DataArray, caption: str, *, label: str, contour: xr.DataArray) -> Figure:
    """A field of (depth, lat), with the line on which `contour`, a depth for each latitude, lies."""
    wet = field.notnull().any("depth").to_numpy()
    field, contour = (
        own.isel(lat=slice(wet.argmax(), len(wet) - wet[::-1].argmax())) for own in (field, contour)
    )
    low, high = np.nanpercentile(field, [10, 99.5])
    with canvas(height=4) as axes:
        mesh = axes.pcolormesh(
            field["lat"], field["depth"], field, cmap=cmocean.cm.matter, vmin=low, vmax=high
        )
        axes.plot(contour["lat"], contour, color="white", linewidth=3)
        axes.plot(contour["lat"], contour, color=INK, linewidth=1.2)
        axes.set(
            facecolor=_FLOOR, xlabel="Latitude (°N)", ylabel="Depth (m)", ylim=(float(field["depth"][-1]), 0)
        )
        axes.figure.colorbar(mesh, extend="both", label=axis_label(label, field.attrs["units"]))
        return finish(axes, caption)
