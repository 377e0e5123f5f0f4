from functools import partial

import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.cli import app


def years(table):
    return (table.time - table.time.min()) / pd.Timedelta(days=365.25)


def with_errors(table, ph, nitrate=0):
    """`ph` is the error at the reference depth: an electrode's error in volts reads as less in warm water."""
    kelvin = table.temperature + 273.15
    deep = kelvin[(table.pressure - 1500).abs() < 50].mean()
    return table.assign(ph=table.ph + ph * deep / kelvin, nitrate=table.nitrate + nitrate)


@pytest.fixture(scope="module")
def truth():
    """A float in the South Pacific whose sensors read just what is estimated."""
    levels = pd.DataFrame(
        {
            "pressure": [5.0, 15, 1000, 1500],
            "temperature": [9.0, 9, 3.5, 2.5],
            "salinity": [34.2, 34.2, 34.4, 34.6],
            "oxygen": [285.0, 285, 200, 175],
        }
    )
    track = pd.DataFrame({"time": pd.date_range("2013-01-01", periods=60, freq="10D"), "lat": -50.0})
    table = track.assign(lon=np.linspace(-140, -120, 60)).merge(levels, "cross")
    estimates = oc.estimate(table, ["ph", "nitrate"])
    return table.assign(ph=estimates.ph_estimate, nitrate=estimates.nitrate_estimate)


@pytest.fixture(scope="module")
def soccom(reference_data):
    return oc.read_table(reference_data / "argo/9031SOOCNQC.TXT")


def test_offset_and_drift_are_recovered_and_removed(truth):
    result = oc.calibrate_float(with_errors(truth, 0.04 - 0.02 * years(truth), -1.5 + 0.6 * years(truth)))
    np.testing.assert_allclose(result.drift[["offset", "drift"]], [[0.04, -0.02], [-1.5, 0.6]], rtol=1e-6)
    np.testing.assert_allclose(
        result.samples[["ph_calibrated", "nitrate_calibrated"]], truth[["ph", "nitrate"]]
    )
    np.testing.assert_allclose(result.surface.pco2, oc.calibrate_float(truth).surface.pco2)
    assert (result.surface.pressure == 5).all()


def test_a_jump_is_found_or_can_be_given(truth):
    jumped = with_errors(truth, 0.06 * (truth.time >= "2013-10-01"))
    for breaks in (None, ["2013-10-01"]):
        np.testing.assert_allclose(oc.calibrate_float(jumped, breaks=breaks).samples.ph_calibrated, truth.ph)
    assert len(oc.calibrate_float(jumped, breaks=[]).drift.query("sensor == 'ph'")) == 1


def test_a_spike_does_not_bend_the_line_but_widens_its_profiles_uncertainty(truth):
    spiked = truth.time == truth.time[200]
    result = oc.calibrate_float(with_errors(truth, 0.2 * spiked))
    np.testing.assert_allclose(result.samples.ph_calibrated[~spiked], truth.ph[~spiked])
    np.testing.assert_allclose(result.samples.ph_calibrated_uncertainty[spiked], 0.2, rtol=0.01)


def test_raw_readings_are_preferred_and_any_index_is_kept(truth):
    table = truth.assign(ph_raw=truth.ph + 0.1).iloc[::-1].set_axis([7] * len(truth))
    result = oc.calibrate_float(table)
    assert result.drift.offset[0] == pytest.approx(0.1)
    assert result.samples.index.equals(table.index)


def test_a_failing_oxygen_sensor_is_no_jump_in_ph(truth):
    result = oc.calibrate_float(truth.assign(oxygen=truth.oxygen.where(truth.time < "2014-03-01", -999)))
    np.testing.assert_allclose(result.samples.ph_calibrated, truth.ph)


def test_next_years_float_is_calibrated_with_a_wider_uncertainty(truth):
    now, late = (oc.calibrate_float(truth.assign(time=truth.time + pd.DateOffset(years=n))) for n in (13, 15))
    assert (set(now.reference.flag), set(late.reference.query("sensor == 'ph'").flag)) == ({0}, {2})
    np.testing.assert_allclose(late.surface.pco2, now.surface.pco2, rtol=0.01)
    assert (late.surface.pco2_uncertainty > now.surface.pco2_uncertainty).all()


def test_the_readers_options_apply_to_a_file_and_to_a_table(truth, tmp_path):
    typed = truth.assign(oxygen=truth.oxygen * 1.0275 / 44.6596, lon=-truth.lon)
    typed.to_csv(tmp_path / "float.csv", index=False)
    for data in (typed, tmp_path / "float.csv"):
        with pytest.raises(oc.InputError, match="may be in ml/l"):
            oc.calibrate_float(data)
        result = oc.calibrate_float(data, units={"oxygen": "ml/l", "lon": "degrees_west"})
        np.testing.assert_allclose(result.samples.ph_calibrated, truth.ph, atol=2e-4)


def test_a_float_without_ph_gets_its_nitrate(truth):
    result = oc.calibrate_float(truth.drop(columns="ph"))
    assert list(result.drift.sensor) == ["nitrate"]
    assert result.surface.empty


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.query("pressure < 1200"), {}, "typically end at 1000 dbar"),
        (lambda table: table.drop(columns=["ph", "nitrate"]), {}, "nothing to calibrate"),
        (lambda table: table.drop(columns="time"), {}, "takes time"),
        (lambda table: table.assign(cruise=table.index // 120), {}, "2 floats"),
        (lambda table: table, {"breaks": ["2020-01-01"]}, "within 2013-01-01"),
        (lambda table: table, {"breaks": ["03/04/2013"]}, "dates like"),
    ],
)
def test_mistakes_are_named(truth, change, options, message):
    with pytest.raises(oc.InputError, match=message):
        oc.calibrate_float(change(truth), **options)


def test_a_drift_planted_in_a_real_float_is_recovered(soccom, reference_data):
    calibrate = partial(oc.calibrate_float, parameters=reference_data / "esper")
    planted = with_errors(soccom, 0.03 - 0.02 * years(soccom), 1.0 + 0.5 * years(soccom))
    before, after = calibrate(soccom, breaks=[]), calibrate(planted, breaks=[])
    change = after.drift[["offset", "drift"]] - before.drift[["offset", "drift"]]
    np.testing.assert_allclose(change, [[0.03, -0.02], [1.0, 0.5]], rtol=0.01)
    # MBARI has calibrated this float, so the fit must find the planted drift and little else.
    assert after.drift.drift[0] == pytest.approx(-0.02, abs=0.003)
    assert after.drift.drift[1] == pytest.approx(0.5, abs=0.15)
    np.testing.assert_allclose(calibrate(planted).surface.pco2, calibrate(soccom).surface.pco2, atol=0.1)


@pytest.mark.parametrize("published", [True, False])
def test_surface_pco2_agrees_with_mbaris_own_estimate(soccom, reference_data, published):
    measured = soccom.drop(columns=soccom.filter(like="LIAR"))
    surface = oc.calibrate_float(
        measured, parameters=reference_data / "esper" if published else "bundled"
    ).surface
    misses = surface.pco2 - soccom["pCO2_LIAR[µatm]"][surface.index]
    assert len(surface) == 130
    assert (misses.abs() < surface.pco2_uncertainty).mean() > 0.68
    assert misses.abs().mean() < 4
    if published:  # Williams et al. (2017) find 2.7 % with a reference of about this set's accuracy.
        assert (surface.pco2_uncertainty / surface.pco2).mean() == pytest.approx(0.027, abs=0.005)


def test_the_command_keeps_rows_and_adds_columns(truth, tmp_path, capsys):
    with_errors(truth, 0.05).to_csv(tmp_path / "float.csv", index=False)
    paths = [str(tmp_path / name) for name in ("float.csv", "out.csv")]
    app(["float", *paths], result_action="return_value")
    written = pd.read_csv(paths[1])
    np.testing.assert_allclose(written.ph_calibrated, truth.ph)
    np.testing.assert_allclose(written.surface_pco2.dropna(), oc.calibrate_float(truth).surface.pco2)
    assert "0.0500" in capsys.readouterr().out

    app(["float", *paths, "--surface-only"], result_action="return_value")
    assert list(pd.read_csv(paths[1]).pressure) == [5] * 60
