"""The rows and columns of a grid that a region takes."""

from dataclasses import dataclass

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.osse.truth.cells import LAND, OUTSIDE, REPEATED, Cells, area_from_centres
from oceancarbon.osse.truth.settings import Box
from oceancarbon.readers.sphere import EARTH_RADIUS_M, cell_edges, unit_vectors

_EVERYWHERE = Box()


@dataclass(frozen=True, eq=False)
class Window:
    """`rows` and `columns` index the whole grid. The other arrays are (rows, columns)."""

    rows: np.ndarray
    columns: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    area: np.ndarray
    inside: np.ndarray

    @classmethod
    def regular(cls, lat: np.ndarray, lon: np.ndarray, region: Box = _EVERYWHERE, thin: int = 1) -> "Window":
        """South to north and west to east, whatever the grid's order. A repeated meridian counts once."""
        rows = np.argsort(lat)
        east_of, columns = np.unique(np.round((lon - region.west) % 360, 6) % 360, return_index=True)
        lat, rows = lat[rows][::thin], rows[::thin]
        gaps = np.diff(east_of, prepend=east_of[-1] - 360)
        if gaps.max() > 2 * np.median(gaps):
            # A regional grid begins after its one wide gap.
            east_of, columns = (np.roll(axis, -gaps.argmax()) for axis in (east_of, columns))
        lon, columns = region.west + np.unwrap(east_of, period=360)[::thin], columns[::thin]
        _check_size(len(lat), len(lon))
        bands = np.diff(np.sin(np.radians(np.clip(cell_edges(lat), -90, 90))))
        widths = np.radians(np.diff(cell_edges(lon)))

        in_rows = (lat >= region.south) & (lat <= region.north)
        in_columns = (lon - region.west) % 360 <= region.width
        _check_size(in_rows.sum(), in_columns.sum())
        lon = lon[in_columns] - 360 * ((lon[in_columns][0] + 180) // 360)
        lats, lons = np.meshgrid(lat[in_rows], lon, indexing="ij")
        area = EARTH_RADIUS_M**2 * np.outer(bands[in_rows], widths[in_columns])
        return cls(rows[in_rows], columns[in_columns], lats, lons, area, np.ones(area.shape, bool))

    @classmethod
    def curvilinear(
        cls, lat: np.ndarray, lon: np.ndarray, region: Box = _EVERYWHERE, thin: int = 1
    ) -> "Window":
        """Cells that the grid repeats, as NEMO's does along its seam and its northern fold, count once."""
        rows, columns = (np.arange(0, size, thin) for size in lat.shape)
        lat, lon = lat[::thin, ::thin], lon[::thin, ::thin]
        # Where it skips a block of land, NEMO writes 0 or -1 for both coordinates.
        blank = (lat == lon) & np.isin(lat, (0, -1))
        blank = ~(np.abs(lat) <= 90) | ~(np.abs(lon) <= 720) | (blank & (blank.sum() > 2))
        lat, lon = np.where(blank, np.nan, lat), np.where(blank, np.nan, lon)
        inside = region.holds(lat, lon)
        _check_size(inside.any(axis=1).sum(), inside.any(axis=0).sum())

        in_rows, in_columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
        gaps = np.diff(in_columns, prepend=in_columns[0])
        if in_columns[0] == 0 and in_columns[-1] == len(columns) - 1 and gaps.max() > 1:
            in_columns = np.roll(in_columns, -gaps.argmax())
        part = np.ix_(np.arange(in_rows[0], in_rows[-1] + 1), in_columns)
        area = area_from_centres(lat, lon)[part]
        return cls(rows[part[0][:, 0]], columns[in_columns], lat[part], lon[part], area, inside[part])

    def cells(self, wet: np.ndarray, area: np.ndarray | None = None) -> Cells:
        """`area` is the model's own, if it gives one."""
        candidates = np.flatnonzero(wet & self.inside)
        places = np.round(unit_vectors(self.lat.flat[candidates], self.lon.flat[candidates]), 6) + 0.0
        first = np.unique(places.view("V24").ravel(), return_index=True)[1]
        number = np.where(self.inside, np.where(wet, REPEATED, LAND), OUTSIDE)
        number.flat[np.sort(candidates[first])] = np.arange(len(first))
        return Cells(self.lat, self.lon, self.area if area is None else area, number)


def _check_size(rows: int, columns: int) -> None:
    if min(rows, columns) < 2:
        raise InputError(
            f"The truth has {rows} rows and {columns} columns of cells in its `region`, and needs two of each; "
            "widen or move the region."
        )
