"""The work of `oceancarbon assess`, in pieces: each station's record, experiments and bootstraps."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

from oceancarbon.stations.assessment import assess_record, bootstrap
from oceancarbon.stations.config import StationsConfig
from oceancarbon.stations.ingest import station_table
from oceancarbon.stations.record import Record
from oceancarbon.store.formats import read_parquet, write_arrays, write_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result, code_version
from oceancarbon.store.sources import Staged, sources_in


@dataclass(frozen=True)
class Study:
    config: StationsConfig
    staged: dict[str, Staged]
    """By `Source.key`."""
    code: str = field(default_factory=code_version)

    @property
    def names(self) -> list[str]:
        return sorted(self.config.stations)

    def record_piece(self, name: str) -> Piece:
        """Its result holds the `years` that the bootstrap uses."""
        config, station = self.config, self.config.stations[name]
        staged = {source.key: self.staged[source.key] for source in sources_in([station, config.gridded])}
        settings = (station, config.variable, config.gridded, config.uncertainty, config.bootstrap.min_months)
        key = (self.code, settings, {key: source.sha256 for key, source in staged.items()})
        alone = config.model_copy(update={"stations": {name: station}})
        return Piece.keyed("station-record", key, partial(_read, name, alone, staged))

    def experiments_piece(self, name: str) -> Piece:
        config = self.config
        arguments = (self.record_piece(name).folder, config.seed, config.variable, config.cases, config.case)
        return Piece.keyed("station-experiments", arguments, partial(_experiment, *arguments))

    def bootstrap_pieces(self, name: str, years: list[int]) -> dict[int, Piece]:
        """By the count of months withheld in each of `years`."""
        config, pieces = self.config, {}
        for months in config.bootstrap.withheld if years else ():
            common = (self.record_piece(name).folder, config.seed, config.case)
            arguments = (*common, months, years, config.bootstrap.replicates)
            pieces[months] = Piece.keyed("station-bootstrap", arguments, partial(_bootstrap, *arguments))
        return pieces


def load_record(store: Store, folder: str, seed: int = 0) -> Record:
    return Record(read_parquet(store, f"{folder}/record.parquet"), seed)


def _read(name: str, config: StationsConfig, staged: dict[str, Staged], store: Store, folder: str) -> Result:
    with ExitStack() as cleanup:
        files = {key: cleanup.enter_context(source.files(store)) for key, source in staged.items()}
        table = station_table(name, config, files)
    write_parquet(store, f"{folder}/record.parquet", table)
    return {"years": Record(table).full_years(config.bootstrap.min_months)}


def _experiment(
    source: str, seed: int, variable: str, cases: Sequence[str], case: str, store: Store, folder: str
) -> Result:
    assessment = assess_record(load_record(store, source, seed), variable, cases, case)
    write_parquet(store, f"{folder}/validation.parquet", assessment.validation)
    write_parquet(store, f"{folder}/filled.parquet", assessment.filled)
    store.write_json(f"{folder}/summary.json", assessment.summary)
    return {}


def _bootstrap(
    source: str,
    seed: int,
    case: str,
    months: int,
    years: list[int],
    replicates: int,
    store: Store,
    folder: str,
) -> Result:
    write_arrays(
        store,
        f"{folder}/rmse.npz",
        bootstrap(load_record(store, source, seed), case, months, years, replicates),
    )
    return {}
