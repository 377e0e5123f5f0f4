from pathlib import Path

import numpy as np
import pytest

from oceancarbon.errors import InputError
from oceancarbon.interior.config import Broullon, ClimatologyConfig
from oceancarbon.interior.mapping import saturation_horizon
from oceancarbon.interior.models import broullon
from oceancarbon.interior.references import gained_between
from oceancarbon.interior.uncertainty import READS, cross_fitted
from oceancarbon.learning.network import Trainee
from oceancarbon.settings import load_config


def test_connection_weights_follow_equation_1():
    # Two units of two inputs and a bias each, then the output's weights and bias.
    weights = np.array([1, 2, 9, 3, -4, 9, 0.5, 1, 9], np.float32)
    trainee = Trainee(np.array([2, 2, 1]), weights, np.zeros(2), np.array([1.0, 10.0]), 0.0, 1.0)
    importance = broullon.connection_importance(trainee)
    assert importance == pytest.approx([3.5 / 6.5, 3 / 6.5])


def test_the_papers_inputs_span_minus_one_to_one():
    x = np.array([[2, 1995], [35, 1995], [36, 1995.0]])
    network = broullon.new_network(x, np.arange(3.0), 4, 0)
    np.testing.assert_allclose((x - network.x_centre) / network.x_scale, [[-1, 0], [16 / 17, 0], [1, 0]])


def test_the_choice_avoids_overfitting_needless_width_and_position():
    found = [(16, 9, 9, 0.1), (32, 7, 7.1, 0.4), (32, 7, 7.1, 0.3), (64, 6.9, 7.0, 0.2), (128, 4, 6.5, 0.1)]
    candidates = [{"units": u, "rmse": {"training": a, "test": b}, "position": p} for u, a, b, p in found]
    assert broullon.choose_network(candidates) == 2
    candidates[4]["rmse"]["training"] = 6
    assert broullon.choose_network(candidates) == 4


def test_the_independent_rows_are_the_same_for_every_start():
    first, second = (broullon.random_split(20_000, 0, start) for start in (0, 1))
    assert np.array_equal(first == "independent", second == "independent")
    shares = [np.mean(first == part) for part in ("training", "watched", "test", "independent")]
    assert shares == pytest.approx([0.63, 0.135, 0.135, 0.1], abs=0.01)
    assert np.mean(first != second) > 0.3


def test_equation_2():
    assert gained_between(np.array(50.0), 2002, 1995) == pytest.approx(-6.20, abs=0.01)
    assert gained_between(np.array(100.0), 1994, 2007) == pytest.approx(23.97, abs=0.01)


def test_the_horizon_is_the_shallowest_crossing():
    profiles = [[3, 1.5, 0.5, 1.2], [2, 2, 1.5, np.nan], [0.9, 1.2, 1, 1], [np.nan] * 4]
    horizon = saturation_horizon(np.transpose(profiles)[:, None], np.array([10, 100, 300, 900]))
    np.testing.assert_allclose(horizon[0], [200, np.nan, 0, np.nan])


def test_uncertainty_follows_the_size_of_the_errors():
    random = np.random.default_rng(0)
    x = random.random((9000, len(READS)))
    true = np.where(x[:, READS.index("depth")] < 0.3, 12.0, 3.0)
    sigma = cross_fitted(x, random.normal(0, true), np.arange(len(x)) % 3, 0)
    assert [np.median(sigma[true == size]) for size in (3, 12)] == pytest.approx([3, 12], rel=0.15)


def config_of(folder, text):
    (folder / "job.yaml").write_text(f"bottles: {{url: b.csv}}\n{text}")
    return load_config(folder / "job.yaml", ClimatologyConfig)


def test_short_forms_of_the_configuration(tmp_path):
    config = config_of(tmp_path, "atlas: {url: 'woa/*.nc'}\nyears: 1994-1996\nmethod: broullon")
    assert config.years == (1994, 1995, 1996)
    assert config.method == Broullon(units=(16, 32, 64, 128, 256), starts=10)
    assert config.atlas.silicate[0].url == str(tmp_path / "woa/*.nc")
    assert config_of(tmp_path, "atlas: a").years == (1995,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("atlas: {temperature: a, salinity: a, oxygen: a, nitrate: a}", "no phosphate or silicate"),
        ("atlas: a\nyears: 95", "years.*1850"),
        ("atlas: a\nmethod: forest", "ensemble or broullon"),
    ],
)
def test_mistakes_in_the_configuration(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        config_of(tmp_path, text)


@pytest.mark.parametrize("name", ["interior", "interior-broullon"])
def test_the_examples_survive_json(name):
    config = load_config(Path(__file__).parents[2] / f"examples/reference/{name}.yaml", ClimatologyConfig)
    assert ClimatologyConfig.model_validate(config.model_dump(mode="json")) == config
