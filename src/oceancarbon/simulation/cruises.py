"""The simulated inputs of `oceancarbon demo estimation`."""

from pathlib import Path

from oceancarbon.simulation.interior import bottles
from oceancarbon.simulation.job import write_job


def write_demo(folder: Path) -> Path:
    """Bottles to train on. Returns the configuration's path."""
    bottles(cruises=100, seed=0).to_parquet(folder / "bottles.parquet", index=False)
    settings = {
        "name": "simulated",
        "bottles": "bottles",
        "variables": ["alkalinity", "dic", "nitrate"],
        "equations": [7, 8],
        "networks": {"hidden": [24, 12], "steps": 1500},
        "folds": 3,
    }
    return write_job(folder / "train.yaml", {"bottles": "bottles.parquet"}, settings)
