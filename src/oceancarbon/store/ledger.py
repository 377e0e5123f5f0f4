"""The record of which files are ours, so that `prune` can tell them from a user's files among them.

Before the store writes into a *unit* (a source, piece, model or version), it leaves a note in
`ledger/UNIT/`. The note comes first, so it also covers what a killed run wrote.
"""

import hashlib
import re
from collections.abc import Collection

LEDGER = "ledger"
ROOTS = ("inputs", "models", "pieces", "products")
VERSION = r"\d{8}T\d{6}Z-[0-9a-f]{6}"
_KEY = "[0-9a-f]{24}"
UNIT = re.compile(rf"(?:inputs/{_KEY}|(?:pieces|models)/[^/\"]+/{_KEY}|products/[\w-]+/{VERSION})(?![\w-])")


def unit_of(path: str) -> str | None:
    """The folder that `path` is kept or pruned with. `inputs/DIGEST.json` goes with `inputs/DIGEST`."""
    match = UNIT.match(path)
    return match[0] if match else None


def note_name(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:24]


def notes(paths: Collection[str]) -> dict[str, bytes]:
    """The notes for `paths`. One for a single file is empty, since a listing of the names is then enough."""
    by_unit: dict[str, list[str]] = {}
    for path in sorted(paths):
        if unit := unit_of(path):
            by_unit.setdefault(unit, []).append(note_name(path))
    found = {}
    for unit, names in by_unit.items():
        listed = " ".join(names) if len(names) > 1 else ""
        found[f"{LEDGER}/{unit}/{note_name(listed) if listed else names[0]}"] = listed.encode()
    return found
