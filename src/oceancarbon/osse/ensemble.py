"""The members' results, gathered on workers: the small ones side by side, and the maps as sums that add."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from oceancarbon.osse.choice import Decision
from oceancarbon.osse.config import CHOSEN, Scenario
from oceancarbon.osse.experiment import Experiment
from oceancarbon.osse.member import Failures, MemberPiece, member_pieces
from oceancarbon.osse.scoring import Arrays, Scores
from oceancarbon.osse.shards import decode_map
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result

BATCH = 50
"""Members that one piece gathers."""


@dataclass(frozen=True)
class Ensemble:
    experiment: Experiment
    decision: Decision | None = None
    failures: Failures = field(default_factory=dict)

    @property
    def members(self) -> range:
        return range(self.experiment.config.members)

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        config = self.experiment.config
        chosen = {CHOSEN: config.with_baseline(self.decision.chosen)} if self.decision else {}
        return config.all_scenarios() | chosen

    def member_pieces(self) -> Iterator[MemberPiece]:
        return member_pieces(self.experiment, self.scenarios, self.members)

    def after(self, results: Iterable[Result]) -> "Ensemble":
        """Of the members' results, only the failures are held."""
        failures = {result["member"]: result["failed"] for result in results if result["failed"]}
        return Ensemble(self.experiment, self.decision, dict(sorted(failures.items())))

    def compared(self) -> list[int]:
        """The members behind every mean and interval: whole in all scenarios, and no party to the choice."""
        left_out = {*self.failures, *self.experiment.choosing_members()}
        return [member for member in self.members if member not in left_out]

    def runs(self, members: Iterable[int]) -> Iterator[tuple[int, int, str]]:
        """The scenario's number, the member and the folder of each run that succeeded."""
        for member in members:
            folder = self.experiment.member_folder(member)
            for number, (name, scenario) in enumerate(self.scenarios.items()):
                if name not in self.failures.get(member, ()):
                    yield number, member, f"{folder}/{self.experiment.run_name(scenario, member)}"

    def gathering_pieces(self) -> list[Piece]:
        pieces, compared = [], set(self.compared())
        for first in self.members[::BATCH]:
            members = self.members[first : first + BATCH]
            key = (
                len(self.scenarios),
                list(members),
                list(self.runs(members)),
                sorted(compared & {*members}),
            )
            pieces.append(Piece.keyed("osse-batch", key, partial(self._gather, members)))
        return pieces

    def _gather(self, members: range, store: Store, folder: str) -> Result:
        layout, compared = self.experiment.truth.layout(), set(self.compared())
        batch, shape = Scores({}, {}, {}), (len(self.scenarios), len(members))
        for scenario, member, run in self.runs(members):
            truth = store.read(f"{self.experiment.member_folder(member)}/truth.npz")
            scores = Scores.from_bytes(truth, store.read(f"{run}/scores.npz"))
            _place(batch, scores, shape, (scenario, member - members.start))
            if member in compared:
                bias = decode_map(layout, store.read(f"{run}/bias_map"))
                known = {"bias_sum": np.nan_to_num(bias), "bias_count": np.isfinite(bias)}
                for name, values in (scores.averaged | known).items():
                    batch.averaged.setdefault(name, np.zeros((shape[0], *values.shape)))[scenario] += values
        store.write(f"{folder}/batch.npz", batch.as_bytes())
        return {}

    def gathered(self, store: Store) -> Scores:
        """Arrays of (scenario, member, ...) with NaN for a failed run, and means of (scenario, ...)."""
        whole, shape = Scores({}, {}, {}), (len(self.scenarios), len(self.members))
        sums: Arrays = {}
        for first, piece in zip(self.members[::BATCH], self.gathering_pieces(), strict=True):
            batch = Scores.from_bytes(store.read(f"{piece.folder}/batch.npz"))
            _place(whole, batch, shape, (slice(None), slice(first, first + BATCH)))
            for name, values in batch.averaged.items():
                sums[name] = sums.get(name, 0) + values.astype(float)
        if sums:
            count = sums.pop("bias_count")
            whole.averaged["mean_bias_map"] = sums.pop("bias_sum") / np.where(count, count, np.nan)
        whole.averaged.update({name: total / len(self.compared()) for name, total in sums.items()})
        return whole


def _place(whole: Scores, part: Scores, shape: tuple[int, int], at: tuple[int | slice, int | slice]) -> None:
    own_axes = sum(isinstance(index, slice) for index in at)
    for into, arrays in ((whole.by_zone, part.by_zone), (whole.by_member, part.by_member)):
        for name, values in arrays.items():
            if name not in into:
                into[name] = np.full((*shape, *values.shape[own_axes:]), np.nan, np.float32)
            into[name][at] = values
