"""The default method's skill on the SOCAT table's own drivers."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from support.services import run_command

pytestmark = pytest.mark.slow
CONFIG = Path(__file__).parents[2] / "examples" / "reference" / "surface-skill.yaml"


def test_withheld_years_of_the_open_ocean(reference_data, tmp_path):
    environment = os.environ | {"OCEANCARBON_REFERENCE_DATA": str(reference_data)}
    done = run_command("update", CONFIG, "--store", tmp_path, "--through", "1992-12", env=environment)
    assert done.returncode == 0, done.stderr
    version = Path(oc.versions(tmp_path, "surface")[0]["url"])
    rows = pd.read_parquet(version / "validation.parquet")
    error = rows["predicted"] - rows["observed"]

    assert len(rows) == 268_017
    assert (rows["fold"] == rows["time"].dt.year % 4).all()
    assert np.sqrt((error**2).mean()) <= 17.8
    assert error.abs().mean() <= 11.3
    assert json.loads((version / "metrics.json").read_text())["skill"]["all"]["mae"] == pytest.approx(
        error.abs().mean()
    )
    for width, share in ((1, 0.68), (1.96, 0.95)):
        inside = error.abs() <= width * rows["uncertainty"]
        assert inside.mean() == pytest.approx(share, abs=0.03)
        np.testing.assert_allclose(inside.groupby(rows["region"]).mean(), share, atol=0.07)
