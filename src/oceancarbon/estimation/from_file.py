"""Estimates for the content of a file, read by its provider's rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from oceancarbon.errors import InputError
from oceancarbon.estimation.equations import DATED_VARIABLES, MEASUREMENTS
from oceancarbon.estimation.estimate import OUR_OXYGEN, estimate
from oceancarbon.estimation.request import variable_names
from oceancarbon.readers.files import naming
from oceancarbon.readers.headings import find_heading
from oceancarbon.readers.names import canonical_name
from oceancarbon.readers.options import ReadOptions, column_option
from oceancarbon.readers.raw import Raw
from oceancarbon.readers.standard import Standardiser
from oceancarbon.readers.units import UNITS, scale_of

_INPUTS = ("lat", "lon", "depth", "pressure", "theta", *MEASUREMENTS)
_ONE_YEAR = ", or give one year for all rows with --year (2002 is the reference year)"
# In kg/l, and near enough for converting an uncertainty.
_TYPICAL_DENSITY = 1.026


def estimate_raw(
    raw: Raw,
    variables: Sequence[str],
    reading: ReadOptions,
    options: Mapping[str, Any],
    source: object = "the input",
) -> Any:
    """`estimate`'s results on the rows or dimensions of `raw`; those for a lazy grid are lazy.

    `options` holds the keywords of `estimate`, and may give one `depth` for data that have none.
    `source` is what messages call the file.
    """
    keywords = dict(options)
    dated = keywords.get("year") is None and not set(DATED_VARIABLES).isdisjoint(variable_names(variables))
    with naming(source):
        reader = Standardiser(raw, reading)
        if (depth := keywords.pop("depth", None)) is not None:
            reader.assume_depth(depth)
        inputs = reader.read([*_INPUTS, "time"] if dated else _INPUTS)
        _check_present(inputs, raw, dated)
        if dated:
            _check_some_date(inputs.get("time", inputs.get("year")))
        if keywords.get("molar"):
            _check_undeclared(reader)
        given = keywords.get("measurement_uncertainty") or {}
        keywords["measurement_uncertainty"] = {
            name: _uncertainty(reader, name, given[name]) for name in given
        }
    wanted = {name: values for name, values in inputs.items() if name in (*_INPUTS, "time", "year")}
    return estimate(
        reader.gathered(wanted), variables, units=None if keywords.get("molar") else OUR_OXYGEN, **keywords
    )


def _uncertainty(reader: Standardiser, measurement: str, given: float | str) -> Any:
    """A number, or the column of that heading, from the measurement's unit to ours."""
    value = (
        reader.quality.numbers(find_heading(given, reader.raw.headings)) if isinstance(given, str) else given
    )
    name = canonical_name(measurement) or ""
    if unit := reader.declared_unit(name):
        return value * scale_of(unit, name, _TYPICAL_DENSITY)
    return value


def _check_present(inputs: Mapping[str, Any], raw: Raw, needs_date: bool) -> None:
    remedies = {
        ("lat",): "",
        ("lon",): "",
        ("salinity",): "",
        ("depth", "pressure"): ", or give one depth for all rows with --depth",
    }
    if needs_date:
        remedies["time", "year"] = _ONE_YEAR
    for names, remedy in remedies.items():
        if not inputs.keys() & names:
            raise InputError(
                f"it has no {' or '.join(names)} among {', '.join(raw.headings[:40])}; "
                f"name the column with {column_option(names[0], 'HEADING')}{remedy}"
            )


def _check_some_date(dates: Any) -> None:
    if dates.size and not getattr(dates, "chunks", None) and dates.isnull().all():
        raise InputError(f"all its dates are missing, and DIC and pH need them; fill them in{_ONE_YEAR}")


def _check_undeclared(reader: Standardiser) -> None:
    for name in MEASUREMENTS:
        if UNITS[name] == UNITS["oxygen"] and (unit := reader.declared_unit(name)):
            raise InputError(
                f"its {name} is declared in {unit!r} and converted accordingly; leave --molar out"
            )
