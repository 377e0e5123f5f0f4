"""Which of a file's columns holds which of our variables."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from oceancarbon.errors import InputError
from oceancarbon.readers.names import meaning, plain, split_unit
from oceancarbon.readers.options import ReadOptions
from oceancarbon.readers.units import is_unit_of

# Marks the second, third... column of one heading, since a table's columns must differ in name.
REPEAT = re.compile(r"\.\d+$")
LONGEST_HEADING = 200


class Heading(NamedTuple):
    name: str
    rank: int
    unit: str


@lru_cache(maxsize=4096)
def identify(heading: str) -> Heading | None:
    """Our name for a heading, and the unit that it declares, as in `Oxygen [ml/l]` or `oxygen_ml_l`."""
    # The search for a header brings whole rows of numbers here.
    if len(heading) > LONGEST_HEADING or heading.lstrip("-")[:1].isdigit():
        return None
    heading = REPEAT.sub("", heading.strip())
    if found := meaning(heading):
        # PANGAEA's copies of SOCAT cruises give the originator's fCO2 beside SOCAT's, under one name.
        rank = 0 if "recomputed after socat" in heading.lower() else found[1]
        return Heading(found[0], rank, split_unit(heading)[1])
    # A subset of Argo's files may hold the adjusted values alone.
    if stem(heading).endswith("adjusted") and (found := meaning(stem(heading).removesuffix("adjusted"))):
        return Heading(found[0], found[1] + 100, split_unit(heading)[1])
    for gap in re.finditer(r"[\s_,/]+(?:in )?", heading):
        found, tail = meaning(heading[: gap.start()]), heading[gap.end() :]
        for unit in (tail, re.sub(r"_(per_)?", "/", tail)):
            if found and not unit.isdigit() and is_unit_of(unit, found[0]):
                return Heading(*found, unit)
    return None


def stem(heading: str) -> str:
    """A heading without its unit, letter case and punctuation."""
    return plain(split_unit(REPEAT.sub("", heading))[0])


def is_potential(attributes: Mapping[Any, Any]) -> bool:
    """Ocean models call their potential temperature `temp`, and say what it is only in its attributes."""
    return any("potentialtemp" in plain(str(attributes.get(key))) for key in ("standard_name", "long_name"))


def same_rank(*headings: str) -> bool:
    """Whether none of these candidates for one variable is preferred to another."""
    return len({found.rank for heading in headings if (found := identify(heading))}) == 1


def candidates(
    headings: Iterable[str], options: ReadOptions, potential: Collection[str] = ()
) -> dict[str, list[str]]:
    """For each of our names, the headings that may hold it, the preferred one first.

    `potential` holds the headings whose attributes call them a potential temperature.
    """
    headings = list(headings)
    named = {name: find_heading(wanted, headings) for name, wanted in options.columns.items() if wanted}
    known = {heading: found for heading in headings if (found := identify(heading))}
    # In WHP-Exchange, DEPTH is that of the sea floor.
    if any(stem(heading) == "ctdprs" for heading in known):
        known = {heading: found for heading, found in known.items() if stem(heading) != "depth"}
    chosen: dict[str, list[str]] = {name: [heading] for name, heading in named.items()}
    for heading in sorted(known, key=lambda heading: known[heading].rank):
        if known[heading].name not in options.columns and heading not in named.values():
            chosen.setdefault(known[heading].name, []).append(heading)
    # Beside a year, the first `mm` is the month unless another column is; after an hour it is the minute.
    for heading in (heading for heading in headings if stem(heading) == "mm" and "year" in chosen):
        name = "minute" if "month" in chosen else "month"
        if name not in (*chosen, *options.columns) and (name == "month" or "hour" in chosen):
            chosen[name] = [heading]
    if chosen.get("temperature", [""])[0] in potential and "temperature" not in options.columns:
        chosen["theta"] = chosen.pop("temperature")
    return chosen


def find_heading(wanted: str, headings: list[str]) -> str:
    if wanted in headings:
        return wanted
    alike = [heading for heading in headings if stem(heading) == plain(wanted)]
    if len(alike) != 1:
        raise InputError(f"no single column is called {wanted!r}; the columns are {', '.join(headings)}")
    return alike[0]
