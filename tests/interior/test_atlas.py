import shutil

import numpy as np
import pytest
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.estimation.predictors import potential_temperature, pressure_from_depth
from oceancarbon.interior.atlas import reconcile
from oceancarbon.interior.atlas.brackish import without_brackish_seas
from oceancarbon.interior.atlas.files import survey
from oceancarbon.interior.atlas.grid import Axes, Cells, Cube
from oceancarbon.interior.config import INPUTS
from oceancarbon.readers.regrid import Grid
from oceancarbon.simulation.atlas import LEVELS, gridded, write_atlas
from oceancarbon.surface.config import GriddedSource

FEW = LEVELS[::6]
GRID = Grid(10)
UNITS = dict.fromkeys(INPUTS, "umol/kg") | {"temperature": "degC", "theta": "degC", "salinity": "1"}


def layers_of(*paths, names=INPUTS, **settings):
    return {name: survey(name, [(GriddedSource(url="atlas", **settings), list(paths))]) for name in names}


def dataset(month=None, resolution=10, levels=FEW, names=INPUTS):
    fields, grid = gridded(resolution, month, levels=levels), Grid(resolution)
    variables = {name: (("depth", "lat", "lon"), fields[name], {"units": UNITS[name]}) for name in names}
    return xr.Dataset(variables, {"depth": levels, "lat": grid.lat, "lon": grid.lon})


def saved(folder, **datasets):
    for name, own in datasets.items():
        own.to_netcdf(folder / f"{name}.nc")
    return [folder / f"{name}.nc" for name in datasets]


def reconciled(paths, month=None, max_filled=0.05):
    layers = layers_of(*paths)
    cells = reconcile.wet_cells(layers)
    water = reconcile.annual_water(layers, cells, max_filled)
    if month:
        levels = reconcile.monthly_levels(layers, cells, 1500)
        water = reconcile.monthly_water(layers, cells, water, levels, month)
    return cells, {name: cells.spread(values) for name, values in water.items()}


@pytest.fixture(scope="module")
def woa13(tmp_path_factory):
    folder = tmp_path_factory.mktemp("woa13")
    write_atlas(folder, 10, edition=13)
    return folder


def test_woa13_is_read_with_its_units_and_its_depths_of_months(woa13):
    assert xr.open_dataset(woa13 / "woa13_all_i07_10d.nc", decode_times=False)["i_an"].shape == (
        1,
        43,
        18,
        36,
    )
    assert xr.open_dataset(woa13 / "woa13_decav_t07_10d.nc", decode_times=False)["t_an"].shape == (
        1,
        57,
        18,
        36,
    )
    shutil.copy(
        woa13 / "woa13_decav_t02_10d.nc", woa13 / "woa13_decav_t13_10d.nc"
    )  # A season, to be skipped.
    cells, water = reconciled(sorted(woa13.iterdir()), month=8)
    august, year = gridded(10, 8), gridded(10, None)
    assert cells.axes.shape == (102, 18, 36)
    assert not water["filled"].any()
    for name in INPUTS:
        monthly = 57 if name in INPUTS[:3] else 43
        expected = np.r_[august[name][:monthly], year[name][monthly:]]
        np.testing.assert_allclose(water[name], expected, rtol=1e-3, atol=1e-4)  # A litre weighs 2.6 % more.


def test_a_missing_or_repeated_month_is_named(woa13, tmp_path):
    files = sorted(woa13.glob("*_o??_*"))
    with pytest.raises(InputError, match="oxygen lacks month 7;"):
        layers_of(*files[:7], *files[8:], names=["oxygen"])
    renamed = shutil.copy(files[3], tmp_path / "march.nc")
    with pytest.raises(InputError, match=r"woa13_all_o00_10d.nc and march.nc give oxygen for the whole year"):
        layers_of(files[0], renamed, names=["oxygen"])


def test_months_without_their_annual_mean_do_not_pass_for_the_whole_ocean(woa13, tmp_path):
    with pytest.raises(InputError, match=r"temperature has only months, which end at 1500 m; .* t00"):
        layers_of(*sorted(woa13.glob("*_t??_*"))[1:], names=["temperature"])
    upper = dataset(levels=LEVELS[:57:4], names=["temperature"])
    with pytest.raises(
        InputError, match=r"temperature \(upper.nc\) ends at 1500 m, and its salinity at 5000 m"
    ):
        reconciled(saved(tmp_path, upper=upper, rest=dataset().drop_vars("temperature")))


def test_order_of_axes_and_range_of_longitude_do_not_matter(tmp_path):
    plain = dataset()
    odd = plain.assign_coords(lon=plain["lon"] % 360, depth=("depth", -100 * FEW, {"units": "cm"}))
    odd = odd.sortby("lon").sortby("lat", ascending=False).sortby("depth").transpose("lon", "depth", "lat")
    water = reconciled(saved(tmp_path, odd=odd.rename(lat="latitude", nitrate="no3")))[1]
    for name in INPUTS:
        np.testing.assert_array_equal(water[name], plain[name])


def test_potential_temperature_becomes_in_situ(tmp_path):
    plain = dataset()
    pressure = pressure_from_depth(FEW[:, None, None], GRID.lat[:, None])
    theta = plain["temperature"].copy(
        data=potential_temperature(plain["salinity"], plain["temperature"], pressure)
    )
    assert (plain["temperature"] - theta).max() > 0.3
    water = reconciled(saved(tmp_path, own=plain.drop_vars("temperature").assign(theta=theta)))[1]
    np.testing.assert_allclose(water["temperature"], plain["temperature"], atol=1e-4)


def test_another_grid_with_other_levels_is_interpolated(tmp_path):
    plain = dataset()
    other = dataset(resolution=4, levels=LEVELS[1::2], names=["nitrate"])
    water = reconciled(saved(tmp_path, most=plain.drop_vars("nitrate"), other=other))[1]
    assert np.array_equal(np.isnan(water["nitrate"]), plain["temperature"].isnull())
    assert np.nanmean(np.abs(water["nitrate"] - plain["nitrate"])) < 0.1


def test_months_on_another_grid_add_only_their_anomaly(tmp_path):
    months = [dataset(month, 6, LEVELS[:57:4], ["temperature"]) for month in range(1, 13)]
    biased = xr.concat(months, "month").assign_coords(month=range(1, 13))
    biased["temperature"].values += 3
    water = reconciled(saved(tmp_path, year=dataset(), months=biased), month=8)[1]
    august, year = dataset(8), dataset()
    assert abs(august - year)["temperature"][0].mean() > 1.5
    assert abs(august["temperature"] - water["temperature"])[0].mean() < 0.2
    np.testing.assert_array_equal(water["oxygen"], year["oxygen"])


@pytest.mark.parametrize("name", ["temperature", "silicate"])
def test_a_hole_is_filled_and_flagged(tmp_path, name):
    holed, at = dataset(), (3, 9, 2)
    truth = float(holed[name][at])
    holed[name][at] = np.nan
    water = reconciled(saved(tmp_path, holed=holed))[1]
    assert water[name][at] == pytest.approx(truth, rel=0.2)
    assert water["filled"][at] == water["filled"].sum() == 1 << INPUTS.index(name)


def relabelled(data, name, factor, unit):
    return data.assign({name: (data[name] * factor).assign_attrs(units=unit)})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d.drop_vars("silicate"), "No silicate was found"),
        (
            lambda d: d.assign(nitrate=d["nitrate"].where(d["depth"] < 800)),
            "nitrate .* no value at the levels from 800 to 5000 m",
        ),
        (lambda d: d.assign(oxygen=d["oxygen"].where(d["lat"] > 0)), r"oxygen .* lacks \d\d"),
        (lambda d: relabelled(d, "oxygen", 1 / 44, "umol/kg"), "oxygen is labelled 'umol/kg'"),
        (lambda d: relabelled(d, "phosphate", 1, "mol/kg"), "phosphate is labelled 'mol/kg'"),
        (lambda d: relabelled(d, "nitrate", 1, "furlongs"), "nitrate is given in 'furlongs'"),
        (lambda d: relabelled(d, "nitrate", 1, ""), "nitrate declares no unit"),
        (lambda d: d.assign(oxygen=d["oxygen"].isel(depth=0, drop=True)), "oxygen has no axis of depth"),
        (lambda d: d.assign(oxygen=d["oxygen"].expand_dims(season=4)), "oxygen has 4 steps"),
    ],
)
def test_what_cannot_be_reconciled_is_refused_by_name(tmp_path, spoil, message):
    with pytest.raises(InputError, match=message):
        reconciled(saved(tmp_path, spoilt=spoil(dataset())))


def test_the_median_filter_removes_spikes_and_keeps_gradients():
    wet = np.ones((12, 1, 2), bool)
    wet[8:, 0, 1] = False
    cells = Cells(Axes(np.arange(12.0), np.zeros(1), np.arange(2.0)), wet)
    profile = np.where(wet, 300 - 10 * np.arange(12.0)[:, None, None], np.nan)
    np.testing.assert_array_equal(reconcile.median_filtered(profile[wet], cells, 5), profile[wet])
    spiked = profile.copy()
    spiked[4:6] = 0
    assert np.abs(reconcile.median_filtered(spiked[wet], cells, 5) - profile[wet]).max() <= 20


@pytest.mark.parametrize(("levels", "widest_removed"), [(102, 2), (57, 1), (24, 0)])
def test_the_default_filter_is_narrower_on_fewer_levels(levels, widest_removed):
    cells = Cells(Axes(LEVELS[:levels], np.zeros(1), np.zeros(1)), np.ones((levels, 1, 1), bool))
    spikes = [np.isin(np.arange(levels), range(9, 9 + width)).astype(float) for width in (1, 2, 3)]
    assert sum(not reconcile.median_filtered(spike, cells, None).any() for spike in spikes) == widest_removed


def test_interpolation_wraps_round_the_globe_but_not_round_a_region():
    def at(lon, wanted):
        values = np.broadcast_to(np.asarray(lon, np.float32) % 360, (2, 2, len(lon)))
        axes = Axes(np.array([0.0, 10]), np.array([0.0, 10]), np.asarray(lon, float))
        return Cube(axes, values).at(*np.full((2, len(wanted)), 5.0), np.array(wanted))

    np.testing.assert_allclose(at(GRID.lon, [179, -179]), [179, 181])
    np.testing.assert_allclose(at([-175, -165, 165, 175], [180, -162, 0, -150]), [180, 195, np.nan, np.nan])


def test_the_real_two_degree_atlas_has_its_published_volume(reference_data):
    file = reference_data / "interior" / "woa18_annual_2deg.nc"
    cells = reconcile.wet_cells(layers_of(file))
    volume = np.nansum(cells.column_totals(np.ones(len(cells))) * cells.area)
    assert len(cells) == 200_160
    assert volume == pytest.approx(float(xr.open_dataset(file)["volume"].sum()), rel=0.01)


def test_real_woa13_nitrate_is_reconciled_with_another_grid(reference_data):
    folder = reference_data / "interior"
    layers = layers_of(folder / "woa18_annual_2deg.nc")
    cells = reconcile.wet_cells(layers)
    own = reconcile.annual_water(layers, cells, 0.05)["nitrate"]
    layers |= layers_of(folder / "woa13_nitrate_5deg_102lev.nc", names=["nitrate"])
    other = reconcile.annual_water(layers, cells, 0.1)["nitrate"]
    assert np.isfinite(other).all()
    assert np.median(other[own > 20] / own[own > 20]) == pytest.approx(
        1, abs=0.01
    )  # Per litre would be 1.027.


def test_brackish_enclosed_seas_are_left_out_but_not_a_fresh_shelf_or_a_salty_neighbour():
    axes = Axes(np.array([0.0, 50]), np.array([43.5, 58.5, 73.5]), np.array([20.5, 28.5, 35.5]))
    cells = Cells(axes, np.ones(axes.shape, bool))
    salinity = np.full(axes.shape, 35, np.float32)
    salinity[0, 0, 2], salinity[0, 1, 0], salinity[0, 2, 1] = 18, 7, 20

    kept, water, seas = without_brackish_seas(cells, {"salinity": salinity[cells.wet]})
    assert seas == ["Baltic Sea", "Black Sea"]
    salinity[:, 0, 2] = salinity[:, 1, 0] = np.nan
    np.testing.assert_array_equal(kept.spread(water["salinity"]), salinity)
