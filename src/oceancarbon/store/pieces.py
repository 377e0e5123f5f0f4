"""Pieces of work that are done once: each has a folder named after all that decides its result."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python
from threadpoolctl import threadpool_limits

import oceancarbon
from oceancarbon.store.location import Store

Result = dict[str, Any]


def digest(*parts: object) -> str:
    """A short, stable name for JSON-like values, dataclasses and pydantic models."""
    text = json.dumps(to_jsonable_python(parts), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


@cache
def code_version(*parts: str) -> str:
    """The release, and a digest of the source of the named subpackages or .py files (by default, of all).

    A checkout changes without a new release, and must not reuse what older code computed.
    """
    root = Path(oceancarbon.__file__).parent
    paths = [root / part for part in parts or (".",)]
    files = sorted(file for path in paths for file in ([path] if path.suffix else path.rglob("*.py")))
    return f"{oceancarbon.__version__}+{digest([file.read_text('utf-8') for file in files])[:12]}"


@dataclass(frozen=True)
class Piece:
    """`work(store, folder)` writes its files to `folder` and returns a small, JSON-ready result.

    It may run twice, even at the same time, so it writes only through `Store`, and the same bytes.
    """

    folder: str
    work: Callable[[Store, str], Result]

    @classmethod
    def keyed(cls, kind: str, key: object, work: Callable[[Store, str], Result]) -> "Piece":
        """`key` holds the piece's settings, the content of its inputs, its seed and the code's version."""
        return cls(f"pieces/{kind}/{digest(key)}", work)

    def finished(self, store: Store) -> Result | None:
        try:
            return dict(store.read_json(f"{self.folder}/done.json"))
        except FileNotFoundError:
            return None

    def run(self, store: Store) -> Result:
        result = self.work(store, self.folder)
        store.write_json(f"{self.folder}/done.json", result)
        return result


RunPieces = Callable[[str, Sequence[Piece]], list[Result]]
"""Runs the pieces of a named stage, wherever it likes, and gives their results in order."""


def run_here(store: Store, _: str, pieces: Iterable[Piece]) -> list[Result]:
    """A stage in this process, with no Ray. Bound to a store, it is a `RunPieces`."""
    with threadpool_limits(1):  # As on a worker: more threads would sum in another order.
        return [piece.run(store) if (done := piece.finished(store)) is None else done for piece in pieces]
