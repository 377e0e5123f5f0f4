"""A model's output as a truth."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from oceancarbon.errors import InputError
from oceancarbon.osse.truth import model_names
from oceancarbon.osse.truth.cells import Cells, cell_sides, place
from oceancarbon.osse.truth.layout import Layout, zoning
from oceancarbon.osse.truth.model_files import Output
from oceancarbon.osse.truth.model_variable import Files, Stored, without_fill_values
from oceancarbon.osse.truth.settings import ModelTruth
from oceancarbon.osse.truth.timeline import Timeline
from oceancarbon.osse.truth.window import Window
from oceancarbon.readers.sphere import unit_vectors
from oceancarbon.seawater.gas import fugacity_factor
from oceancarbon.store.location import Store

# Models leave these blank where there is no ice, or where a velocity point touches the coast.
_ZERO_IF_BLANK = ("ice", "u", "v")
_SHOW_LAND = ("pco2", "sst", "sss", "mld", "chl")
# The mean of the squared wind over the square of its monthly mean.
_MONTHLY_GUSTINESS = 1.2


@dataclass(frozen=True)
class Model:
    settings: ModelTruth
    output: Output

    @classmethod
    def find(cls, settings: ModelTruth, catalog: str | None, store: Store | None) -> "Model":
        return cls(settings, Output.find(settings, catalog, store))

    def provenance(self) -> dict[str, Any]:
        return self.output.provenance()

    def layout(self) -> Layout:
        """Reads one step of the first member, and the headers of any member whose files are named otherwise."""
        with self._run(0) as run:
            cells, timeline, variables, members = run.cells(), run.timeline, run.variables, run.members
            name = ", ".join(source.name for source in self.settings.files)
            layout = Layout(name, cells, timeline, variables, *zoning(self.settings, cells), len(members))
            run.check_coverage(timeline)
            for name in run.terms:
                run.read(name, cells, timeline.part(0, 1))
        for number, label in enumerate(members if self.output.members else ()):
            if self.output.names(str(label)) != self.output.names(str(members[0])):
                with self._run(number) as run:
                    run.require(variables)
                    run.check_coverage(timeline)
        return layout

    def fields(self, layout: Layout, member: int, seed: int, names: Collection[str]) -> dict[str, np.ndarray]:
        with self._run(member) as run:
            run.require(names)
            return run.fields(names, layout.cells, layout.timeline)

    @contextmanager
    def _run(self, member: int) -> Iterator["_Run"]:
        """Members with files of their own are known before any file is opened."""
        labels = self.output.members
        own: list[str | None] = _chosen(labels, self.settings) if labels else [None]
        with self.output.open(own[member % len(own)]) as files:
            yield _Run(self.settings, files, own, member)


def _chosen(labels: list[str], settings: ModelTruth) -> list[str | None]:
    """YAML reads the label 001 as the number 1."""
    if settings.members is None:
        return list(labels) or [None]
    known = {str(int(label)): label for label in labels if label.isdigit()} | {
        label: label for label in labels
    }
    if absent := [label for label in map(str, settings.members) if label not in known]:
        there = (
            f"its members are {', '.join(labels[:10])}{', ...' * (len(labels) > 10)}"
            if labels
            else "it is one run"
        )
        raise InputError(f"The truth has no member {absent[0]}; {there}. Correct `members`.")
    return list(dict.fromkeys(known[str(label)] for label in settings.members))


class _Run:
    """One member, while its files are open. Its CO2 sets the grid and the steps."""

    def __init__(self, settings: ModelTruth, files: Files, members: list[str | None], member: int) -> None:
        self._settings, self._files = settings, files
        self._given = {str(name): key for name, key in settings.variables.items()}
        self._present = list(dict.fromkeys(str(key) for _, dataset in files for key in dataset.data_vars))
        keys = {name: model_names.choose(name, self._present, self._given) for name in model_names.VARIABLES}
        self._named_fco2 = "fco2" in self._given or not keys["pco2"]
        fco2 = keys.pop("fco2")
        keys["pco2"] = fco2 if self._named_fco2 else keys["pco2"]
        self._separate = members != [None]
        self.members, self._label = members, members[member % len(members)]
        if not keys["pco2"]:
            raise InputError(
                f"{self._subject} lacks pco2: its files hold {', '.join(self._present)}. Add the file to `files`, or "
                "name the variable in `variables: {pco2: NAME}` (for a fugacity, fco2)."
            )
        if not self._separate:
            self.members = _chosen(Stored(keys["pco2"][0], files, None, None).members, settings)
            self._label = self.members[member % len(self.members)]
        if settings.xco2:
            del keys["xco2"]
        self.terms = {name: list(map(self._stored, own)) for name, own in keys.items() if own}
        self._co2 = self.terms["pco2"][0]
        self._is_fugacity = self._named_fco2 or model_names.is_fugacity(self._co2.first)

    @property
    def _subject(self) -> str:
        return "The truth" if self._label is None else f"Member {self._label} of the truth"

    def _stored(self, key: str) -> Stored:
        return Stored(key, self._files, None if self._separate else self._label, self._settings.stamps)

    @property
    def variables(self) -> tuple[str, ...]:
        names = set(self.terms) | ({"xco2"} if self._settings.xco2 else set())
        if self._is_fugacity and "sst" not in names:
            raise InputError(f"{self._subject} lacks sst, which turns its fCO2 into pCO2; add it to `files`.")
        if names & {"wind", "wind_moment2"}:
            names |= {"wind", "wind_moment2"}
        if not {"u", "v"} <= names:
            names -= {"u", "v"}
        return tuple(name for name in model_names.VARIABLES if name in names)

    def require(self, names: Collection[str]) -> None:
        if missing := [name for name in names if name not in self.variables]:
            raise InputError(
                f"{self._subject} lacks {' and '.join(missing)}, which the first member has; add its file, or list "
                "the complete members in `members`."
            )

    @cached_property
    def timeline(self) -> Timeline:
        whole, years = self._co2.timeline, self._settings.years
        if whole is None:
            raise InputError(f"{self._co2.label} is one map; a truth needs a series or twelve months.")
        if years is None or whole.climatology:
            return whole
        if years[0] < whole.year[0] or years[1] > whole.year[-1]:
            raise InputError(
                f"`years` is {years[0]} to {years[1]}, but the truth has {whole.describe()}; correct it."
            )
        return whole.part(*np.searchsorted(whole.year, [years[0], years[1] + 1]))

    @cached_property
    def _window(self) -> Window:
        if self._co2.grid is None:
            raise InputError(
                f"{self._co2.label} has no latitudes and longitudes; add the grid's file to `files`."
            )
        lat, lon = self._co2.grid
        make = Window.regular if lat.ndim == 1 else Window.curvilinear
        return make(lat, lon, self._settings.region, self._settings.thin)

    def cells(self) -> Cells:
        """Ocean is where CO2 and the drivers on its grid have values in the first step. NEMO's land holds zeros."""
        window = self._window
        rows, columns = (index.ravel() for index in np.meshgrid(window.rows, window.columns, indexing="ij"))

        def first_map(stored: Stored) -> np.ndarray:
            steps = self._steps(stored, self.timeline.part(0, 1))[0][:1]
            return next(stored.read(steps, rows, columns))[1].reshape(window.lat.shape)

        wet = np.ones(window.lat.shape, bool)
        for name in _SHOW_LAND:
            for stored in filter(self._on_our_grid, self.terms.get(name, ())):
                values = without_fill_values(first_map(stored))
                own = np.isfinite(values) & ((values != 0) | (name not in ("pco2", "sss")))
                if not (own & window.inside).any():
                    raise InputError(
                        f"{stored.label} has no value in the `region` in its first step; check both."
                    )
                wet &= own

        area = None
        sides = list(map(self._stored, model_names.choose("area", self._present, self._given)))
        if sides and all(map(self._on_our_grid, sides)):
            unit = self._settings.units.get("area") or (
                sides[0].first.attrs.get("units", "") if len(sides) == 1 else "m2"
            )
            area = np.prod([first_map(side) for side in sides], axis=0, dtype=float) * self._settings.thin**2
            area = model_names.in_our_unit(area, unit, "area", sides[0].label)
            wet &= (area > 0) & (area < 1e14)
        return window.cells(wet, area)

    def _on_our_grid(self, stored: Stored) -> bool:
        assert self._co2.grid
        return stored.grid is not None and all(
            theirs.shape == ours.shape and np.allclose(theirs, ours, rtol=0, atol=1e-3, equal_nan=True)
            for theirs, ours in zip(stored.grid, self._co2.grid, strict=True)
        )

    def check_coverage(self, timeline: Timeline) -> None:
        for name, terms in self.terms.items():
            for stored in terms:
                if name in _SHOW_LAND and stored.is_one_dated_step:
                    raise InputError(
                        f"{self._subject}: {stored.label} has one time step, and {timeline.describe()} are wanted; "
                        "add the rest to `files`, or drop its time axis to hold it throughout."
                    )
                self._steps(stored, timeline)
                held = set(() if self._separate else stored.members)
                if held and (absent := [label for label in self.members if label not in held]):
                    raise InputError(
                        f"{stored.label} has no member {absent[0]}; list those that all variables have in `members`."
                    )

    def _steps(self, stored: Stored, timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of the variable's steps and ours. Its longer steps are held, and its shorter ones averaged."""
        own, ours = stored.timeline, np.arange(len(timeline))
        if own is None:
            return np.zeros(len(timeline), int), ours
        if own.climatology:
            return timeline.month - 1, ours
        day = own.same_dates(timeline.middle, timeline)
        if timeline.climatology or not own.covers(day).all():
            raise InputError(
                f"{self._subject}: {stored.label} has {own.describe()}, and {self.timeline.describe()} are wanted; "
                "supply the rest, or choose `years` that all variables have."
            )
        if own.step > 0.7 * timeline.step:
            return own.step_of(day), ours
        day = timeline.same_dates(own.middle, own)
        theirs = np.flatnonzero(timeline.covers(day))
        return theirs, timeline.step_of(day[theirs])

    def _places(
        self, stored: Stored, name: str, cells: Cells, step: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of each cell. On another grid, such as the atmosphere's, the nearest with a value."""
        if stored.grid is None or self._on_our_grid(stored):
            if self._window.lat.shape != cells.ocean.shape:
                raise InputError(
                    f"{self._subject} is on another grid than the first; use members of one model."
                )
            rows, columns = np.nonzero(cells.ocean)
            return self._window.rows[rows], self._window.columns[columns]
        lat, lon = _as_maps(*stored.grid)
        rows, columns = np.nonzero(np.isfinite(lat + lon))
        if name not in _ZERO_IF_BLANK:
            filled = np.isfinite(without_fill_values(next(stored.read(step, rows, columns))[1][0]))
            rows, columns = rows[filled], columns[filled]
        tree = KDTree(unit_vectors(lat[rows, columns], lon[rows, columns]), balanced_tree=False)
        reach = 4 * max(np.median(np.linalg.norm(side, axis=-1)) for side in cell_sides(lat, lon))
        distance, nearest = tree.query(unit_vectors(cells.lat, cells.lon), distance_upper_bound=reach)
        if np.isinf(distance).any():
            where = place(cells.lat[distance.argmax()], cells.lon[distance.argmax()])
            raise InputError(f"{stored.label} has no value near {where}; choose a `region` that it covers.")
        return rows[nearest], columns[nearest]

    def read(self, name: str, cells: Cells, timeline: Timeline) -> np.ndarray:
        """(steps, cells) in our unit."""
        total = np.zeros((len(timeline), len(cells)), np.float32)
        kind: Any = "fco2" if name == "pco2" and self._named_fco2 else name
        for stored in self.terms[name]:
            theirs, ours = self._steps(stored, timeline)
            share = (1 / np.bincount(ours)).astype(np.float32)
            unit = self._settings.units.get(kind) or str(stored.first.attrs.get("units", ""))
            for steps, slab in stored.read(np.unique(theirs), *self._places(stored, name, cells, theirs[:1])):
                slab = model_names.in_our_unit(without_fill_values(slab), unit, kind, stored.label)
                for step, values in zip(
                    steps, np.nan_to_num(slab) if name in _ZERO_IF_BLANK else slab, strict=True
                ):
                    for target in ours[theirs == step]:
                        total[target] += share[target] * values
        label = self.terms[name][0].label
        if np.isnan(total.sum()):
            step, cell = np.unravel_index(np.isnan(total).argmax(), total.shape)
            raise InputError(
                f"{self._subject}: {label} is blank at {place(cells.lat[cell], cells.lon[cell])} on "
                f"{timeline.time[step].astype('datetime64[D]')}. A truth has no gaps; choose a `region` and `years` "
                "without them."
            )
        model_names.bound(total, kind, label)
        return total

    def fields(self, names: Collection[str], cells: Cells, timeline: Timeline) -> dict[str, np.ndarray]:
        wanted = set(names) | ({"sst"} if self._is_fugacity and "pco2" in names else set())
        for pair in ({"u", "v"}, {"wind", "wind_moment2"}):
            wanted |= pair if wanted & pair else set()
        fields = {name: self.read(name, cells, timeline) for name in self.terms if name in wanted}
        if self._settings.xco2:
            fields["xco2"] = np.broadcast_to(np.float32(self._settings.xco2), (len(timeline), len(cells)))
        if self._is_fugacity and "pco2" in fields:
            for pco2, sst in zip(fields["pco2"], fields["sst"], strict=True):
                pco2 /= fugacity_factor(sst)
        if "wind" in wanted:
            given = "wind" if "wind" in fields else "wind_moment2"
            steps = self.terms[given][0].timeline
            gustiness = _MONTHLY_GUSTINESS if max(timeline.step, steps.step if steps else 30) > 10 else 1.0
            if "wind_moment2" in names and "wind_moment2" not in fields:
                fields["wind_moment2"] = gustiness * fields["wind"] ** 2
            if "wind" in names and "wind" not in fields:
                fields["wind"] = np.sqrt(fields["wind_moment2"] / gustiness)
        if "u" in wanted:
            self._turn_to_east(fields["u"], fields["v"], cells)
        return {name: fields[name] for name in names}

    def _turn_to_east(self, u: np.ndarray, v: np.ndarray, cells: Cells) -> None:
        """On a curvilinear grid, models give currents along its rows and columns."""
        stored = self.terms["u"][0]
        if (
            stored.grid is None
            or stored.grid[0].ndim == 1
            or "eastward" in stored.first.attrs.get("standard_name", "")
        ):
            return
        along = cell_sides(*stored.grid)[1][self._places(stored, "u", cells, np.zeros(1, int))]
        east = (along * unit_vectors(0 * cells.lat, cells.lon + 90)).sum(axis=-1)
        north = (along * unit_vectors(cells.lat + 90, cells.lon)).sum(axis=-1)
        turn = np.exp(1j * np.arctan2(north, east))
        for step in range(len(u)):
            current = (u[step] + 1j * v[step]) * turn
            u[step], v[step] = current.real, current.imag


def _as_maps(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, ...]:
    return (lat, lon) if lat.ndim == 2 else tuple(np.meshgrid(lat, lon, indexing="ij"))
