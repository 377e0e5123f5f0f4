"""The files that the manual names, and the configurations that its YAML belongs to."""

import yaml

from oceancarbon.estimation.training.config import TrainingConfig
from oceancarbon.interior.config import ClimatologyConfig
from oceancarbon.osse.config import OsseConfig
from oceancarbon.simulation.cruises import simulated_cruise, simulated_float
from oceancarbon.simulation.interior import bottles
from oceancarbon.simulation.sources import write_sources
from oceancarbon.stations.config import StationsConfig
from oceancarbon.stations.demo import simulated_months
from oceancarbon.store.providers.origins import read_catalog
from oceancarbon.surface.config import SurfaceConfig
from support.model_grid import model_output

_MODELS = {
    "interior.md": ClimatologyConfig,
    "osse.md": OsseConfig,
    "osse-inputs.md": OsseConfig,
    "stations.md": StationsConfig,
    "training.md": TrainingConfig,
}


def write_named_files(folder):
    write_sources(folder, resolution=10)
    cruise = simulated_cruise()
    cruise.to_csv(folder / "cruise.csv", index=False)
    cruise.assign(oxygen=cruise["oxygen"] / 43.6).to_csv(
        folder / "ctd.csv", index=False, date_format="%d/%m/%Y"
    )
    bottles(cruises=10, seed=0).to_csv(folder / "bottles.csv", index=False)
    simulated_float().to_csv(folder / "float.csv", index=False)
    simulated_months().drop(range(100, 106)).to_csv(folder / "station.csv", index=False)
    model_output().to_netcdf(folder / "model.nc")
    model_output().to_zarr(folder / "model.zarr", consolidated=False)
    return folder


def check_yaml(page, given, folder):
    """A block is a catalog, a whole configuration, or some settings of the surface job."""
    if "version" in given:
        (folder / "own-catalog.yaml").write_text(yaml.safe_dump(given))
        assert set(given["data"]) <= set(read_catalog(str(folder / "own-catalog.yaml")))
        return
    if page not in _MODELS:
        base = yaml.safe_load((folder / "surface.yaml").read_text())
        given = base | given | {"drivers": base["drivers"] | given.get("drivers", {})}
    _MODELS.get(page, SurfaceConfig).model_validate(given, context={"folder": folder})
