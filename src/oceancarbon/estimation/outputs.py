"""The names, types and descriptions of what `estimate` returns."""

from enum import IntFlag
from typing import TYPE_CHECKING, Any

import numpy as np

from oceancarbon.estimation.equations import predictors_of
from oceancarbon.readers.units import UNITS

if TYPE_CHECKING:
    from oceancarbon.estimation.request import Request


class Flag(IntFlag):
    """The bits of a `_flag` output."""

    OUTSIDE_TRAINED_RANGE = 1
    DATE_PAST_VALIDITY = 2
    INPUT_REJECTED = 4


_LONG_NAMES = {
    "alkalinity": "total alkalinity",
    "dic": "dissolved inorganic carbon",
    "ph": "pH on the total scale, in situ",
    "oxygen": "dissolved oxygen",
}


def output_name(variable: str, equation: int | None, part: str) -> str:
    if equation is None:
        return f"{variable}_{part}"
    return f"{variable}_eq{equation}" + ("" if part == "estimate" else f"_{part}")


def coefficient_parts(variable: str, equation: int | None) -> list[str]:
    return ["intercept", *(f"coefficient_{name}" for name in predictors_of(variable, equation or 1))]


def output_types(request: "Request") -> dict[str, type]:
    types: dict[str, type] = {}
    for variable in request.variables:
        for equation in request.equations or [None]:
            parts: dict[str, type] = {"estimate": np.float64}
            if request.uncertainty:
                parts["uncertainty"] = np.float64
            if equation is None:
                parts["equation"] = np.int8
            parts["flag"] = np.int8
            if request.coefficients:
                parts |= dict.fromkeys(coefficient_parts(variable, equation), np.float64)
            types |= {output_name(variable, equation, part): kind for part, kind in parts.items()}
    return types


def attributes(name: str) -> dict[str, Any]:
    """The CF attributes of an output such as `dic_estimate` or `ph_eq7_flag`."""
    variable, *parts = name.split("_")
    subject = f"estimated {_LONG_NAMES.get(variable, variable)}"
    if parts[0].removeprefix("eq").isdigit():
        subject += f" by equation {parts.pop(0).removeprefix('eq')}"
    unit = UNITS[variable]
    match parts:
        case ["uncertainty"]:
            return {"long_name": f"standard uncertainty of {subject}", "units": unit}
        case ["equation"]:
            return {"long_name": f"equation of {subject}", "comment": "0 where there is no estimate"}
        case ["flag"]:
            return {
                "long_name": f"cautions about {subject}",
                "flag_masks": np.array(list(Flag), np.int8),
                "flag_meanings": " ".join(str(flag.name).lower() for flag in Flag),
            }
        case ["intercept"]:
            return {"long_name": f"local intercept of {subject}", "units": unit}
        case ["coefficient", predictor]:
            per = {"salinity": "1", "theta": "K"}.get(predictor, UNITS[predictor])
            return {"long_name": f"local {predictor} coefficient of {subject}", "units": f"({unit})/({per})"}
    return {"long_name": subject, "units": unit}
