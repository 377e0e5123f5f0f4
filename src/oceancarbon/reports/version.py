"""The report and the metrics that every version of every product has."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from oceancarbon.reports.page import Report
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result
from oceancarbon.store.products import Draft


@dataclass(frozen=True)
class Findings:
    report: Report
    """Its checks decide whether the version is published, and its facts are the run's scores."""
    metrics: dict[str, Any]


Fill = Callable[[Store, str], Findings]
"""Writes a product's own files, such as `data.zarr`, to the folder of a version."""


def write_version(fill: Fill, draft: Draft, store: Store, _: str) -> Result:
    """The work of one piece: all of the draft's folder but its manifest."""
    findings = fill(store, draft.folder)
    report = findings.report
    verdict = {"checks": [asdict(check) for check in report.checks], "facts": dict(report.facts)}
    store.write_json(f"{draft.folder}/metrics.json", verdict | findings.metrics)
    store.write(f"{draft.folder}/report.html", report.html().encode())
    return verdict
