import json
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.estimation.training.config import TrainingConfig
from oceancarbon.estimation.training.pieces import Training, bottles_piece
from oceancarbon.estimation.training.version import fill_version
from oceancarbon.reports.version import write_version
from oceancarbon.store.location import Store
from oceancarbon.store.products import Draft, versions
from oceancarbon.store.sources import Origin, stage

SMALL = {
    "folds": 3,
    "equations": [7],
    "networks": {"hidden": [5], "steps": 400},
    "emphasis": [
        {
            "variables": ["dic", "ph", "alkalinity"],
            "equations": [7],
            "networks": {"hidden": [10], "steps": 1500},
        }
    ],
}


def run(table, folder, **keys):
    """The flow's pieces, in this process. Returns the version's folder and the checks."""
    folder.mkdir(exist_ok=True)
    table.to_parquet(folder / "bottles.parquet")
    config = TrainingConfig(bottles={"url": str(folder / "bottles.parquet")}, **SMALL | keys)
    store = Store.at(folder)
    source = stage(store, Origin("bottles", config.bottles.url))
    training = Training(config, source, **bottles_piece(config, source).run(store))
    for piece in [*training.anthropogenic_pieces(), *training.fit_pieces("nn"), *training.fit_pieces("lir")]:
        piece.run(store)
    scores = [score for piece in training.validation_pieces() for score in piece.run(store)["scores"]]
    draft = Draft.begin(store, "parameters")
    verdict = write_version(partial(fill_version, training, scores), draft, store, "")
    return folder / draft.folder, verdict["checks"]


@pytest.fixture(scope="module")
def trained(cruises, tmp_path_factory):
    return run(
        cruises, tmp_path_factory.mktemp("trained"), variables=["dic", "ph"], regressions={"dic": [7]}
    )[0]


def test_withheld_scores_reach_the_planted_noise(trained):
    scores = pd.DataFrame(json.loads((trained / "metrics.json").read_text())["scores"]).query(
        "variable == 'dic'"
    )
    assert scores["method"].tolist() == ["nn", "lir", "mixed"]
    assert (scores["n"] == 9000).all()
    assert scores["rmse"].between(1.95, 2.6).all()
    assert scores["coverage"].between(0.63, 0.75).all()


def test_the_version_estimates_dated_values(trained, cruises):
    estimates = oc.estimate(cruises, ["dic", "ph"], parameters=trained, ph="calculated")
    assert np.std(estimates["dic_estimate"] - cruises["dic"]) < 2.4
    water = {name: cruises[name] for name in ("alkalinity", "dic", "temperature", "salinity")}
    ph = oc.carbonate(**water, pressure=cruises["depth"] * 1.01, boron="lee2010")["ph"]
    assert np.abs(estimates["ph_estimate"] - ph).mean() < 0.008


def test_a_folds_own_measurements_never_reach_its_estimates(trained, cruises, bottles, tmp_path):
    spoilt = cruises.assign(dic=cruises["dic"] + (bottles["fold"] == 1) * (bottles["year"] - 2002))
    before = pd.read_parquet(trained / "validation.parquet").query("variable == 'dic'")
    after = pd.read_parquet(run(spoilt, tmp_path, variables=["dic"])[0] / "validation.parquet")
    change = pd.Series(np.abs(after["predicted"].to_numpy() - before["predicted"].to_numpy())).groupby(
        bottles["fold"]
    )
    assert change.max()[1] == 0
    assert change.mean()[0] > 1


def test_a_table_of_noise_leaves_a_report_but_no_parameters(cruises, tmp_path):
    shuffled = cruises.assign(alkalinity=np.random.default_rng(0).permutation(cruises["alkalinity"]))
    version, checks = run(shuffled, tmp_path, variables=["alkalinity"])
    assert [check["name"] for check in checks if not check["passed"]] == ["Skill of alkalinity"]
    assert (version / "report.html").exists()
    assert not (version / "networks.npz").exists()


def test_an_impossible_input_costs_only_its_own_row(cruises, tmp_path):
    table = cruises.copy()
    table.loc[5, "oxygen"] = 1026.9
    version, _ = run(table, tmp_path, variables=["alkalinity"])
    [score] = json.loads((version / "metrics.json").read_text())["scores"]
    assert score["n"] == 8999
    assert score["rmse"] < 2.3


def test_a_few_recent_cruises_can_borrow_the_bundled_anthropogenic_term(cruises, tmp_path):
    recent = cruises[cruises["time"] > "2010"]
    version, _ = run(recent, tmp_path, variables=["dic"], anthropogenic="bundled")
    assert np.std(oc.estimate(recent, "dic", parameters=version)["dic_estimate"] - recent["dic"]) < 2.6


@pytest.mark.slow
def test_the_command_publishes_parameters_from_a_csv_file(cruises, tmp_path):
    cruises.to_csv(tmp_path / "cruises.csv", index=False)
    keys = SMALL | {"name": "mine", "bottles": {"url": "cruises.csv"}, "variables": ["alkalinity"]}
    (tmp_path / "train.yaml").write_text(json.dumps(keys))
    command = ["train", tmp_path / "train.yaml", "--store", tmp_path / "store", "--workers", "1"]
    subprocess.run([sys.executable, "-c", "from oceancarbon.cli import main; main()", *command], check=True)
    [version] = versions(tmp_path / "store", "parameters")
    estimates = oc.estimate(cruises, "alkalinity", parameters=version["url"])
    assert estimates.attrs["parameters"].startswith("mine")
    assert np.std(estimates["alkalinity_estimate"] - cruises["alkalinity"]) < 2.2
