"""What came of asking a provider for a source."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.store.holdings import Holding, Staged
from oceancarbon.store.providers.origins import Origin
from oceancarbon.store.providers.periods import last_ended_month, spans

"""Runs the pieces of a stage, as `Workers.run` does."""


@dataclass(frozen=True)
class Answer:
    """For one address: what the store held before and holds now."""

    before: Holding | None
    now: Holding | None
    period: str = ""
    trouble: str = ""
    """Why the provider did not give a file that the store holds."""


@dataclass
class Delivery:
    origin: Origin
    sha256: dict[str, str] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def add(self, answers: Sequence[Answer]) -> None:
        for answer in answers:
            before = answer.before.sha256 if answer.before else {}
            for name, checksum in (answer.now.sha256 if answer.now else {}).items():
                if name in self.sha256:
                    raise InputError(
                        f"The files of {self.origin.name} must have different names; narrow the pattern."
                    )
                self.sha256[name] = checksum
                self.counts[
                    "new" if name not in before else "unchanged" if before[name] == checksum else "revised"
                ] += 1
        for trouble, count in Counter(answer.trouble for answer in answers if answer.trouble).items():
            self.notes.append(f"{count} {trouble}, so the stored copy is used")

    def add_series(self, answers: Sequence[Answer]) -> list[Answer]:
        """Only the end of an open series may be missing. Returns the answers before that."""
        released = max((number + 1 for number, answer in enumerate(answers) if answer.now), default=0)
        if not released:
            raise self.origin.not_found()
        has_ended = (self.origin.layout.until or "9999-12") <= last_ended_month()
        due = answers if has_ended else answers[:released]
        if gaps := [answer.period for answer in due if not answer.now]:
            raise ServiceError(
                f"{self.origin.name} lacks {gaps[0]} at {self.origin.place}, though it has other files. Try later; "
                "if the provider never had it, change `since` or `until`, or list it under `lacks` in the catalog."
            )
        self.add(answers[:released])
        return list(answers[:released])

    def note_months(self, what: str, months: Sequence[str]) -> None:
        if months:
            self.notes.append(f"{spans(months)} {what}")

    @property
    def staged(self) -> Staged:
        return Staged.of(self.origin.name, self.sha256, self.origin.credit, self.origin.simulated)

    def __str__(self) -> str:
        counts = ", ".join(
            f"{self.counts[kind]} {kind}" for kind in ("new", "revised", "unchanged") if self.counts[kind]
        )
        return (
            f"{self.origin.name}: {'; '.join(filter(None, [counts, *self.notes, self.origin.restriction]))}"
        )
