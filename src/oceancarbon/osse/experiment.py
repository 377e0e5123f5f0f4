"""An experiment whose inputs have been read and checked, in the form that travels to workers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.osse.config import OsseConfig, Scenario
from oceancarbon.osse.platforms.checks import check_platforms
from oceancarbon.osse.platforms.files import read_positions
from oceancarbon.osse.platforms.settings import Platform
from oceancarbon.osse.reconstruction import check_method
from oceancarbon.osse.truth.source import TruthSource, open_truth
from oceancarbon.store.formats import read_parquet, write_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result, RunPieces, code_version, digest
from oceancarbon.store.sources import Source, Staged, provenance, stage_all


def _code() -> str:
    return code_version("osse", "learning", "readers", "seawater", "simulation", "surface")


def platforms_of(config: OsseConfig) -> list[tuple[str, Platform]]:
    """Every platform that may sail, once in each of its variants."""
    scenarios = [
        *config.all_scenarios().values(),
        config.scenario(config.choose.candidates if config.choose else ()),
    ]
    return list({digest(each): each for scenario in scenarios for each in scenario.items()}.values())


def sources_of(config: OsseConfig) -> list[Source]:
    """The files of tracks and masks. A truth looks after its own."""
    return [platform.source for _, platform in platforms_of(config) if platform.source]


@dataclass(frozen=True)
class Experiment:
    config: OsseConfig
    truth: TruthSource
    staged: Mapping[str, Staged]

    @classmethod
    def prepare(
        cls, config: OsseConfig, staged: Mapping[str, Staged], store: Store, run: RunPieces
    ) -> "Experiment":
        """Read the platforms' files, and refuse whatever would stop the ensemble."""
        experiment = cls(config, open_truth(config.truth, config.catalog, store), staged)
        platforms = [platform for _, platform in platforms_of(config)]
        if reading := [experiment._reading(platform) for platform in platforms if platform.source]:
            run("Read tracks", reading)
        key = (_code(), config, experiment.truth.key, staged)
        run("Check scenarios", [Piece.keyed("osse-check", key, experiment._check)])
        return experiment

    def provenance(self) -> dict[str, Any]:
        truth, tracks = self.truth.provenance(), provenance(self.staged.values())
        return {
            "inputs": truth["inputs"] + tracks["inputs"],
            "credits": list(dict.fromkeys(truth["credits"] + tracks["credits"])),
            "simulated": True,
        }

    def member_folder(self, member: int) -> str:
        """It depends neither on the other members nor on the scenarios."""
        return f"pieces/osse-member/{digest(_code(), self.truth.key, self.config.seed, member)}"

    def run_name(self, scenario: Scenario, member: int) -> str:
        """The subfolder of a member in which one scenario's results lie."""
        files = [self.staged[each.source.key].sha256 for each in scenario.values() if each.source]
        config = self.config
        return digest(scenario, files, config.method, config.checks.min_samples, member < config.keep_fields)

    def positions(self, store: Store, platform: Platform) -> pd.DataFrame | None:
        if platform.source is None:
            return None
        return read_parquet(store, f"{self._reading(platform).folder}/positions.parquet")

    def require_samples(self, scenario: str, count: int) -> None:
        if count < (least := self.config.checks.min_samples):
            raise InputError(
                f"The scenario {scenario!r} has {count} samples, and a reconstruction needs {least}; add platforms "
                "or months, or shorten a `period`. A vehicle has one sample at most in a cell and step of the truth."
            )

    def choosing_members(self) -> list[int]:
        """Those that chose the deployments, and those that share a truth with them."""
        if not (choice := self.config.choose):
            return []
        members = range(self.config.members)
        return [member for member in members if self.replicate(member) < choice.members]

    def replicate(self, member: int) -> int:
        """Members that share one of several truths are not independent, and count as one."""
        truths = self.truth.layout().members
        return member % truths if truths and truths > 1 else member

    def _reading(self, platform: Platform) -> Piece:
        assert platform.source
        files = self.staged[platform.source.key]
        return Piece.keyed(
            "osse-positions", (_code(), platform, files.sha256), partial(_read, platform, files)
        )

    def _check(self, store: Store, _: str) -> Result:
        config, layout, platforms = self.config, self.truth.layout(), platforms_of(self.config)
        check_method(config.method, layout)
        if config.zone not in (None, *layout.zone_names):
            raise InputError(
                f"The truth has no zone {config.zone!r}; choose from {', '.join(layout.zone_names)}."
            )
        found = check_platforms(platforms, layout, config.seed, partial(self.positions, store))
        counts = dict(zip(map(digest, platforms), found, strict=True))
        samples = {
            name: sum(counts[digest(each)] for each in scenario.items())
            for name, scenario in config.all_scenarios().items()
        }
        for name, count in samples.items():
            self.require_samples(name, count)
        if config.choose and layout.members and 1 < layout.members < config.choose.members + 2:
            raise InputError(
                f"The truth has {layout.members} members, of which {config.choose.members} would choose, and at "
                "least 2 others must score the choice; lower `choose.members`."
            )
        return {"samples": samples}


def _read(platform: Any, files: Staged, store: Store, folder: str) -> Result:
    with files.files(store) as paths:
        positions = read_positions(platform, paths)
    write_parquet(store, f"{folder}/positions.parquet", positions)
    return {"rows": len(positions)}


def stage_here(store: Store, config: OsseConfig) -> dict[str, Staged]:
    return stage_all(store, sources_of(config), config.catalog, say=lambda _: None)
