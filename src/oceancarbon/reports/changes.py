"""What differs between two versions of a product, from their manifests and scores."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from oceancarbon.reports.page import Section, Table

MAX_ROWS = 40
Differences = dict[str, dict[str, Any]]
"""By name, the values `before` and `now`. None stands for one that is absent."""


def differences(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Differences]:
    """`settings`, `inputs`, `code` and `scores` of two manifests. Scores count where both are given `facts`."""
    old, new = _comparable(before), _comparable(now)
    return {
        kind: {
            name: {"before": old[kind].get(name), "now": new[kind].get(name)}
            for name in new[kind] | old[kind]
            if old[kind].get(name) != new[kind].get(name)
        }
        for kind in new
    }


def _comparable(manifest: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        "settings": _flattened(manifest.get("configuration", {})),
        "inputs": {
            file if file == source["name"] else f"{source['name']}: {file}": checksum
            for source in manifest.get("inputs", [])
            for file, checksum in source["sha256"].items()
        },
        "code": {"oceancarbon": manifest.get("code_version")},
        "scores": dict(manifest.get("facts", {})),
    }


def _flattened(settings: Any, name: str = "") -> dict[str, Any]:
    """Values by names such as `drivers.sst.0.url`. A list of plain values is one value."""
    if isinstance(settings, list) and any(isinstance(item, dict) for item in settings):
        settings = dict(enumerate(settings))
    if not isinstance(settings, dict):
        return {name: settings}
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flattened(value, f"{name}.{key}" if name else str(key))
    return flat


def changes_section(record: Mapping[str, Any], notes: Sequence[str]) -> Section:
    """`record` holds the previous `version`, and the `differences` from it."""
    blocks: list[str | Table] = [f"Compared with version {record['version']}.", *notes]
    if code := record["code"].get("oceancarbon"):
        blocks.append(f"The code changed from {code['before']} to {code['now']}.")
    if same := [kind for kind in ("settings", "inputs", "code", "scores") if not record[kind]]:
        blocks.append(f"Unchanged: {', '.join(same)}.")
    for kind, heading in (("scores", "Score"), ("settings", "Setting")):
        rows = [(name, _shown(pair["before"]), _shown(pair["now"])) for name, pair in record[kind].items()]
        blocks += _table(rows, [heading, "Before", "Now"])
    files = [
        (name, "new" if pair["before"] is None else "dropped" if pair["now"] is None else "revised")
        for name, pair in record["inputs"].items()
    ]
    return Section("What changed", blocks + _table(files, ["Input file", "Change"]))


def _shown(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _table(rows: Sequence[tuple[str | None, ...]], columns: list[str]) -> list[Table]:
    caption = f"The first {MAX_ROWS} of {len(rows):,}; metrics.json has them all." if rows[MAX_ROWS:] else ""
    return [Table(pd.DataFrame(rows[:MAX_ROWS], columns=columns), caption)] if rows else []
