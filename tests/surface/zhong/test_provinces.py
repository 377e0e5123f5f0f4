import numpy as np

from oceancarbon.readers.regrid import Grid
from oceancarbon.surface.zhong.provinces import Provinces, divide_by_land

GRID = Grid(5)
LAT, LON = np.meshgrid(GRID.lat, GRID.lon, indexing="ij")
SEA = (abs(LAT) < 60) & ~((abs(LON + 90) < 5) | (abs(LON - 20) < 10))
"""Two basins, one of them across the date line."""
ATLANTIC = (LON > -90) & (LON < 20)
BANDS = np.where(abs(LAT) < 20, 1, 2) * SEA


def observed(where, years=range(2000, 2004)):
    lat, lon = LAT[where & SEA], LON[where & SEA]
    return {
        "lat": np.tile(lat, len(years)),
        "lon": np.tile(lon, len(years)),
        "year": np.repeat(years, len(lat)),
    }


def provinces_of(classes, rows=None, least=100):
    return Provinces.covering(divide_by_land(classes, 10), SEA, rows or observed(SEA), least)


def same_partition(numbers, expected):
    return (
        len(set(zip(numbers[SEA], expected[SEA], strict=True)))
        == len(set(numbers[SEA]))
        == len(set(expected[SEA]))
    )


def test_land_divides_a_class_but_neither_the_date_line_nor_other_water_does():
    provinces = provinces_of(BANDS)
    assert same_partition(provinces.numbers, BANDS + 2 * ATLANTIC)
    assert not provinces.numbers[~SEA].any()
    assert provinces.all == range(1, 5)


def test_an_island_joins_the_province_around_it():
    classes = BANDS.copy()
    classes[(abs(LAT - 42.5) < 6) & (abs(LON + 42.5) < 6)] = 1
    assert (classes != BANDS).sum() == 9
    assert same_partition(provinces_of(classes).numbers, BANDS + 2 * ATLANTIC)


def test_a_province_with_few_observations_or_years_joins_its_neighbour_by_sea():
    thin = ATLANTIC & (BANDS == 1)
    one_year = observed(thin, [2000] * 5)
    for rows in (
        observed(~thin),
        {name: np.r_[one_year[name], each] for name, each in observed(~thin).items()},
    ):
        assert same_partition(provinces_of(BANDS, rows).numbers, np.where(ATLANTIC, 3, BANDS))
    assert provinces_of(BANDS, least=10**6).all == range(1, 2)


def test_the_boundary_area_reaches_five_cells_and_stops_at_land():
    provinces, rows = provinces_of(BANDS), observed(SEA, [2000])
    [number] = provinces.of({"lat": np.array([0.0]), "lon": np.array([-40.0])})
    np.testing.assert_array_equal(provinces.trains(number, rows, 5), (ATLANTIC & (abs(LAT) < 45))[SEA])
    np.testing.assert_array_equal(provinces.trains(number, rows, 0), provinces.of(rows) == number)


def test_provinces_survive_as_text_and_serve_positions_on_land():
    provinces = provinces_of(BANDS)
    again = Provinces.from_text(provinces.as_text())
    np.testing.assert_array_equal(again.numbers, provinces.numbers)
    coast, sea = again.of({"lat": np.array([0.0, 0.0]), "lon": np.array([11.0, 5.0])})
    assert coast == sea
