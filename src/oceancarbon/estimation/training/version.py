"""The files of one version of the product `parameters`."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from oceancarbon.estimation.training.pieces import Training
from oceancarbon.estimation.training.report import training_report
from oceancarbon.store.checks import Check
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result


def write_version(
    version: str, training: Training, scores: list[dict[str, Any]], checks: list[Check], store: Store, _: str
) -> Result:
    """Fill the folder `version`. Parameters that failed a check are not written, so that nobody can load them."""
    parameters = training.final_parameters(store)
    report = training_report(training, parameters, pd.DataFrame(scores), checks)
    store.write(f"{version}/report.html", report.html().encode())
    metrics = {"bottles": training.counts, "checks": [asdict(check) for check in checks], "scores": scores}
    store.write_json(f"{version}/metrics.json", metrics)
    for variable in training.variables:
        predictions = store.read(f"{training.validation_piece(variable).folder}/validation.parquet")
        store.write(f"{version}/validation.parquet/{variable}.parquet", predictions)
    if all(check.passed for check in checks):
        for name, content in parameters.to_files().items():
            store.write(f"{version}/{name}", content)
    return {}
