"""What can be refused about platforms before any field of the truth is read."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.osse.platforms.files import takes_one_year
from oceancarbon.osse.platforms.sampling import visits
from oceancarbon.osse.platforms.settings import Float, FromFile, Mask, Platform
from oceancarbon.osse.truth.layout import Layout, Truth

# Members sample different points of a course. At this period, in days, the check sees those between them.
_CLOSE_PERIOD = 0.01
_CLOSE_POSITIONS = 100_000


def check_platforms(
    platforms: Sequence[tuple[str, Platform]],
    layout: Layout,
    seed: int,
    positions: Callable[[Platform], pd.DataFrame | None] = lambda _: None,
) -> list[int]:
    """The samples that each gives in the first member, less dropout but before failures.

    A mask counts in its sparsest year. A swept platform comes once for each value.
    """
    _check_periods(platforms, layout)
    blank, counts = Truth(layout, {}, 0, seed), []
    for name, platform in platforms:
        layout.require(platform.needs, f"the platform {name!r}")
        if isinstance(platform, Mask) and takes_one_year(layout.timeline):
            count = _sparsest_year(name, platform, blank, positions(platform))
        else:
            count = _count(name, platform, blank, positions(platform))
        if not count:
            raise InputError(
                f"The platform {name!r} takes no sample in the truth ({layout.description}); check its place, "
                "`period`, `months` and `years`."
            )
        if platform.off_ocean == "refuse" and not isinstance(platform, Float | FromFile):
            period = max(_CLOSE_PERIOD, platform.number * layout.timeline.span / _CLOSE_POSITIONS)
            # Other members sail other stretches of it in the months of service.
            _count(
                name, platform.changed(period=min(period, platform.period), months=None, years=None), blank
            )
        counts.append(round(count * (1 - platform.dropout)))
    return counts


def _sparsest_year(name: str, mask: Mask, blank: Truth, positions: pd.DataFrame | None) -> int:
    assert positions is not None
    counts = {
        year: _count(name, mask, blank, rows) for year, rows in positions.groupby(positions["time"].dt.year)
    }
    if empty := [str(year) for year, count in counts.items() if not count]:
        raise InputError(
            f"The platform {name!r} takes no sample in the truth in {', '.join(empty)}, and members take one year "
            "each; choose other `years`."
        )
    return min(counts.values())


def _count(name: str, platform: Platform, blank: Truth, positions: pd.DataFrame | None = None) -> int:
    return sum(len(day) for day, _, _ in visits(name, platform, blank, positions))


def _check_periods(platforms: Sequence[tuple[str, Platform]], layout: Layout) -> None:
    """Platforms that differ in nothing but their period are a comparison of periods."""
    alike: dict[str, dict[float, str]] = defaultdict(dict)
    for name, platform in platforms:
        if not isinstance(platform, Mask) and platform.period:
            alike[platform.model_dump_json(exclude={"period"})][platform.period] = name
    # So that 30 days count as a month.
    finest = 0.95 * layout.timeline.step
    for names in alike.values():
        if len(names) > 1 and min(names) < finest:
            periods = ", ".join(f"{period:g}" for period in sorted(names))
            raise InputError(
                f"The platform {names[min(names)]!r} is compared at periods of {periods} days, but the truth has one "
                f"value in {layout.timeline.step:.3g} days and cannot show what faster sampling adds; compare "
                "longer periods, or use a truth with shorter steps."
            )
