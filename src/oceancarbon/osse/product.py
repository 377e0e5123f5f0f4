"""The files of a version of the product `osse`."""

from typing import Any

import numpy as np
import xarray as xr

from oceancarbon.osse.ensemble import Ensemble
from oceancarbon.osse.scoring import Scores, latitude_bands
from oceancarbon.osse.shards import field_shards
from oceancarbon.osse.truth.layout import Layout
from oceancarbon.osse.variables import VARIABLES
from oceancarbon.reports.version import Findings
from oceancarbon.store.cf import axis_attributes, global_attributes, position_attributes
from oceancarbon.store.location import Store
from oceancarbon.store.shards import Sharded, write_frame

_BOTH = ("scenario", "member")


def fill_version(ensemble: Ensemble, store: Store, version: str) -> Findings:
    # Only this piece needs matplotlib, which loads slowly.
    from oceancarbon.osse.report import findings

    layout = ensemble.experiment.truth.layout()
    product = _frame(ensemble, layout).assign(_results(ensemble.gathered(store), layout))
    path = f"{version}/data.zarr"
    write_frame(store, path, product, _take_over_shards(store, path, ensemble, layout))
    return findings(ensemble, product)


def _map_dims(layout: Layout) -> tuple[str, str]:
    return ("lat", "lon") if layout.cells.rectilinear else ("y", "x")


def _frame(ensemble: Ensemble, layout: Layout) -> xr.Dataset:
    """Coordinates, and how each member fared."""
    experiment, cells, maps = ensemble.experiment, layout.cells, _map_dims(layout)
    config, members = experiment.config, np.array(ensemble.members, np.int32)

    def described(dims: Any, values: Any, long_name: str, **more: Any) -> tuple[Any, ...]:
        return dims, values, {"long_name": long_name, **more}

    def flag(dims: Any, values: Any, long_name: str) -> tuple[Any, ...]:
        flags = {"flag_values": [0, 1], "flag_meanings": "no yes"}
        return described(dims, np.asarray(values, np.int64), long_name, **flags)

    def position(name: str, values: np.ndarray, along: np.ndarray) -> tuple[Any, ...]:
        if cells.rectilinear:
            return name, along, axis_attributes(name, bounds=False)
        return maps, values, position_attributes(name)

    coordinates = {
        "scenario": described("scenario", np.array(list(ensemble.scenarios), object), "sampling scenario"),
        "member": described("member", members, "ensemble member", standard_name="realization", units="1"),
        "zone": described("zone", np.array(layout.zone_names, object), "zone"),
        "month": described("month", np.unique(layout.timeline.month).astype(np.int32), "calendar month"),
        "band": described("band", latitude_bands(layout)[1], "degrees north of a band", units="degree"),
        "lat": position("lat", cells.map_lat, along=cells.map_lat[:, 0]),
        "lon": position("lon", cells.map_lon, along=cells.map_lon[0]),
    }
    if config.keep_fields:
        coordinates["kept_member"] = described(
            "kept_member", members[: config.keep_fields], "ensemble member"
        )
        clock = axis_attributes("time", bounds=False) | {"long_name": "middle of the truth's step"}
        clock |= {"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian"}
        seconds = layout.timeline.time.astype(np.int64)
        coordinates["time"] = "time", seconds, clock
    failed = [
        [name in ensemble.failures.get(member, ()) for member in ensemble.members]
        for name in ensemble.scenarios
    ]
    variables = {
        "cell_area": described(
            maps, cells.to_map(cells.area), "cell area", standard_name="cell_area", units="m2"
        ),
        "zone_map": described(maps, cells.to_map(layout.zone), "position along `zone`", units="1"),
        "failed": flag(_BOTH, failed, "the run failed, for the cause that metrics.json gives"),
        "compared": flag("member", np.isin(members, ensemble.compared()), "counts in means and intervals"),
        "replicate": described(
            "member",
            np.array([experiment.replicate(member) for member in ensemble.members], np.int32),
            "members with the same number share one of several truths",
            units="1",
        ),
    }
    attributes = global_attributes(
        title="Sampling experiments on a SIMULATED ocean",
        method=f"{config.method.name} on samples of {layout.description}",
        history="manifest.json lists the settings and inputs",
        credits=["Djeutchouang et al. (2022)", *experiment.provenance()["credits"]],
        simulated=True,
    )
    attributes |= {
        "comment": "Errors are reconstruction minus truth, in unsampled cells, weighted by area.",
        "baseline": config.baseline,
    } | ({"ranked_zone": config.zone} if config.zone else {})
    return xr.Dataset(variables, coordinates, attributes)


def _results(scores: Scores, layout: Layout) -> dict[str, xr.Variable]:
    results = {}

    def add(
        name: str, leading: tuple[str, ...], values: np.ndarray, suffix: str = "", note: str = ""
    ) -> None:
        long_name, units, dims, of_truth = VARIABLES[name]
        if "cell" in dims:
            dims, values = _map_dims(layout), layout.cells.to_map(values)
        if of_truth:
            # Any scenario that did not fail has it.
            leading, values = leading[1:], np.fmax.reduce(values)
        dims = (*leading, *dims, *(["zone"] if suffix else []))
        attributes = {"long_name": long_name + note, "units": units}
        results[name + suffix] = xr.Variable(dims, values.astype(np.float32), attributes)

    for name, values in scores.by_zone.items():
        add(name, _BOTH, values[..., 0])
        add(name, _BOTH, values[..., 1:], "_by_zone", ", by zone")
    for name, values in scores.by_member.items():
        add(name, _BOTH, values)
    for name, values in scores.averaged.items():
        add(name, ("scenario",), values, note=", as a mean over the compared members")
    return results


def _take_over_shards(store: Store, path: str, ensemble: Ensemble, layout: Layout) -> list[Sharded]:
    """The arrays that the runs wrote themselves."""
    kept, parts = ensemble.members[: ensemble.experiment.config.keep_fields], field_shards(layout)
    files = {
        f"bias_map/c/{row}/{member}": f"{run}/bias_map"
        for row, member, run in ensemble.runs(ensemble.members)
    }
    for row, member, run in ensemble.runs(kept):
        truth = ensemble.experiment.member_folder(member)
        for part in range(len(parts)):
            files[f"pco2/c/{row}/{member}/{part}"] = f"{run}/field/{part}"
            files[f"true_pco2/c/{member}/{part}"] = f"{truth}/field/{part}"
    store.copy({f"{path}/{shard}/0/0": file for shard, file in files.items()})

    def sharded(name: str, *dims: str) -> Sharded:
        attributes = {"long_name": VARIABLES[name].long_name, "units": VARIABLES[name].units}
        attributes |= {} if layout.cells.rectilinear else {"coordinates": "lat lon"}
        leading = tuple(parts.step if dim == "time" else 1 for dim in dims)
        return Sharded(name, np.float32, attributes, (*dims, *_map_dims(layout)), leading)

    fields = [sharded("pco2", "scenario", "kept_member", "time"), sharded("true_pco2", "kept_member", "time")]
    return [sharded("bias_map", *_BOTH), *(fields if kept else [])]
