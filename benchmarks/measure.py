"""Timing and reporting that every benchmark shares."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

REFERENCE_DATA = Path(os.environ.get("OCEANCARBON_REFERENCE_DATA", "../shared/data")).resolve()
REFERENCE_CONFIG = Path(__file__).parents[1] / "examples" / "reference" / "surface.yaml"
COMMAND = str(Path(sys.executable).with_name("oceancarbon"))


def best_seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of `repeats` calls, which leaves out compilation and cold caches."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def report_ratio(case: str, ours: float, peer: float, target: float, unit: str = "s") -> None:
    """Print how many times `ours` fits into `peer`, and whether that reaches `target`."""
    ratio = peer / ours
    verdict = "met" if ratio >= target else "MISSED"
    print(
        f"{case}: ours {ours:.4g} {unit}, peer {peer:.4g} {unit}, {ratio:.1f}x (target {target:g}x, {verdict})"
    )


def report_limit(case: str, value: float, limit: float, unit: str) -> None:
    verdict = "met" if value <= limit else "MISSED"
    print(f"{case}: {value:.4g} {unit} (limit {limit:g}, {verdict})")
