"""One scenario as a plain script would do it, with scikit-learn, LightGBM and scikit-optimize on one thread.

It searches ranges like those of ML2, with folds dealt from the same blocks of track.
"""

import warnings

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.model_selection import PredefinedSplit
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from skopt import BayesSearchCV
from skopt.space import Integer, Real

from oceancarbon.osse.platforms.sampling import Samples
from oceancarbon.osse.truth.layout import Truth


def plain_rmse(truth: Truth, samples: Samples, fold: np.ndarray, every: int = 1) -> float:
    """In unsampled cells, weighted by area. With `every`, in only one cell and day in so many."""
    fields, shape = truth.fields, truth.fields["pco2"].shape
    day = np.repeat(2 * np.pi * truth.layout.timeline.phase, shape[1])
    drivers = (fields["sst"], fields["sss"], np.log10(fields["mld"]), np.log10(fields["chl"]))
    features = np.column_stack([*(driver.ravel() for driver in drivers), np.cos(day), np.sin(day)])
    sampled = np.ravel_multi_index((samples.step, samples.cell), shape)

    scaler = ColumnTransformer([("drivers", StandardScaler(), slice(0, 4))], remainder="passthrough")
    network = TransformedTargetRegressor(
        Pipeline([("scale", scaler), ("net", MLPRegressor(random_state=0))]), transformer=StandardScaler()
    )
    network_space = {
        "regressor__net__hidden_layer_sizes": Integer(5, 60, "log-uniform"),
        "regressor__net__alpha": Real(1e-4, 3, "log-uniform"),
        "regressor__net__learning_rate_init": Real(0.003, 0.1, "log-uniform"),
    }
    trees = LGBMRegressor(n_estimators=200, n_jobs=1, verbosity=-1, random_state=0)
    tree_space = {
        "num_leaves": Integer(2, 31, "log-uniform"),
        "learning_rate": Real(0.01, 0.3, "log-uniform"),
        "min_child_samples": Integer(2, 50, "log-uniform"),
        "colsample_bytree": Real(0.5, 1, "log-uniform"),
        "reg_lambda": Real(0.01, 30, "log-uniform"),
    }
    scored = np.setdiff1d(np.arange(0, len(features), every), sampled, assume_unique=True)
    predictions = []
    with warnings.catch_warnings(action="ignore"):
        for model, space in ((network, network_space), (trees, tree_space)):
            search = BayesSearchCV(
                model,
                space,
                n_iter=20,
                cv=PredefinedSplit(fold),
                scoring="neg_mean_squared_error",
                random_state=0,
            )
            predictions.append(search.fit(features[sampled], samples.value).predict(features[scored]))
    error = np.mean(predictions, axis=0) - fields["pco2"].ravel()[scored]
    return float(np.sqrt(np.average(error**2, weights=truth.layout.cells.area[scored % shape[1]])))
