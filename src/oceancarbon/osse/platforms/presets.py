"""The paper's platforms and scenarios, by name."""

from importlib.resources import files

import yaml
from pydantic import TypeAdapter

from oceancarbon.osse.platforms.settings import Platform

_PAPER = yaml.safe_load((files(__package__) / "paper.yaml").read_bytes())

PAPER_PLATFORMS: dict[str, Platform] = TypeAdapter(dict[str, Platform]).validate_python(_PAPER["platforms"])
PAPER_SCENARIOS: dict[str, list[str]] = _PAPER["scenarios"]
