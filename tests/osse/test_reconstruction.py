from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter

from oceancarbon.osse.methods import Ml2, Reconstruction
from oceancarbon.osse.ml2 import fit_ml2
from oceancarbon.osse.platforms.sampling import observe
from oceancarbon.osse.platforms.settings import Float
from oceancarbon.osse.reconstruction import reconstructor, track_blocks
from oceancarbon.osse.truth.settings import GlobalTruth
from oceancarbon.osse.truth.source import open_truth

BOOSTING = {"trees": 40, "leaves": 15, "learning_rate": 0.2, "min_leaf_rows": 10}


def test_blocks_are_stretches_of_one_track():
    assert track_blocks(np.array([5, 5, 2, 5, 5, 2]), 2).tolist() == [2, 2, 0, 3, 3, 1]


def test_the_random_split_is_fooled_by_errors_that_neighbours_share():
    random = np.random.default_rng(0)
    blocks = np.repeat(np.arange(20), 10)
    x = random.normal(size=(20, 6))[blocks] + random.normal(0, 0.01, (200, 6))
    y = random.normal(0, 5, 20)[blocks]
    rmse = {
        split: fit_ml2(Ml2(trials=1, trees=50, split=split), x, y, blocks, 0).validation_rmse["network"]
        for split in ("blocks", "random")
    }
    assert rmse["blocks"] > 4
    assert rmse["random"] < 1


@pytest.mark.parametrize(
    "method",
    [
        {"trials": 2, "folds": 2, "trees": 60},
        {"name": "trees", "boosting": BOOSTING},
        {"name": "blend", "provinces": [1], "epochs": 2, "boosting": BOOSTING},
        {"name": "zhong", "search": "none", "widths": [10], "som_shape": [1, 1]},
    ],
    ids=lambda method: method.get("name", "ml2"),
)
def test_each_method_recovers_the_truth_from_samples_alone(method):
    truth = open_truth(GlobalTruth(resolution=10, years=(2011, 2014))).load(0, 0)
    samples, true = observe("fleet", Float(number=30, period=30, wander=400), truth), truth.fields["pco2"]
    blind = replace(truth, fields={name: field for name, field in truth.fields.items() if name != "pco2"})
    error = reconstructor(TypeAdapter(Reconstruction).validate_python(method), blind)(samples, 0) - true
    weight = np.broadcast_to(truth.layout.cells.area, true.shape)
    assert np.average(error**2, weights=weight) ** 0.5 < 0.7 * true.std()
    # Mistaking fCO2 for pCO2 would show as 1.3 µatm. Zhong's networks aim at the median.
    middle = np.median if method.get("name") == "zhong" else np.mean
    assert abs(middle(error[samples.step, samples.cell])) < 0.7
