"""The working memory of the carbonate kernels: one record, with a short array for each quantity.

Its size is fixed so that it stays in the processor's cache, and so that the compiler can see that no two
quantities overlap and vectorise every loop.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

SIZE = 1360  # not a power of two, or all quantities would compete for the same cache lines

# Concentrations are in µmol/kg. [H+] and the equilibrium constants are in mol/kg, on the total scale.
_QUANTITIES = (
    *("temperature", "salinity", "pressure", "phosphate", "silicate"),
    *("boron", "sulfate", "fluoride", "calcium", "fugacity_factor"),
    *("k0", "k1", "k2", "kb", "kw", "ks", "kf", "kp1", "kp2", "kp3", "ksi", "k_aragonite", "k_calcite"),
    *("free_share", "total_per_seawater", "log_kelvin"),
    *("h", "h_below", "h_above", "step"),
    *("alkalinity", "dic", "ph", "pco2", "fco2", "co2", "bicarbonate", "carbonate"),
    *("omega_aragonite", "omega_calcite", "revelle_factor"),
)
_RECORD = np.dtype([(name, np.float64, SIZE) for name in _QUANTITIES], align=True)


class Block:
    """`record` is what the kernels take; indexing by name gives a view of one quantity."""

    def __init__(self) -> None:
        self.record: Any = np.zeros(1, _RECORD)[0]
        self._views = {name: self.record[name] for name in _QUANTITIES}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._views[name]

    def load(self, values: Mapping[str, np.ndarray]) -> None:
        """Copy in up to `SIZE` points. The rest become NaN, which the solver does not wait for."""
        for name, piece in values.items():
            view = self._views[name]
            view[: len(piece)] = piece
            if len(piece) < SIZE:
                view[len(piece) :] = np.nan


def pieces(
    arrays: Mapping[str, np.ndarray], size: int = SIZE
) -> Iterator[tuple[slice, dict[str, np.ndarray]]]:
    """The broadcast arrays, at most `size` points at a time, and their place in a flat result."""
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    start = 0
    for values in np.nditer(list(arrays.values()), flags, order="C", buffersize=size):
        stop = start + len(values[0])
        yield slice(start, stop), dict(zip(arrays, values, strict=True))
        start = stop
