"""The files of a version of the product `osse`."""

import warnings
from typing import Any

import numpy as np
import xarray as xr
import zarr
from zarr.storage import MemoryStore

from oceancarbon import __version__
from oceancarbon.osse.chunks import ENCODING, field_chunks
from oceancarbon.osse.ensemble import Ensemble
from oceancarbon.osse.scoring import Scores, latitude_bands
from oceancarbon.osse.truth.layout import Layout
from oceancarbon.osse.variables import VARIABLES
from oceancarbon.reports.version import Findings
from oceancarbon.store.location import Store

_BOTH = ("scenario", "member")


def fill_version(ensemble: Ensemble, store: Store, version: str) -> Findings:
    # Only this piece needs matplotlib, which loads slowly.
    from oceancarbon.osse.report import findings

    layout = ensemble.experiment.truth.layout()
    product = _frame(ensemble, layout).assign(_results(ensemble.gathered(store), layout))
    _write(store, f"{version}/data.zarr", product, ensemble, layout)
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

    def position(name: str, units: str, axis: str, dims: Any, values: np.ndarray) -> tuple[Any, ...]:
        along = {"axis": axis} if cells.rectilinear else {}
        return described(dims, values, name, standard_name=name, units=units, **along)

    lat, lon = (maps, cells.map_lat), (maps, cells.map_lon)
    if cells.rectilinear:
        lat, lon = (maps[:1], cells.map_lat[:, 0]), (maps[1:], cells.map_lon[0])  # type: ignore[assignment]
    coordinates = {
        "scenario": described("scenario", np.array(list(ensemble.scenarios), object), "sampling scenario"),
        "member": described("member", members, "ensemble member", standard_name="realization", units="1"),
        "zone": described("zone", np.array(layout.zone_names, object), "zone"),
        "month": described("month", np.unique(layout.timeline.month).astype(np.int32), "calendar month"),
        "band": described("band", latitude_bands(layout)[1], "degrees north of a band", units="degree"),
        "lat": position("latitude", "degrees_north", "Y", *lat),
        "lon": position("longitude", "degrees_east", "X", *lon),
    }
    if config.keep_fields:
        coordinates["kept_member"] = described(
            "kept_member", members[: config.keep_fields], "ensemble member"
        )
        clock = {"standard_name": "time", "axis": "T", "units_metadata": "leap_seconds: none"}
        coordinates["time"] = described("time", layout.timeline.time, "middle of the truth's step", **clock)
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
    attributes = {
        "Conventions": "CF-1.11",
        "title": "Sampling experiments on a SIMULATED ocean",
        "source": f"oceancarbon {__version__}: {config.method.name} on samples of {layout.description}",
        "history": "manifest.json lists the settings and inputs",
        "references": "; ".join(["Djeutchouang et al. (2022)", *experiment.provenance()["credits"]]),
        "comment": "Errors are reconstruction minus truth, in unsampled cells, weighted by area.",
        "simulated": "true",
        "baseline": config.baseline_name,
    }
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


def _large_arrays(ensemble: Ensemble, layout: Layout) -> tuple[dict[str, tuple[str, ...]], dict[str, str]]:
    """The dimensions before the map of each array that runs wrote in chunks, and the file behind each chunk."""
    kept = ensemble.members[: ensemble.experiment.config.keep_fields]
    files = {
        f"bias_map/c/{scenario}/{member}": f"{run}/bias_map"
        for scenario, member, run in ensemble.runs(ensemble.members)
    }
    for scenario, member, run in ensemble.runs(kept):
        for part in range(len(field_chunks(layout))):
            files[f"pco2/c/{scenario}/{member}/{part}"] = f"{run}/field/{part}"
            files[f"true_pco2/c/{member}/{part}"] = (
                f"{ensemble.experiment.member_folder(member)}/field/{part}"
            )
    fields = {"pco2": ("scenario", "kept_member", "time"), "true_pco2": ("kept_member", "time")}
    return {"bias_map": _BOTH} | (fields if kept else {}), files


def _write(store: Store, path: str, product: xr.Dataset, ensemble: Ensemble, layout: Layout) -> None:
    large, chunk_files = _large_arrays(ensemble, layout)
    store.copy({f"{path}/{chunk}/0/0": file for chunk, file in chunk_files.items()})
    files: dict[str, Any] = {}
    memory = MemoryStore(files)
    encoding = {name: {"_FillValue": None} for name in product.coords}
    product.to_zarr(memory, zarr_format=3, consolidated=False, encoding=encoding)
    chunks = {"time": field_chunks(layout).step} | dict(
        zip(_map_dims(layout), layout.cells.ocean.shape, strict=True)
    )
    for name, leading in large.items():
        dims = (*leading, *_map_dims(layout))
        attributes = {"long_name": VARIABLES[name].long_name, "units": VARIABLES[name].units}
        zarr.create_array(
            memory,
            name=name,
            shape=[product.sizes[dim] for dim in dims],
            chunks=tuple(chunks.get(dim, 1) for dim in dims),
            dimension_names=dims,
            attributes=attributes | ({} if layout.cells.rectilinear else {"coordinates": "lat lon"}),
            **ENCODING,
        )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Zarr v3 has yet to specify it.
        zarr.consolidate_metadata(memory)
    store.write_all({f"{path}/{name}": file.to_bytes() for name, file in files.items()})
