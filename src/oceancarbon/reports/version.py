"""The report and the metrics that every version of every product has."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from oceancarbon.reports.changes import changes_section, differences
from oceancarbon.reports.page import Report, Section
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result
from oceancarbon.store.products import Draft


@dataclass(frozen=True)
class Findings:
    report: Report
    """Its checks decide whether the version is published, and its facts are the run's scores."""
    metrics: dict[str, Any]
    changes: Sequence[str] = ()
    """Sentences on what changed since the previous version, beyond settings, inputs, code and scores."""


Fill = Callable[[Store, str], Findings]
"""Writes a product's own files, such as `data.zarr`, to the folder of a version."""


def with_changes(fill: Fill, draft: Draft, manifest: dict[str, Any], store: Store, folder: str) -> Findings:
    """The findings of `fill`, led by what changed since the previous version."""
    findings = fill(store, folder)
    report, section, record = findings.report, Section("What changed", ["This is the first version."]), None
    if draft.previous_folder:
        before = store.read_json(f"{draft.previous_folder}/manifest.json")
        before["facts"] = read_verdict(store, draft.previous_folder).get("facts", {})
        record = {"version": before["version"]} | differences(before, manifest | {"facts": report.facts})
        section = changes_section(record, findings.changes)
    report = replace(report, sections=[section, *report.sections])
    return Findings(report, findings.metrics | {"since_previous": record})


def read_verdict(store: Store, version: str) -> Result:
    """The `checks` and `facts` of the version in that folder, as far as it has them."""
    with suppress(FileNotFoundError):
        metrics = store.read_json(f"{version}/metrics.json")
        return {name: metrics[name] for name in ("checks", "facts") if name in metrics}
    return {}


def write_version(fill: Fill, draft: Draft, store: Store, _: str) -> Result:
    """The work of one piece: all of the draft's folder but its manifest."""
    findings = fill(store, draft.folder)
    report = findings.report
    verdict = {"checks": [asdict(check) for check in report.checks], "facts": dict(report.facts)}
    store.write_json(f"{draft.folder}/metrics.json", verdict | findings.metrics)
    store.write(f"{draft.folder}/report.html", report.html().encode())
    return verdict
