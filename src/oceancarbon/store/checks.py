"""The verdicts that decide whether a product is published."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str
    """What was measured, and the limit that it was held to."""
