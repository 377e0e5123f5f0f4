"""The report's sections on provinces, predictors, widths and comparisons."""

from collections import Counter

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.reports.figures import Line, bars, series
from oceancarbon.reports.maps import category_map, global_map
from oceancarbon.reports.page import Section, Table
from oceancarbon.surface.zhong.provinces import Provinces
from oceancarbon.surface.zhong.selection import Design
from oceancarbon.surface.zhong.settings import ZhongSettings
from oceancarbon.surface.zhong.stages import PAPER_SCORING, Choices, Comparison, score

_OURS = "This run"
_RIVALS = {
    PAPER_SCORING: "This run, scored as in the paper (optimistic)",
    "landschutzer2014": "Landschützer 2014",
    "denvil_sommer2019": "Denvil-Sommer 2019",
}
_LINES_PER_CHART = 6


def sections(settings: ZhongSettings, choices: Choices, validation: pd.DataFrame) -> list[Section]:
    provinces = Provinces.from_text(choices.layout().provinces)
    ours = score(validation, provinces, choices.lacking)
    return [
        _provinces(settings, choices, provinces, ours),
        _predictors(settings, choices),
        _widths(choices.layout().designs),
        _comparisons({_OURS: ours} | {_RIVALS[name]: each for name, each in choices.comparisons.items()}),
        _residuals(provinces, validation),
    ]


def _provinces(settings: ZhongSettings, choices: Choices, provinces: Provinces, ours: Comparison) -> Section:
    som = "a {} by {} self-organising map".format(*settings.som_shape)
    numbers = _as_map(provinces, provinces.numbers)
    table = (
        pd.DataFrame.from_dict(ours.by_province, orient="index").astype({"n": int}).rename_axis("Province")
    )
    headings = {"n": "Cell-months", "rmse": "RMSE (µatm)", "mae": "MAE (µatm)", "bias": "Bias (µatm)"}
    return Section(
        "Provinces",
        [
            f"The {len(provinces.all)} provinces come from {som if settings.provinces == 'som' else 'the given mask'}. "
            f"Each is also trained on the observations within {settings.boundary_cells} cells of it. These are the "
            "provinces of the maps; each withheld fold was predicted with provinces, predictors and widths of its own.",
            category_map(numbers, "Provinces, numbered from north to south."),
            Table(table.rename(columns=headings), "Error on withheld years."),
        ],
    )


def _predictors(settings: ZhongSettings, choices: Choices) -> Section:
    designs = choices.layout().designs
    reduced = (
        f"This is a reduced run. It lacks {len(choices.lacking)} predictors: {', '.join(choices.lacking)}."
    )
    ranked = pd.DataFrame(
        {
            "Network": [_name(design) for design in designs],
            "Predictors, with the MAE (µatm) after each step": [_steps(design) for design in designs],
            "Width": [design.shape.width for design in designs],
        }
    )
    counts = pd.Series(Counter(name for design in designs for name in design.predictors)).sort_values(
        ascending=False
    )
    return Section(
        "Predictors",
        [
            *([reduced] if choices.lacking else []),
            "Every predictor of the set is used, without a search."
            if settings.search == "none"
            else "Predictors stand in their order of entry, and a minus marks a removal. The errors are those of the "
            "four folds that made the choice, boundary area included, so they are optimistic.",
            Table(
                ranked,
                "A network marked chl serves where chlorophyll was measured, and the other one elsewhere.",
            ),
            bars(
                counts,
                f"How many of the {len(designs)} networks use each predictor.",
                label="Networks",
                units="1",
            ),
        ],
    )


def _widths(designs: list[Design]) -> Section:
    """Of each province's main network: the one with chlorophyll, if it has one."""
    main = list({design.province: design for design in designs}.values())
    lines = [
        Line(_name(design), list(errors), 100 * (np.array(list(errors.values())) / min(errors.values()) - 1))
        for design in main
        for errors in [design.error_by_width]
    ]
    caption = "Cross-validated MAE above its lowest, by province. A line ends where the search did."
    charts = np.array_split(np.arange(len(lines)), -(-len(lines) // _LINES_PER_CHART))
    return Section(
        "Error against width",
        [
            series(
                [lines[each] for each in chart],
                caption,
                label="Excess",
                units="%",
                x_label="Hidden units",
            )
            for chart in charts
        ],
    )


def _comparisons(runs: dict[str, Comparison]) -> Section:
    overall = pd.DataFrame(
        {
            "Predictors": name,
            "Cell-months": int(run.overall["n"]),
            "RMSE (µatm)": run.overall["rmse"],
            "MAE (µatm)": run.overall["mae"],
            "Lacks": ", ".join(run.lacking) if name not in (_OURS, _RIVALS[PAPER_SCORING]) else "see above",
        }
        for name, run in runs.items()
    )
    by_province = pd.DataFrame(
        {
            name: {number: each["mae"] for number, each in run.by_province.items()}
            for name, run in runs.items()
        }
    )
    return Section(
        "Comparison with fixed sets of predictors",
        [
            "All are scored on the same withheld years. The fixed sets take each fold's provinces and widths, so only "
            "the predictors differ. In the paper's scoring, the choices were made from the years that score them.",
            Table(overall),
            Table(by_province.rename_axis("Province"), "MAE in µatm."),
        ],
    )


def _residuals(provinces: Provinces, validation: pd.DataFrame) -> Section:
    cells = np.ravel_multi_index(
        provinces.grid.index(validation["lat"].to_numpy(), validation["lon"].to_numpy()), provinces.grid.shape
    )
    squares = ((validation["predicted"] - validation["observed"]) ** 2).groupby(cells).mean()
    rmse = np.sqrt(squares.reindex(range(provinces.numbers.size)).to_numpy()).reshape(provinces.grid.shape)
    figure = global_map(
        _as_map(provinces, rmse),
        "RMSE of each observed cell on withheld years. The mean residual is mapped with the other scores.",
        label="RMSE",
        units="uatm",
        colours="amp",
        limits=(0, 50),
        land=_as_map(provinces, provinces.numbers == 0),
    )
    return Section("Residuals", [figure])


def _as_map(provinces: Provinces, values: np.ndarray) -> xr.DataArray:
    return xr.DataArray(values, {"lat": provinces.grid.lat, "lon": provinces.grid.lon}, ("lat", "lon"))


def _name(design: Design) -> str:
    return f"{design.province} chl" if design.chlorophyll else str(design.province)


def _steps(design: Design) -> str:
    steps = [f"{'' if added else '−'}{name} {error:.2f}" for name, added, error in design.steps]
    return ", ".join(steps or design.predictors)
