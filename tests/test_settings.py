import pytest

from oceancarbon.errors import InputError
from oceancarbon.settings import load_config
from oceancarbon.surface.config import SurfaceConfig

JOB = """
first_year: 1982
observations: a
elevation: a
drivers: {sst: a, sss: a, xco2: a, wind_moment2: a, slp: a, ice: a}
"""


@pytest.fixture
def load(tmp_path):
    def with_lines(lines):
        (tmp_path / "job.yaml").write_text(JOB + lines)
        return load_config(tmp_path / "job.yaml", SurfaceConfig)

    return with_lines


def test_a_section_that_is_commented_out_takes_its_defaults(load):
    assert load("model:\n  # seed: 1\nstations:\n") == load("")
    assert load("flux: {mean_transfer_velocity: null}").flux.mean_transfer_velocity is None


def test_a_catalog_url_with_a_password_is_refused_and_not_repeated(load):
    with pytest.raises(InputError, match="password or query") as failure:
        load("catalog: http://me:hunter2@127.0.0.1/catalog.yaml")
    assert "hunter2" not in str(failure.value)
