"""What can be refused before any service starts."""

from contextlib import ExitStack

from oceancarbon.interior.atlas.files import survey
from oceancarbon.interior.config import ClimatologyConfig
from oceancarbon.store.sources import check_present, fetch, locate


def check_inputs(config: ClimatologyConfig) -> None:
    """Local files must exist, and a local atlas must hold each input in a known unit, with no month lacking."""
    sources = config.sources()
    origins = {
        source.key: origin for source, origin in zip(sources, locate(sources, config.catalog), strict=True)
    }
    for origin in origins.values():
        check_present(origin)
    for name, own in config.atlas_sources().items():
        if all(origins[source.key].is_local for source in own):
            with ExitStack() as opened:
                survey(name, [(source, opened.enter_context(fetch(origins[source.key]))) for source in own])
