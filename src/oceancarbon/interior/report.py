"""The report of a version of the product `interior`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.interior.comparisons import Comparison
from oceancarbon.interior.config import ClimatologyConfig, Ensemble
from oceancarbon.interior.figures import section
from oceancarbon.interior.report_comparisons import climatologies_section, stations_section
from oceancarbon.interior.validation import DEPTH_RANGES
from oceancarbon.reports.figures import bars
from oceancarbon.reports.maps import global_map
from oceancarbon.reports.page import Figure, Report, Section, Table
from oceancarbon.store.checks import Check

if TYPE_CHECKING:
    from oceancarbon.interior.product import Version

Blocks = list[str | Table | Figure]

PAPERS_RMSE = {"bottles": 7.2, "surface": 11.4}
_MAP_DEPTHS = (0, 100, 1000)
_SECTION_LONGITUDE = -150
_SETS = {
    "open_ocean": "Every input measured, salinity 30 to 37",
    "all": "Every input measured",
    "reconciled": "An input estimated",
    "from_atlas": "Inputs from the atlas, as in the product",
}
_NAMES = {"dic": "DIC", "alkalinity": "Alkalinity"}


def interior_report(
    version: "Version",
    product: xr.Dataset,
    compared: dict[str, dict[str, Comparison]],
    metrics: dict[str, Any],
    checks: list[Check],
) -> Report:
    config, year = version.maps.config, version.shown_year
    land = product["dic_annual_mean"].isel(depth=0).isnull()
    sections = [
        _skill_section(metrics["withheld"], config),
        *([_search_section(metrics["search"])] if metrics["search"] else []),
        _maps_section(product, land, year),
        *([stations_section(compared["stations"], year)] if config.stations else []),
        climatologies_section(compared, metrics, config.comparisons, year),
        _inputs_section(metrics),
    ]
    summary = f"{version.coverage()} {version.seasons()}"
    if version.years_beyond:
        first, last = metrics["rows"]["bottles"]["years"]
        beyond = ", ".join(map(str, version.years_beyond))
        summary += (
            f" The bottles span {first} to {last}, so these years are extrapolated, and flagged: {beyond}."
        )
    dic = metrics["withheld"]["dic"]
    rows, headline = (
        ("salinity 30–37", dic["open_ocean"]) if "open_ocean" in dic else ("all bottles", dic["all"])
    )
    return Report(
        title=f"DIC and alkalinity from surface to abyss, {year}",
        checks=checks,
        simulated=version.simulated,
        sections=sections,
        summary=summary,
        facts={
            f"Withheld DIC MAE, {rows}": f"{headline['mae']:.2f} µmol/kg",
            f"Withheld DIC RMSE, {rows}": f"{headline['rmse']:.2f} µmol/kg",
            "Bottles scored": f"{headline['n']:,}",
            "Inventory": f"{metrics['inventory'][str(year)]:,.0f} PgC",
        },
        credits=version.credits,
    )


def _score_table(found: dict[Any, dict[str, float]], *index: str) -> pd.DataFrame:
    frame = pd.DataFrame.from_dict(found, orient="index").rename_axis(list(index))
    if "coverage" in frame:
        frame["coverage"] = (100 * frame["coverage"]).round().astype("Int64")
    names = {"n": "Rows", "mae": "MAE", "rmse": "RMSE", "bias": "Bias", "coverage": "Within 1σ (%)"}
    return frame[[name for name in names if name in frame]].rename(columns=names)


def _rmse_by_place(found: dict[str, Any]) -> pd.DataFrame:
    places = found["by_basin_and_depth"] | {"All": found["by_depth"]}
    whole = found["by_basin"] | {"All": found["all"]}
    frame = pd.DataFrame(
        {basin: {name: own["rmse"] for name, own in layers.items()} for basin, layers in places.items()}
    )
    frame = frame.reindex(list(DEPTH_RANGES)).T.rename_axis("Basin")
    return frame.assign(
        **{"All depths": [whole[b]["rmse"] for b in places], "Bottles": [whole[b]["n"] for b in places]}
    )


def _skill_section(withheld: dict[str, Any], config: ClimatologyConfig) -> Section:
    overall = {
        (label, rows): withheld[target][key]
        for target, label in _NAMES.items()
        for key, rows in _SETS.items()
        if key in withheld[target]
    }
    unseen = "models that never saw it"
    if config.anthropogenic == "bundled" and isinstance(config.method, Ensemble):
        unseen += ", but for the bundled anthropogenic carbon, which was fitted to GLODAP's cruises"
    blocks: Blocks = [
        f"Cruises were dealt into {config.folds} folds, and each was estimated by {unseen}. No outlier is "
        "dropped from a score. A bias is the estimate less the measurement.",
        Table(_score_table(overall, "Variable", "Withheld bottles"), "In µmol/kg."),
        Table(_rmse_by_place(withheld["dic"]), "RMSE of DIC in µmol/kg, with every input measured.", 1),
        Table(_score_table(withheld["dic"]["by_depth"], "Depth"), "DIC by depth, in µmol/kg."),
    ]
    if "pco2" in withheld:
        caption = (
            "RMSE in µatm of pCO2 from estimated DIC and alkalinity, against pCO2 from the measured pair."
        )
        blocks.append(Table(_rmse_by_place(withheld["pco2"]), caption, 1))
    captions = {
        "surface_dic": "Withheld surface cells: DIC in µmol/kg, against that from their pCO2 and our alkalinity.",
        "surface_pco2": "Withheld surface cells: pCO2 in µatm from estimated DIC and alkalinity, against the measured.",
    }
    for key, caption in captions.items():
        if found := withheld.get(key):
            blocks.append(Table(_score_table(found["by_basin"] | {"All": found["all"]}, "Basin"), caption, 1))
    return Section("Withheld error", blocks)


def _search_section(search: dict[str, Any]) -> Section:
    """The paper's choice among networks, under its random split."""
    blocks: Blocks = [
        "The paper splits rows at random, so a cruise's bottles lie on both sides, and the errors here flatter. "
        f"It gives an RMSE of {PAPERS_RMSE['bottles']} µmol/kg for DIC on all its bottles, training rows included, "
        f"and {PAPERS_RMSE['surface']} on its surface cells."
    ]
    for target, label in _NAMES.items():
        candidates, chosen = search[target]["candidates"], search[target]["chosen"]
        rows = [
            {"Units": own["units"], "Start": own["start"] + 1}
            | {name.replace("_", " ").capitalize(): rmse for name, rmse in own["rmse"].items()}
            | {"Position (%)": round(100 * own["position"]), "Chosen": "yes" if number == chosen else ""}
            for number, own in enumerate(candidates)
        ]
        importance = 100 * pd.Series(candidates[chosen]["importance"]).rename_axis("Input")
        blocks += [
            Table(
                pd.DataFrame(rows), f"{label}: RMSE in µmol/kg, and the share of position in the importance."
            ),
            bars(
                importance,
                f"{label}: connection weights of the chosen network.",
                label="Importance",
                units="%",
            ),
        ]
    return Section("The paper's networks", blocks)


def _maps_section(product: xr.Dataset, land: xr.DataArray, year: int) -> Section:
    dic, blocks = product["dic_annual_mean"], Blocks()
    levels = product["depth"].to_numpy()
    for depth in np.unique(np.clip(_MAP_DEPTHS, levels[0], levels[-1])):
        field = dic.sel(depth=depth) if depth in levels else dic.interp(depth=depth)
        caption = (
            f"Annual mean DIC in {year} at {depth:,.0f} m{', the top level' if depth == levels[0] else ''}."
        )
        blocks.append(global_map(field, caption, label="DIC", units=dic.attrs["units"], colours="matter"))
    ocean = product["lon"][~land.all("lat").to_numpy()]
    lon = float(ocean.sel(lon=_SECTION_LONGITUDE, method="nearest"))
    caption = f"Annual mean DIC along {abs(lon):g}°{'WE'[lon > 0]}. The line is the saturation horizon of aragonite."
    blocks.append(
        section(dic.sel(lon=lon), caption, label="DIC", contour=product["aragonite_horizon"].sel(lon=lon))
    )
    amplitude = product["dic_amplitude"].isel(depth=0)
    drawn = [
        (
            amplitude.where(amplitude > 0),
            "Amplitude",
            "amp",
            "Seasonal amplitude of DIC at the top level. White: no seasons.",
        ),
        (
            product["dic_uncertainty"].isel(depth=0).mean("time", keep_attrs=True),
            "1σ",
            "tempo",
            "Uncertainty of DIC at the top level.",
        ),
        (
            product["aragonite_horizon"],
            "Depth",
            "deep",
            "Saturation horizon of aragonite. White: saturated to the floor.",
        ),
    ]
    blocks += [
        global_map(field, text, label=label, colours=colours, land=land, log=label == "1σ")
        for field, label, colours, text in drawn
    ]
    return Section("Maps", blocks)


def _inputs_section(metrics: dict[str, Any]) -> Section:
    blocks = Blocks()
    for name, counts in metrics["rows"].items():
        steps = {"Read": counts["read"]} | {
            f"Dropped: {why}": count for why, count in counts["dropped"].items()
        }
        frame = (
            pd.Series(steps | {"Kept": counts["kept"]}, name="Rows").rename_axis(name.capitalize()).to_frame()
        )
        blocks.append(Table(frame))
        if name == "bottles":
            blocks += [
                f"Of those kept, these lack a nutrient: {_listed(counts['lacking'])}. These lie out of range, and are "
                f"scored but not fitted: {_listed(counts['out_of_range'])}.",
                *counts["remarks"],
            ]
        elif spreads := ", ".join(counts["spreads_given"]):
            blocks.append(f"The limits on the spread within a cell were applied to {spreads}.")
        else:
            blocks.append("The source gives no spread within a cell, so none was limited.")
    atlas = [
        {
            "Input": name,
            "Given in": ", ".join(about["units"]),
            "Grid": "interpolated" if about["regridded"] else "the product's",
            "Months": "none"
            if about["monthly_to"] is None
            else f"to {about['monthly_to']:,.0f} m"
            + (", as anomalies from another grid" if about["as_anomalies"] else ""),
            "Cells filled in the annual mean": about["filled"],
        }
        for name, about in metrics["atlas"].items()
    ]
    flagged = {name: count for name, count in metrics["cells"].items() if name not in ("cells", "holes")}
    blocks += [
        Table(pd.DataFrame(atlas), "The atlas."),
        f"Of {metrics['cells']['cells']:,} wet cells and months, these carry a flag: {_listed(flagged)}.",
    ]
    return Section("Inputs", blocks)


def _listed(counts: dict[str, int]) -> str:
    return "; ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"
