"""The configuration of `oceancarbon osse`."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from oceancarbon.osse.methods import Ml2, Reconstruction
from oceancarbon.osse.platforms.presets import PAPER_PLATFORMS, PAPER_SCENARIOS
from oceancarbon.osse.platforms.settings import Platform
from oceancarbon.osse.truth.settings import RegionalTruth, TruthSettings
from oceancarbon.settings import Settings, as_list
from oceancarbon.store.sources import CatalogName

MAX_MEMBERS, MAX_SCENARIOS, MAX_RUNS = 10_000, 100, 200_000
CHOSEN = "chosen"
"""The scenario that holds the baseline and the chosen deployments."""

Name = Annotated[str, StringConstraints(pattern=r"^[\w][\w +()-]*$", max_length=60)]
Scenario = dict[str, Platform]
"""Platforms by name. A name decides a platform's random track, so it is the same in every scenario."""


def _known(name: str, names: Collection[str], kind: str) -> str:
    if name not in names:
        close = difflib.get_close_matches(name, names, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"
        raise ValueError(f"there is no {kind} {name!r}; {hint}")
    return name


def _from_presets(given: Any) -> Any:
    """`paper`, or a list of the paper's scenarios."""
    if isinstance(given, dict):
        return given
    names = PAPER_SCENARIOS if given == "paper" else map(str, as_list(given))
    return {name: PAPER_SCENARIOS[_known(name, PAPER_SCENARIOS, "ready scenario")] for name in names}


class Choice(Settings):
    """Which platforms to add to the baseline."""

    candidates: dict[str, Annotated[float, Field(gt=0)]] = Field(
        min_length=1, max_length=50, description="The cost of each platform, in any unit."
    )
    budget: float = Field(gt=0)
    members: int = Field(5, ge=1, description="So many of the first members choose, and the rest score.")
    max_sets: int = Field(
        32, ge=1, le=1000, description="If more sets are affordable, they are built one platform at a time."
    )

    def cost(self, names: Iterable[str]) -> float:
        return sum(self.candidates[name] for name in names)

    def affords(self, names: Iterable[str]) -> bool:
        return self.cost(names) <= self.budget * (1 + 1e-9)


class Checks(Settings):
    min_samples: int = Field(30, ge=20, description="The fewest from which a scenario is reconstructed.")
    failed_share: float = Field(
        0.5, ge=0, lt=1, description="Of the members; with more, nothing is published."
    )


class OsseConfig(Settings):
    catalog: CatalogName | None = None
    truth: TruthSettings = RegionalTruth()
    platforms: dict[Name, Platform] = Field(default_factory=dict, description="Beside the paper's.")
    scenarios: Annotated[
        dict[Name, Annotated[list[str], BeforeValidator(as_list), Field(min_length=1)]],
        BeforeValidator(_from_presets),
        Field(min_length=1),
    ] = PAPER_SCENARIOS
    baseline: str = Field("", validate_default=True, description="By default the first scenario.")
    sweep: dict[str, Annotated[list[Any], Field(min_length=1, max_length=MAX_SCENARIOS)]] = Field(
        default_factory=dict, description="Values by SCENARIO.SETTING or SCENARIO.PLATFORM.SETTING."
    )
    zone: str | None = Field(
        None, description="Rank and choose by the error in this zone of the truth alone."
    )
    choose: Choice | None = None
    method: Reconstruction = Ml2()
    members: int = Field(10, ge=1, le=MAX_MEMBERS)
    seed: int = Field(0, ge=0, lt=2**31)
    keep_fields: int = Field(0, ge=0, description="Whole fields are kept for so many of the first members.")
    checks: Checks = Checks()

    @field_validator("baseline", mode="before")
    @classmethod
    def _name_the_baseline(cls, given: Any, info: ValidationInfo) -> Any:
        """JSON need not keep the scenarios in order on their way to a deployment."""
        return given or next(iter(info.data.get("scenarios", ())), "")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _known(self.baseline, self.scenarios, "scenario")
        count = len(self.all_scenarios()) + bool(self.choose)
        if count > MAX_SCENARIOS or count * self.members > MAX_RUNS:
            raise ValueError(
                f"{count} scenarios of {self.members:,} members pass the limits of {MAX_SCENARIOS} scenarios and "
                f"{MAX_RUNS:,} runs; divide the experiment"
            )
        if self.choose:
            self._check_choice(self.choose)
        return self

    def _check_choice(self, choice: Choice) -> None:
        if CHOSEN in self.scenarios:
            raise ValueError(f"`choose` adds the scenario {CHOSEN!r}; give yours another name")
        if taken := set(self.scenario(choice.candidates)) & set(self.scenarios[self.baseline]):
            raise ValueError(f"the candidate {min(taken)!r} is in the baseline already; remove it from one")
        if not any(choice.affords([name]) for name in choice.candidates):
            raise ValueError(f"the budget of {choice.budget:g} buys no candidate; raise it")
        if self.members < choice.members + 2:
            raise ValueError(
                f"{choice.members} members choose and at least 2 more must score the choice, but there are "
                f"{self.members}; raise `members`, or lower `choose.members`"
            )

    def scenario(self, platforms: Iterable[str]) -> Scenario:
        known = PAPER_PLATFORMS | self.platforms
        return {name: known[_known(name, known, "platform")] for name in sorted(platforms)}

    def with_baseline(self, platforms: Iterable[str]) -> Scenario:
        return self.scenario([*self.scenarios[self.baseline], *platforms])

    def all_scenarios(self) -> dict[str, Scenario]:
        """Those that are listed, and those of the sweeps."""
        for name, platforms in self.scenarios.items():
            if len(set(platforms)) < len(platforms):
                raise ValueError(f"the scenario {name!r} lists a platform twice; set its `number` instead")
        listed = {name: self.scenario(platforms) for name, platforms in self.scenarios.items()}
        return listed | {name: scenario for path in self.sweep for name, scenario in self.swept(path)}

    def swept(self, path: str) -> Iterator[tuple[str, Scenario]]:
        """Without a platform in `path`, all that the scenario adds to the baseline are varied."""
        if path.count(".") not in (1, 2):
            raise ValueError(f"write the sweep {path!r} as SCENARIO.SETTING or SCENARIO.PLATFORM.SETTING")
        name, *named, setting = path.split(".")
        scenario = self.scenario(self.scenarios[_known(name, self.scenarios, "scenario")])
        added = [each for each in scenario if each not in self.scenarios[self.baseline]]
        varied = [_known(each, scenario, f"platform in {name} named") for each in named] or added or scenario
        for value in self.sweep[path]:
            changed = {each: scenario[each].changed(**{setting: value}) for each in varied}
            yield f"{path}={value}", scenario | changed
