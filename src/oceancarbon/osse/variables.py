"""The variables of the product `osse`. Errors are reconstruction minus truth."""

from typing import NamedTuple

from oceancarbon.osse.timescales import LEAST_YEARS


class Variable(NamedTuple):
    long_name: str
    units: str
    dims: tuple[str, ...] = ()
    """Beyond scenario and member. `cell` stands for those of a map."""
    of_truth: bool = False
    """Whether it is the same in every scenario."""


def _with_truth(name: str, long_name: str, units: str, *dims: str) -> dict[str, Variable]:
    return {
        name: Variable(f"{long_name} of reconstructed pCO2", units, dims),
        f"true_{name}": Variable(f"{long_name} of true pCO2", units, dims, of_truth=True),
    }


_MISSED = "variance of true pCO2 about its 10-day running mean"

VARIABLES = {
    "rmse": Variable("root mean square error of pCO2", "uatm"),
    "mae": Variable("mean absolute error of pCO2", "uatm"),
    "bias": Variable("mean error of pCO2", "uatm"),
    "r": Variable("correlation of reconstructed with true pCO2", "1"),
    "flux_bias": Variable("mean error of the CO2 flux into the ocean", "mol m-2 yr-1"),
    "uptake_error": Variable("error of the ocean's uptake of carbon", "Pg yr-1"),
    "samples": Variable("number of samples", "1"),
    "monthly_bias": Variable("mean error of pCO2 in each calendar month", "uatm", ("month",)),
    "monthly_rmse": Variable("root mean square error of pCO2 in each calendar month", "uatm", ("month",)),
    **_with_truth("gradient", "northward gradient", "uatm degree-1", "month"),
    **_with_truth("zonal_mean", "zonal mean", "uatm", "month", "band"),
    **_with_truth("reproducibility", "seasonal-cycle reproducibility", "1"),
    **_with_truth("reproducibility_map", "seasonal-cycle reproducibility", "1", "cell"),
    **_with_truth("pco2", "whole field", "uatm", "time", "cell"),
    "missed_variance": Variable(_MISSED, "uatm2", of_truth=True),
    "missed_share": Variable(f"{_MISSED}, as a share of its variance in time", "1", of_truth=True),
    "missed_variance_map": Variable(_MISSED, "uatm2", ("cell",), of_truth=True),
    "bias_map": Variable("mean error of pCO2", "uatm", ("cell",)),
    "mean_bias_map": Variable("mean error of pCO2", "uatm", ("cell",)),
    "sampling_map": Variable("number of samples", "1", ("cell",)),
    **{
        f"{scale}_{measure}": Variable(long_name.format(scale), "1")
        for scale in LEAST_YEARS
        for measure, long_name in (
            ("amplitude", "standard deviation of reconstructed {} variability over that of the truth"),
            ("phase", "correlation of reconstructed with true {} variability"),
        )
    },
}
