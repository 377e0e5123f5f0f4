"""The seven estimated properties and the predictors of their 16 equations."""

from functools import cache

VARIABLES = ("alkalinity", "dic", "ph", "phosphate", "nitrate", "silicate", "oxygen")
EQUATIONS = tuple(range(1, 17))
REGIONS = ("Atl", "Other")

# ESPER's spelling, which parameter files use.
FILE_NAMES = dict(zip(VARIABLES, ("TA", "DIC", "pH", *VARIABLES[3:]), strict=True))

# Properties that anthropogenic carbon changes. Parameters describe them in the reference year.
DATED_VARIABLES = ("dic", "ph")

MEASUREMENTS = ("salinity", "temperature", "phosphate", "nitrate", "silicate", "oxygen")

_SLOTS = [base + rest for base in ("ST", "S") for rest in ("ABC", "AC", "BC", "C", "AB", "A", "B", "")]

_ABC = dict.fromkeys(VARIABLES[:4], ("nitrate", "aou", "silicate")) | {
    "nitrate": ("phosphate", "aou", "silicate"),
    "silicate": ("phosphate", "aou", "nitrate"),
    "oxygen": ("phosphate", "nitrate", "silicate"),
}


@cache
def predictors_of(variable: str, equation: int) -> tuple[str, ...]:
    """The equation's predictors, in the order that networks and regressions take them.

    `theta` is potential temperature and `aou` apparent oxygen utilisation.
    """
    names = dict(zip("STABC", ("salinity", "theta", *_ABC[variable]), strict=True))
    return tuple(names[slot] for slot in _SLOTS[equation - 1])


@cache
def measurements_of(variable: str, equation: int, *, molar: bool = False) -> tuple[str, ...]:
    """The measurements that the equation's predictors are derived from."""
    needed = set()
    for predictor in predictors_of(variable, equation):
        needed |= {"theta": {"temperature"}, "aou": {"temperature", "oxygen"}}.get(predictor, {predictor})
    if molar and len(needed) > 1:
        needed.add("temperature")  # for the density
    return tuple(name for name in MEASUREMENTS if name in needed)
