"""What the product is held against: basins, stations, other climatologies, and the paper's year adjustment.

None of it informs a fit. It is read before training, so that a faulty file is refused at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from oceancarbon.errors import InputError
from oceancarbon.estimation.fields import REFERENCE_YEAR
from oceancarbon.estimation.loading import load_parameters
from oceancarbon.estimation.regions import in_atlantic
from oceancarbon.interior.atlas.files import ANNUAL, MONTHS, Layer, find_layers
from oceancarbon.interior.atlas.grid import Axes, Cells, Cube
from oceancarbon.interior.atlas.reconcile import litre_mass
from oceancarbon.interior.atlas.stored import StoredAtlas
from oceancarbon.interior.config import AnthropogenicSource, ClimatologyConfig, SurfacePco2
from oceancarbon.readers.grids import open_field
from oceancarbon.readers.headings import stem
from oceancarbon.readers.sphere import EARTH_RADIUS_M, unit_vectors
from oceancarbon.stations.samples import read_samples
from oceancarbon.store.formats import read_arrays, read_parquet, write_arrays, write_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result, code_version, digest
from oceancarbon.store.sources import Source, Staged
from oceancarbon.surface.config import GriddedSource, RegionSource, Station

ANNUAL_INCREASE = 0.0191
_STATION_REACH_M = 500_000


def gained_between(cant_2002: np.ndarray, first: float | np.ndarray, last: float) -> np.ndarray:
    """What moves DIC from the year `first` to `last` (Broullón et al. 2020, equation 2)."""
    growth = 1 + ANNUAL_INCREASE
    return cant_2002 * (growth ** (last - REFERENCE_YEAR) - growth ** (first - REFERENCE_YEAR))


@dataclass(frozen=True)
class References:
    config: ClimatologyConfig
    folder: str

    def anthropogenic(self, store: Store) -> np.ndarray:
        """In 2002, for each wet cell, in µmol/kg."""
        return read_arrays(store, f"{self.folder}/anthropogenic.npz")["cant"]

    def mapped_dic(self, store: Store, name: str) -> tuple[Cube, bool]:
        """Another climatology, and whether it is per litre."""
        stored = read_arrays(store, f"{self.folder}/dic/{digest(name)}.npz")
        return Cube(Axes(stored["depth"], stored["lat"], stored["lon"]), stored["values"]), bool(
            stored["per_litre"]
        )

    def table(self, store: Store, kind: str, name: str) -> pd.DataFrame:
        """That of a station, or of a climatology of `pco2`."""
        return read_parquet(store, f"{self.folder}/{kind}/{digest(name)}.parquet")

    def basins(self, store: Store, table: pd.DataFrame) -> np.ndarray:
        """The name of the region nearest to each row."""
        lat, lon = table["lat"].to_numpy(float), table["lon"].to_numpy(float)
        if self.config.regions is None:
            conditions = [lat > 66, lat < -44, in_atlantic(lon, lat)]
            return np.select(conditions, ["Arctic", "Southern", "Atlantic"], "Indo-Pacific")
        regions = read_arrays(store, f"{self.folder}/regions.npz")
        return regions["names"][KDTree(regions["points"]).query(unit_vectors(lat, lon))[1]]


def references_piece(config: ClimatologyConfig, staged: Mapping[str, Staged], atlas: StoredAtlas) -> Piece:
    compared = config.comparisons

    def work(store: Store, folder: str) -> Result:
        cells = atlas.grid(store)
        water = cells.positions() | atlas.annual(store)
        if source := compared.anthropogenic:
            with staged[source.key].files(store) as files:
                cant = _anthropogenic(source, files, cells, litre_mass(water))
        else:
            carbon = load_parameters("bundled").anthropogenic
            change = carbon.change(water["lon"], water["lat"], water["depth"], REFERENCE_YEAR + 1)
            cant = change / np.expm1(carbon.growth_rate)
        write_arrays(store, f"{folder}/anthropogenic.npz", {"cant": cant.astype(np.float32)})
        for name, mapped in compared.dic.items():
            with staged[mapped.key].files(store) as files:
                cube = (layer := _annual_dic(mapped, files)).read()
            arrays = vars(cube.axes) | {"values": cube.values, "per_litre": layer.per_litre}
            write_arrays(store, f"{folder}/dic/{digest(name)}.npz", arrays)
        for name, climatology in compared.pco2.items():
            with staged[climatology.key].files(store) as files:
                write_parquet(store, f"{folder}/pco2/{digest(name)}.parquet", _pco2(climatology, files))
        for name, station in config.stations.items():
            with staged[station.key].files(store) as files:
                write_parquet(
                    store, f"{folder}/station/{digest(name)}.parquet", _station(name, station, files, cells)
                )
        if config.regions:
            with staged[config.regions.key].files(store) as files:
                write_arrays(store, f"{folder}/regions.npz", _regions(config.regions, files[0]))
        return {}

    read: list[Source | None] = [config.regions, compared.anthropogenic, *config.stations.values()]
    read += [*compared.dic.values(), *compared.pco2.values()]
    content = {source.key: staged[source.key].sha256 for source in read if source}
    key = [atlas.folder, content, compared, config.regions, config.stations, code_version()]
    return Piece.keyed("interior-references", key, work)


def _annual_dic(source: GriddedSource, files: list[Path]) -> Layer:
    layers = find_layers("dic", [(source, files)])
    if ANNUAL not in layers:
        raise InputError(f"{source.name} holds no annual mean of DIC; give its name there as `variable`.")
    return layers[ANNUAL]


def _anthropogenic(
    source: AnthropogenicSource, files: list[Path], cells: Cells, mass: np.ndarray
) -> np.ndarray:
    layer = _annual_dic(source, files)
    cube = layer.read(checked=False)
    if source.minus:
        earlier = _annual_dic(source.model_copy(update={"variable": source.minus}), files).read()
        if earlier.axes.shape != cube.axes.shape or not earlier.axes.begins(cube.axes):
            raise InputError(f"{source.variable} and {source.minus} of {source.name} must share a grid.")
        cube = replace(cube, values=cube.values - earlier.values)
    cant = cells.resample(cube) / (mass if layer.per_litre else 1)
    if not 0 < (highest := np.nanmax(cant, initial=0)) < 200:
        raise InputError(
            f"Anthropogenic carbon from {source.name} reaches {highest:g} µmol/kg in the atlas's ocean, expected "
            "about 60; correct `variable`, or name pre-industrial DIC as `minus`."
        )
    cells.fill_levels(cant)
    return np.nan_to_num(cant)  # Levels below the source's hold none.


def _pco2(source: SurfacePco2, files: list[Path]) -> pd.DataFrame:
    table = source.read(files)
    month = (
        table["time"].dt.month
        if "time" in table
        else next((table[h] for h in table if stem(h) == "month"), None)
    )
    table = table if month is None else table.assign(month=month)
    needed = ["lat", "lon", "month", "pco2"]
    if absent := [name for name in needed if name not in table]:
        raise InputError(
            f"{source.name} has no {' or '.join(absent)}; add it, or name its heading under `columns`."
        )
    table = table[needed].dropna()
    if table.empty or not table["month"].isin(MONTHS).all():
        raise InputError(f"{source.name} needs rows of pCO2 with months numbered from 1 to 12.")
    return table.astype({"month": int})


def _station(name: str, station: Station, files: list[Path], cells: Cells) -> pd.DataFrame:
    """Its samples, with `lat` and `lon` moved to the nearest wet cell if the atlas has land there."""
    samples = read_samples(files, station.reading)
    if absent := [needed for needed in ("dic", "temperature", "salinity") if needed not in samples]:
        raise InputError(
            f"The station {name} has no {' or '.join(absent)}; add it, or leave the station out."
        )
    top, place = cells.upper(2), {"lat": np.array([station.lat]), "lon": np.array([station.lon])}
    if np.isnan(top.cube(np.ones(len(top), np.float32)).at(top.axes.depth[:1], **place)[0]):
        wet = cells.positions(slice(1))
        distance, nearest = KDTree(unit_vectors(wet["lat"], wet["lon"])).query(unit_vectors(**place)[0])
        if distance * EARTH_RADIUS_M > _STATION_REACH_M:
            raise InputError(
                f"The station {name} lies outside the atlas's ocean; check its position, with longitude positive east."
            )
        place = {axis: wet[axis][[nearest]] for axis in place}
    return samples.drop(columns=["cast", "bottle"], errors="ignore").assign(
        lat=place["lat"][0], lon=place["lon"][0]
    )


def _regions(source: RegionSource, file: Path) -> dict[str, np.ndarray]:
    with open_field(file, "region", source.variable) as field:
        codes, (lat, lon) = next(field.maps()), np.meshgrid(field.lat, field.lon, indexing="ij")
    named = np.isin(codes, list(source.names))
    if not named.any():
        raise InputError(f"{source.name} holds none of the codes {list(source.names)}; correct `names`.")
    return {
        "points": unit_vectors(lat[named], lon[named]),
        "names": np.array([source.names[int(code)] for code in codes[named]]),
    }
