import contextlib

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oceancarbon.errors import InputError
from oceancarbon.settings import load_config
from oceancarbon.surface.config import DriverSource, SurfaceConfig

JOB = """
first_year: 1982
observations: a
elevation: a
drivers: {sst: a, sss: a, xco2: a, wind_moment2: a, slp: a, ice: a}
"""


@pytest.fixture
def load(tmp_path):
    def with_lines(lines):
        (tmp_path / "job.yaml").write_text(JOB + lines, "utf-8")
        return load_config(tmp_path / "job.yaml", SurfaceConfig)

    return with_lines


def test_a_section_that_is_commented_out_takes_its_defaults(load):
    assert load("model:\n  # seed: 1\nstations:\n") == load("")
    assert load("flux: {mean_transfer_velocity: null}").flux.mean_transfer_velocity is None


def test_a_catalog_url_with_a_password_is_refused_and_not_repeated(load):
    with pytest.raises(InputError, match="password or query") as failure:
        load("catalog: http://me:hunter2@127.0.0.1/catalog.yaml")
    assert "hunter2" not in str(failure.value)


CLEAN = """\
resolution: 0.5
flux:
  transfer_uncertainty: 0.001
model:
  seed: 10
  method: {name: zhong, search: none}
"""
TYPED = {
    "tabs": CLEAN.replace("  ", "\t").replace(": ", ":\t"),
    "a tab after a key": CLEAN.replace("seed: 10", "seed:\t10\t# ten"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "letter case": CLEAN.replace("resolution", "RESOLUTION").replace("none", "None").replace("r_u", "r-U"),
    "decimal comma": CLEAN.replace(".", ","),
    "exponent": CLEAN.replace("0.001", "1e-3"),
    "leading zero": CLEAN.replace("10", "010"),
    "merge": CLEAN.replace("seed: 10", "<<: &usual {seed: 10}"),
}


@pytest.mark.parametrize("lines", TYPED.values(), ids=TYPED)
def test_a_typed_variant_gives_the_clean_files_settings(load, lines):
    assert load(lines) == load(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_encodings_line_ends_and_relative_paths_are_read(tmp_path, encoding):
    text = JOB + "stations: {Tromsø: {url: data\\new.csv, lat: 70, lon: 19}}"
    (tmp_path / "job.yaml").write_text(text, encoding, newline="\r\n")
    assert (
        load_config(tmp_path / "job.yaml", SurfaceConfig).stations["Tromsø"].url == f"{tmp_path}/data/new.csv"
    )


def test_no_is_a_name_or_a_switch_as_its_place_demands(load):
    assert load("regions: {source: a, names: {1: NO, 2: off}}").regions.names == {1: "NO", 2: "off"}
    assert not DriverSource.model_validate({"source": "a", "climatology": "no"}).climatology


@pytest.mark.parametrize("month", ["2020-08", "2020-8", "2020/08", "2020-08-31"])
def test_a_month_has_several_spellings(load, month):
    assert load(f"through: {month}").through == "2020-08"


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
REFUSED = {
    "line 7: .*tabs and others by spaces": "model:\n\tseed: 1\n  folds: 3",
    "1,000 has a comma": "resolution: 1,000",
    "75 stands alone, as after a decimal comma": "stations: {HOT: {source: a, lat: 22,75, lon: -158}}",
    "Windows path with /": r'catalog: "C:\Users\me.yaml"',
    "double quotes turned": r'catalog: "data\new.yaml"',
    "is a path on Windows": r"catalog: C:\Users\me.yaml",
    "'2020.1' is not a month": "through: 2020.10",
    "'first_year' is given twice": "First_Year: 1990",
    "resolution: Input should be a valid number": "resolution: true",
    "limit of 20,000 values": BOMB,
    "nested deeper than the limit of 32": "model: " + "[" * 100_000,
    "names nothing above it": "model: &loop [*loop]",
    "has no meaning here": "model: !!python/name:os.system",
    "over 1,000,000 bytes": "#" * 1_000_000,
    "'depht' is not one of our names": "stations: {A: {source: a, lat: 0, lon: 0, columns: {depht: z}}}",
}


@pytest.mark.parametrize(("message", "lines"), REFUSED.items(), ids=REFUSED)
def test_a_mistake_or_an_excess_is_refused_with_its_cause(load, message, lines):
    with pytest.raises(InputError, match=message):
        load(lines)


def test_a_table_is_read_with_the_options_beside_its_source(load, tmp_path):
    (tmp_path / "a.csv").write_text("Tag;lon;depth\n04/03/2015;158;1,250\n")
    options = "columns: {time: Tag}, units: {lon: degrees_west}, date_order: DMY, decimal: comma"
    station = load(f"stations: {{A: {{url: a.csv, lat: 0, lon: 0, {options}}}}}").stations["A"]
    assert station.read([station.url]).iloc[0].tolist() == [pd.Timestamp("2015-03-04"), -158, 1.25]


SCRAPS = [
    *":-[]{},&*!|>'\"%#?\t\n \\~0.\0",
    "&a ",
    "*a",
    "<<: ",
    "1e999",
    "~nobody/",
    '"\\UFFFFFFFF"',
    "null",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.sampled_from(SCRAPS)), max_size=3))
def test_a_damaged_configuration_is_read_or_refused_but_never_crashes(load, edits):
    lines = CLEAN
    for place, insert in edits:
        lines = lines[:place] + insert + lines[place + 1 :]
    with contextlib.suppress(InputError):
        assert load(lines).first_year == 1982
