"""`oceancarbon ingest`."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oceancarbon.cli.options import DEFAULT_STORE, RayOption, StoreOption, WorkersOption
from oceancarbon.errors import InputError, ServiceError

if TYPE_CHECKING:
    from oceancarbon.store.providers.origins import Origin

_CONFIGURATIONS = {
    "surface": "SurfaceConfig",
    "estimation.training": "TrainingConfig",
    "interior": "ClimatologyConfig",
    "osse": "OsseConfig",
    "stations": "StationsConfig",
}
_PROBES_AT_ONCE = 16


def ingest(
    config: Path | None = None,
    /,
    *,
    check: bool = False,
    store: StoreOption = DEFAULT_STORE,
    ray: RayOption = None,
    workers: WorkersOption = None,
) -> None:
    """Fetch what is new or revised in a job's sources. The job would do so too.

    Parameters
    ----------
    config
        The YAML file of any job.
    check
        Only try the addresses, and keep nothing. Without CONFIG, those of the whole catalog `upstream`.
    """
    from oceancarbon.store.providers.origins import UPSTREAM, read_catalog
    from oceancarbon.store.sources import locate, sources_in

    if config is None:
        if not check:
            raise InputError(
                "Give a job's YAML file, or --check to try the addresses of the catalog `upstream`."
            )
        _check(list(read_catalog(UPSTREAM).values()))
        return
    settings = load_any_config(config)
    since = getattr(settings, "since", None)
    origins = list(dict.fromkeys(locate(sources_in(settings), settings.catalog, since)))
    if not origins:
        print(f"{config} names no source.")
    elif check:
        _check([replace(origin, url=origin.url.replace("{member}", "*")) for origin in origins])
    else:
        _stage(settings, since, store, ray, workers)


def _stage(settings: Any, since: str | None, store: str, ray: str | None, workers: int | None) -> None:
    from oceancarbon.store.leases import job_lease
    from oceancarbon.store.location import Store
    from oceancarbon.store.sources import sources_in, stage_all
    from oceancarbon.tasks.fanout import Workers

    sources = sources_in(settings)
    if getattr(getattr(settings, "truth", None), "kind", "") == "model":
        from oceancarbon.osse.truth.model_files import sources_in_place

        # A model's output can be terabytes.
        for source in sources_in_place(settings.truth, settings.catalog):
            print(f"{source.name}: read in place")
            sources.remove(source)
    location = Store.at(store)
    with location.probe(), job_lease(location), Workers(location, ray, workers) as pool:
        stage_all(location, sources, settings.catalog, partial(print, flush=True), pool.run, since)


def load_any_config(path: Path) -> Any:
    """As that of the job which knows most of its keys, so that a mistake gets that job's message."""
    from oceancarbon.settings import load_config, read_yaml

    given = read_yaml(path)
    keys = {str(key).lower() for key in given} if isinstance(given, dict) else set()

    def fit(model: Any) -> tuple[int, int]:
        required = {name for name, field in model.model_fields.items() if field.is_required()}
        return len(keys & set(model.model_fields)), -len(required - keys)

    models = (
        getattr(import_module(f"oceancarbon.{job}.config"), name) for job, name in _CONFIGURATIONS.items()
    )
    return load_config(path, max(models, key=fit))


def _check(origins: "list[Origin]") -> None:
    from concurrent.futures import ThreadPoolExecutor

    from oceancarbon.store.providers.probe import probe

    width, failed = max(len(origin.name) for origin in origins), []
    with ThreadPoolExecutor(_PROBES_AT_ONCE) as pool:
        for result in pool.map(probe, origins):
            detail = "; ".join(filter(None, [result.detail, result.origin.restriction]))
            print(
                f"{'ok' if result.works else 'FAILED':6} {result.origin.name:{width}}  {detail}", flush=True
            )
            failed += [] if result.works else [result.origin.name]
    if failed:
        raise ServiceError(f"{len(failed)} of {len(origins)} sources cannot be had: {', '.join(failed)}.")
