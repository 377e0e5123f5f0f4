"""The files of one version of the product `parameters`."""

from typing import Any

import pandas as pd

from oceancarbon.estimation.training.pieces import Training
from oceancarbon.estimation.training.report import training_checks, training_report
from oceancarbon.reports.version import Findings
from oceancarbon.store.location import Store


def fill_version(training: Training, scores: list[dict[str, Any]], store: Store, version: str) -> Findings:
    """Parameters that failed a check are not written, so that nobody can load them."""
    parameters, table = training.final_parameters(store), pd.DataFrame(scores)
    checks = training_checks(table)
    for variable in training.variables:
        predictions = store.read(f"{training.validation_piece(variable).folder}/validation.parquet")
        store.write(f"{version}/validation.parquet/{variable}.parquet", predictions)
    if all(check.passed for check in checks):
        for name, content in parameters.to_files().items():
            store.write(f"{version}/{name}", content)
    report = training_report(training, parameters, table, checks)
    return Findings(report, {"bottles": training.counts, "scores": scores})
