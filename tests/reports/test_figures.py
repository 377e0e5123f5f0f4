import io

import cmocean
import matplotlib.colors
import matplotlib.image
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.reports.canvas import COLOURS, axis_label
from oceancarbon.reports.figures import Line, bars, series
from oceancarbon.reports.maps import category_map, equal_earth, global_map

LAT, LON = np.arange(-87.5, 90, 5), np.arange(-177.5, 180, 5)
GRID = xr.DataArray(np.zeros((36, 72)), {"lat": LAT, "lon": LON}, attrs={"units": "uatm"})


def pixels(figure, colour):
    """The rows and columns that are painted in `colour`."""
    image = matplotlib.image.imread(io.BytesIO(figure.png))[..., :3]
    return np.nonzero(np.abs(image - matplotlib.colors.to_rgb(colour)).max(axis=-1) < 0.005)


@pytest.mark.parametrize(
    ("units", "shown"),
    [("mol m-2 yr-1", "x (mol m⁻² yr⁻¹)"), ("uatm", "x (µatm)"), ("1e-3", "x (1e-3)"), ("1", "x")],
)
def test_units_are_typeset(units, shown):
    assert axis_label("x", units) == shown


def test_the_projection_keeps_areas():
    lat = np.linspace(-90, 90, 2001)
    x, y = equal_earth(180, lat)
    assert np.trapezoid(2 * x, y) == pytest.approx(4 * np.pi, rel=1e-5)
    assert np.trapezoid(2 * x[lat >= 0][:501], y[lat >= 0][:501]) == pytest.approx(2**0.5 * np.pi, rel=1e-5)


def test_a_map_puts_values_and_land_where_they_are():
    field = (GRID + ((GRID.lat > 0) & (GRID.lon > 0))).where((GRID.lat > 0) | (GRID.lon > 0))
    figure = global_map(field, "", label="x", units="1")
    high, land = pixels(figure, cmocean.cm.thermal(1.0)), pixels(figure, "#c9c6bf")
    assert len(high[0]) == pytest.approx(len(land[0]), rel=0.03)
    assert np.median(high[0]) < np.median(land[0]) - 200
    assert np.median(high[1]) > np.median(land[1]) + 400

    turned = field.assign_coords(lon=field.lon % 360).sortby("lon").isel(lat=slice(None, None, -1)).T
    assert global_map(turned, "", label="x", units="1") == figure


@pytest.mark.parametrize("field", [GRID, GRID.where(False)], ids=["constant", "empty"])
@pytest.mark.parametrize("options", [{"colours": "balance"}, {"log": True}], ids=str)
def test_missing_ocean_is_not_drawn_as_land(field, options):
    figure = global_map(field, "", label="x", land=GRID > 0, **options)
    assert len(pixels(figure, "#c9c6bf")[0]) < 1000


def test_a_map_needs_units_and_two_dimensions():
    with pytest.raises(InputError, match="no units"):
        global_map(GRID.drop_attrs(), "", label="x")
    with pytest.raises(InputError, match="lat and lon"):
        global_map(GRID.expand_dims("time"), "", label="x")


def test_series_draw_their_lines_and_bands():
    time, values = pd.date_range("2000", periods=48, freq="MS"), np.ones(48)
    lines = [Line("$\\not math$", time, values, (values - 0.2, values + 0.2)), Line("low", time, -values)]
    figure = series(lines, "", label="Uptake", units="PgC/yr", zero=True)
    upper, lower = (np.median(pixels(figure, colour)[0]) for colour in COLOURS[:2])
    band = pixels(figure, 0.82 + 0.18 * np.array(matplotlib.colors.to_rgb(COLOURS[0])))[0]
    assert np.ptp(np.percentile(band, [1, 99])) == pytest.approx(0.2 * (lower - upper), rel=0.1)


def test_bars_are_in_proportion():
    frame = pd.DataFrame({"a": [10, 20, np.nan], "b": [5, -5, 5]}, ["Atlantic", "Pacific", "Arctic"])
    figure = bars(frame, "", label="RMSE", units="uatm")
    a, b = (len(pixels(figure, colour)[0]) for colour in COLOURS[:2])
    assert a / b == pytest.approx(2, rel=0.05)


def test_a_category_map_gives_each_area_its_colour():
    figure = category_map((GRID + 1 + 2 * (GRID.lon > 0)).where(GRID.lat > 0, 0).astype(int), "")
    west, east, land = (pixels(figure, colour) for colour in ("tab:blue", "tab:orange", "#c9c6bf"))
    assert len(west[0]) == pytest.approx(len(east[0]), rel=0.03)
    assert len(land[0]) == pytest.approx(2 * len(east[0]), rel=0.05)
    assert west[1].max() <= east[1].min()
