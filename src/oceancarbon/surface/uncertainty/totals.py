"""Flux totals with their uncertainty, in PgC/yr, positive into the ocean."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from oceancarbon.seawater.flux import PETAGRAMS_PER_MOLE, flux_from_terms, flux_total
from oceancarbon.surface.uncertainty.covariance import ErrorCovariance


class Total(NamedTuple):
    """`uncertainty` (68 %) is `from_mapping` and `from_transfer` in quadrature."""

    flux: float
    uncertainty: float
    from_mapping: float
    from_transfer: float


@dataclass(frozen=True)
class MonthlyTotals:
    flux: np.ndarray
    mapping_covariance: np.ndarray
    transfer_uncertainty: float

    def mean(self, months: Any = slice(None)) -> Total:
        """Over the months that a position, slice or mask picks; by default over all."""
        chosen = np.atleast_1d(np.arange(len(self.flux))[months])
        flux = float(self.flux[chosen].mean())
        mapping = float(np.sqrt(self.mapping_covariance[np.ix_(chosen, chosen)].mean()))
        transfer = self.transfer_uncertainty * abs(flux)
        return Total(flux, float(np.hypot(mapping, transfer)), mapping, transfer)


@dataclass(frozen=True)
class FluxErrors:
    """The errors of mapped fCO2, and one relative error of the transfer velocity that all cells and months share."""

    covariance: ErrorCovariance
    transfer_uncertainty: float

    def totals(
        self,
        flux: np.ndarray,
        sizes: np.ndarray,
        area: np.ndarray,
        months: np.ndarray,
        lat: np.ndarray,
        lon: np.ndarray,
    ) -> MonthlyTotals:
        """`flux` and `sizes`, from `flux_error`, are (months, cells); `area` is in m2; `months` are their numbers."""
        covariance = self.covariance.of_sums(sizes * (area * PETAGRAMS_PER_MOLE), months, lat, lon)
        return MonthlyTotals(flux_total(flux, area), covariance, self.transfer_uncertainty)

    @classmethod
    def from_attributes(cls, attributes: Mapping[Any, Any]) -> "FluxErrors":
        return cls(
            ErrorCovariance(**json.loads(attributes["error_covariance"])), attributes["transfer_uncertainty"]
        )

    def attributes(self) -> dict[str, Any]:
        """What a product has to carry for its totals to have an uncertainty."""
        return {
            "error_covariance": json.dumps(asdict(self.covariance)),
            "transfer_uncertainty": self.transfer_uncertainty,
        }


def flux_error(fields: Any) -> Any:
    """The flux, in mol m-2 yr-1, that one `fco2_uncertainty` makes. `fields` holds the product's variables."""
    return flux_from_terms(
        fields["transfer_velocity"], fields["solubility"], 0, fields["fco2_uncertainty"], fields["ice"]
    )
