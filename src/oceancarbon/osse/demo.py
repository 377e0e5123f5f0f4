"""A small experiment on the simulated ocean."""

from pathlib import Path

_CONFIG = """\
# SIMULATED: the paper's domain on a coarse grid, with a short search.
truth: {kind: regional, resolution: 0.5, step: 2}
scenarios: [ship_summer, ship_summer_winter, floats, saildrone]
method: {trials: 4, trees: 60}
members: 8
choose:
  candidates: {ship_winter: 2, float_saz: 1, float_pfz: 1, glider_saz: 1}
  budget: 2
  members: 2
"""


def write_demo(folder: Path) -> Path:
    """Write the configuration, and return its path. Each member simulates its own ocean, so there is no other input."""
    folder.mkdir(parents=True, exist_ok=True)
    config = folder / "osse.yaml"
    config.write_text(_CONFIG, "utf-8")
    return config
