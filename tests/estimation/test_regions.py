import numpy as np
import pandas as pd
import pytest

from oceancarbon.estimation.regions import atlantic_weight, in_atlantic, wrap_longitude


def in_polygon(x, y, corners):
    """Ray casting, with edges inside."""
    inside, on_edge = np.zeros(x.shape, bool), np.zeros(x.shape, bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        side = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
        on_edge |= (side == 0) & ((x - x0) * (x - x1) <= 0) & ((y - y0) * (y - y1) <= 0)
        inside ^= ((y0 > y) != (y1 > y)) & (side * (y1 - y0) > 0)
    return inside | on_edge


def test_the_region_is_the_union_of_espers_polygons(reference_data):
    lon, lat = np.meshgrid(np.arange(0, 360.1, 0.5), np.arange(-90, 90.1, 0.5))
    polygons = (
        pd.read_csv(reference_data / "esper" / "polygons.csv").query("polygon != 'Bering'").groupby("polygon")
    )
    assert len(polygons) == 5
    expected = np.any([in_polygon(lon, lat, part[["lon", "lat"]].to_numpy()) for _, part in polygons], axis=0)
    np.testing.assert_array_equal(in_atlantic(lon, lat), expected)


@pytest.mark.parametrize(
    ("lon", "lat", "weight"),
    [
        (-30, 20, 1),
        (200, 0, 0),
        (18, 35, 1),
        (190, 65, 1 / 3),
        (-20, -41, 0.3),
        (20, -37, 7 / 8),
        (20.01, -37, 0),
    ],
)
def test_blending_weights(lon, lat, weight):
    assert atlantic_weight([lon, lon - 360, lon + 360], lat) == pytest.approx(weight)


def test_both_ends_of_the_longitudes_stay_as_given():
    assert wrap_longitude([0, 360, -360, -400, 370, 720]).tolist() == [0, 360, 360, 320, 10, 0]
