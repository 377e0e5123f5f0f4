"""What pieces cost. It travels beside their results and is never stored, so reruns write the same bytes."""

import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Cost:
    """Of one piece or, added up, of a stage."""

    pieces: int = 0
    core_seconds: float = 0
    longest: float = 0
    """The core-seconds of the dearest piece, which no number of workers shortens."""
    peak_bytes: int = 0
    """The most resident memory of a worker during a piece."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.pieces + other.pieces,
            self.core_seconds + other.core_seconds,
            max(self.longest, other.longest),
            max(self.peak_bytes, other.peak_bytes),
        )

    def __str__(self) -> str:
        return f"{self.core_seconds:.1f} core-s, peak {self.peak_bytes / 1e9:.1f} GB"


def measured(work: Callable[[], Returned]) -> tuple[Returned, Cost]:
    with suppress(OSError):  # Linux can forget the peak of earlier pieces; elsewhere it is the worker's.
        Path("/proc/self/clear_refs").write_text("5")
    start = time.process_time()
    returned = work()
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return returned, Cost(1, seconds, seconds, peak)
