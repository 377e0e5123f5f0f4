"""From the atlas to the product's fields, a slab of levels at a time, and from the months to each year's summary."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from oceancarbon.estimation.predictors import density, pressure_from_depth
from oceancarbon.interior.atlas.files import ANNUAL, MONTHS
from oceancarbon.interior.atlas.grid import Cells
from oceancarbon.interior.atlas.reconcile import Water
from oceancarbon.interior.atlas.stored import StoredAtlas
from oceancarbon.interior.config import TARGETS, ClimatologyConfig
from oceancarbon.interior.models.features import select
from oceancarbon.interior.models.model import Model, solve
from oceancarbon.interior.models.training import Fits
from oceancarbon.interior.uncertainty import Spread
from oceancarbon.interior.variables import CHEMISTRY, FLAGS, MONTHLY, SHARD, SLAB_LEVELS
from oceancarbon.seawater.flux import GRAMS_PER_MOLE
from oceancarbon.store.formats import read_arrays, write_arrays
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result, code_version
from oceancarbon.store.shards import decode_shard, encode_shard

MINERALS = ("aragonite", "calcite")

_BLOCK_CELLS = 16_384  # Their features stay in the processor's cache.


@dataclass(frozen=True)
class Mapper:
    """The final model, its uncertainties and the carbonate system."""

    model: Model
    spreads: dict[str, Spread]
    constants: str

    def fields(self, water: Water, year: int) -> dict[str, np.ndarray]:
        """Every variable of `MONTHLY` for cells with a position and inputs. All months stand for mid-year."""
        fields = {variable.name: np.empty(len(water["depth"]), variable.dtype) for variable in MONTHLY}
        for first in range(0, len(water["depth"]), _BLOCK_CELLS):
            block = slice(first, first + _BLOCK_CELLS)
            features = self.model.groundwork.describe(select(water, block) | {"year": year + 0.5})
            found = {target: self.model.estimate(features, target) for target in TARGETS}
            found |= solve(features, self.constants, list(CHEMISTRY), **found)
            for target in TARGETS:
                sigma = found[f"{target}_uncertainty"] = self.spreads[target].of(features)
                of_sample = self.spreads[f"{target}_sample"].of(features)
                found[f"{target}_sample_uncertainty"] = np.maximum(sigma, of_sample)
            found["flags"] = water["filled"][block] | FLAGS[
                "unusual_water"
            ] * self.model.groundwork.is_unusual(features)
            for name, values in fields.items():
                values[block] = (features | found)[name]
        return fields


def column_carbon(cells: Cells, dic: np.ndarray, water: Water) -> np.ndarray:
    """A map in mol/m² from µmol/kg in each cell, by the density in situ."""
    pressure = pressure_from_depth(water["depth"], water["lat"])
    return cells.column_totals(1e-6 * dic * density(water["salinity"], water["temperature"], pressure))


def inventory(cells: Cells, columns: np.ndarray) -> float:
    """PgC from a map in mol/m²."""
    return float(np.nansum(columns * cells.area)) * GRAMS_PER_MOLE / 1e15


def saturation_horizon(omega: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The shallowest depth at which `omega` (depth, lat, lon) falls to 1; NaN where it never does."""
    corrosive = omega < 1
    below = corrosive.argmax(axis=0)
    above = np.maximum(below - 1, 0)
    upper, lower = (np.take_along_axis(omega, level[None], 0)[0] for level in (above, below))
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = depth[above] + (depth[below] - depth[above]) * (upper - 1) / (upper - lower)
    return np.where(corrosive.any(axis=0), np.where(below == 0, 0, crossing), np.nan)


@dataclass(frozen=True)
class Maps:
    """The pieces that map. Slabs below the monthly levels are mapped once a year, and shared by its months."""

    config: ClimatologyConfig
    atlas: StoredAtlas
    fits: Fits
    calibration: str

    @property
    def slabs(self) -> range:
        return range(-(-self.atlas.shape[0] // SLAB_LEVELS))

    def period_of(self, month: int, slab: int) -> int:
        return month if slab * SLAB_LEVELS < self.atlas.monthly_levels else ANNUAL

    def map_pieces(self) -> list[Piece]:
        periods = sorted({self.period_of(month, slab) for month in MONTHS for slab in self.slabs})
        return [self.map_piece(year, period) for year in self.config.years for period in periods]

    def map_piece(self, year: int, period: int) -> Piece:
        return Piece.keyed("interior-maps", self._key(year, period), partial(self._map, year, period))

    def summary_piece(self, year: int) -> Piece:
        return Piece.keyed("interior-summary", self._key(year), partial(self._summarise, year))

    def growth_piece(self) -> Piece:
        return Piece.keyed("interior-growth", self._key(*self.config.comparisons.growth), self._grow)

    def folder_of(self, year: int, month: int, slab: int) -> str:
        return self.map_piece(year, self.period_of(month, slab)).folder

    def mapper(self, store: Store) -> Mapper:
        names = [f"{target}{kind}" for target in TARGETS for kind in ("", "_sample")]
        spreads = {
            name: Spread(read_arrays(store, f"{self.calibration}/{name}_uncertainty.npz")) for name in names
        }
        return Mapper(Model.load(store, **self.fits), spreads, self.config.constants)

    def _key(self, *dates: int) -> list[object]:
        settings = self.config.constants, self.atlas.seasons_up_to(self.config)
        return [self.atlas.folder, self.fits, self.calibration, settings, dates, code_version("interior")]

    def _map(self, year: int, period: int, store: Store, folder: str) -> Result:
        cells, mapper, up_to = (
            self.atlas.grid(store),
            self.mapper(store),
            self.atlas.seasons_up_to(self.config),
        )
        water = self.atlas.month(store, cells, self.atlas.annual(store), period, up_to)
        counts = dict.fromkeys(("cells", "holes", *FLAGS), 0)
        for slab in (slab for slab in self.slabs if self.period_of(period or 1, slab) == period):
            levels = _levels(slab)
            place = cells.positions(levels)
            fields = mapper.fields(place | select(water, cells.span(levels)), year)
            deep = (
                np.arange(len(cells))[cells.span(levels)] >= cells.span(slice(self.atlas.monthly_levels)).stop
            )
            fields["flags"][deep | (np.abs(place["lat"]) > up_to)] |= FLAGS["annual_mean_only"]
            counts["cells"] += len(deep)
            counts["holes"] += int(np.any([~np.isfinite(values) for values in fields.values()], axis=0).sum())
            for name, bit in FLAGS.items():
                counts[name] += int(np.count_nonzero(fields["flags"] & bit))
            _write_slab(store, folder, slab, cells, fields)
        # What stands for all twelve months counts twelve times.
        return {name: count * (1 if period else len(MONTHS)) for name, count in counts.items()}

    def _summarise(self, year: int, store: Store, folder: str) -> Result:
        cells, omegas = self.atlas.grid(store), [f"omega_{mineral}" for mineral in MINERALS]
        means = {name: np.empty(len(cells), np.float32) for name in ("dic", *omegas)}
        for slab in self.slabs:
            levels = _levels(slab)
            months = {name: self._months(store, cells, name, year, slab) for name in means}
            for name, values in months.items():
                means[name][cells.span(levels)] = values.mean(axis=0, dtype=float)
            yearly = {
                "dic_annual_mean": means["dic"][cells.span(levels)],
                "dic_amplitude": np.ptp(months["dic"], 0),
            }
            _write_slab(store, folder, slab, cells, yearly)
        columns = column_carbon(cells, means["dic"], cells.positions() | self.atlas.annual(store))
        maps = {"column_inventory": columns} | {
            f"{mineral}_horizon": saturation_horizon(
                cells.spread(means[f"omega_{mineral}"]), cells.axes.depth
            )
            for mineral in MINERALS
        }
        write_arrays(
            store, f"{folder}/maps.npz", {name: values.astype(np.float32) for name, values in maps.items()}
        )
        return {"inventory": inventory(cells, columns)}

    def _months(self, store: Store, cells: Cells, name: str, year: int, slab: int) -> np.ndarray:
        """A slab's cells in each month, or once if it has no seasons."""
        wet = cells.wet[_levels(slab)]
        paths = dict.fromkeys(f"{self.folder_of(year, month, slab)}/{name}/{slab}" for month in MONTHS)
        shards = (decode_shard(store.read(path), wet.shape[1:], np.float32, SHARD) for path in paths)
        return np.array([shard[0, : len(wet)][wet] for shard in shards])

    def _grow(self, store: Store, folder: str) -> Result:
        """The carbon gained between the years of `comparisons.growth`, in the annual mean water."""
        cells, model = self.atlas.grid(store), Model.load(store, **self.fits)
        water, gain = cells.positions() | self.atlas.annual(store), np.empty(len(cells))
        for first in range(0, len(cells), _BLOCK_CELLS):
            block = slice(first, first + _BLOCK_CELLS)
            dated = (select(water, block) | {"year": year + 0.5} for year in self.config.comparisons.growth)
            before, after = (model.estimate(model.groundwork.describe(own), "dic") for own in dated)
            gain[block] = after - before
        return {"product": inventory(cells, column_carbon(cells, gain, water))}


def _levels(slab: int) -> slice:
    return slice(slab * SLAB_LEVELS, (slab + 1) * SLAB_LEVELS)


def _write_slab(store: Store, folder: str, slab: int, cells: Cells, fields: Mapping[str, np.ndarray]) -> None:
    store.write_all(
        {
            f"{folder}/{name}/{slab}": encode_shard(cells.spread(values, _levels(slab))[None], SHARD)
            for name, values in fields.items()
        }
    )
