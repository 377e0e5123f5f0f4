"""A version's numbers, and the checks that they must pass."""

from typing import Any

import numpy as np

from oceancarbon.store.checks import Check
from oceancarbon.store.pieces import Result
from oceancarbon.surface.plan import Plan

_YEARLY = {
    "yearly_flux": "flux",
    "yearly_flux_uncertainty": "uncertainty",
    "yearly_flux_uncertainty_from_mapping": "from_mapping",
}


def collect_metrics(plan: Plan, years: list[Result]) -> dict[str, Any]:
    """fCO2 in µatm; flux in PgC/yr, positive into the ocean. Only whole years have a yearly flux."""
    regions = list(years[0]["flux"])
    whole_years = {
        str(year): result["mean_flux"]
        for year, result in enumerate(years, plan.inputs.first_year)
        if len(result["mean_fco2"]) == 12
    }
    return {
        "changes": plan.changes,
        "carried": plan.inputs.carried(list(plan.month_keys)),
        "observations_on_land": plan.inputs.observations_on_land,
        "holes": sum(year["holes"] for year in years),
        "fco2_range": [
            min(year["fco2_range"][0] for year in years),
            max(year["fco2_range"][1] for year in years),
        ],
        "transfer_scale": plan.model.transfer_scale,
        "skill": plan.model.skill,
        **{
            key: {
                region: {year: flux[region][part] for year, flux in whole_years.items()} for region in regions
            }
            for key, part in _YEARLY.items()
        },
        "monthly": {
            "time": list(plan.month_keys),
            **{
                name: [value for year in years for value in year[name]]
                for name in ("mean_fco2", "mean_air_fco2")
            },
            **{
                name: {
                    region: [value for year in years for value in year[name][region]] for region in regions
                }
                for name in ("flux", "flux_uncertainty")
            },
        },
    }


def run_checks(plan: Plan, metrics: dict[str, Any]) -> list[Check]:
    limits = plan.config.checks
    flux = metrics["monthly"]["flux"]["Global"]
    checks = [
        Check("No holes", metrics["holes"] == 0, f"{metrics['holes']:,} ocean values are missing"),
        _within("fCO2 in range", metrics["fco2_range"], limits.fco2_range, "µatm"),
        _within("Monthly global flux", [min(flux), max(flux)], limits.monthly_flux_range, "PgC/yr"),
        _within("Mean global flux", [float(np.mean(flux))], limits.mean_flux_range, "PgC/yr"),
    ]
    if plan.previous:
        now, before = (model.skill["all"]["rmse"] for model in (plan.model, plan.previous.model))
        detail = (
            f"withheld RMSE {now:.2f} µatm, before {before:.2f}; limit {limits.max_rmse_ratio:g} times that"
        )
        checks.append(Check("Skill kept", now <= limits.max_rmse_ratio * before, detail))
    return checks


def _within(name: str, values: list[float], limits: tuple[float, float], unit: str) -> Check:
    low, high = limits
    found = " to ".join(f"{value:.4g}" for value in values)
    return Check(
        name, low <= min(values) and max(values) <= high, f"{found} {unit}; limits {low:g} to {high:g}"
    )
