"""The search as pieces, each a few seconds long, so that it spreads over workers and resumes."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd
from pydantic import BaseModel

from oceancarbon.learning.scores import scores
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result, RunPieces
from oceancarbon.surface.method import Sample
from oceancarbon.surface.zhong import predictors
from oceancarbon.surface.zhong.mosaic import Mosaic
from oceancarbon.surface.zhong.provinces import Provinces
from oceancarbon.surface.zhong.selection import Design, Layout, Search, fingerprint
from oceancarbon.surface.zhong.settings import ZhongSettings

EVERYTHING = "all"
PAPER_SCORING = "paper_scoring"
Reader = Callable[[Store], Sample]


class Comparison(BaseModel):
    """Scores on the folds of years, in µatm of fCO2."""

    lacking: list[str]
    overall: dict[str, float]
    by_province: dict[int, dict[str, float]]
    """In the provinces drawn from every observation."""


class Choices(BaseModel):
    layouts: dict[str, Layout]
    """By the fingerprint of the sample that each was chosen from."""
    samples: dict[str, str]
    """The fingerprint of each named sample."""
    lacking: list[str]
    """Predictors of a published pool that the data do not offer. A run that lacks any is a reduced one."""
    comparisons: dict[str, Comparison] = {}

    def layout(self, sample: str = EVERYTHING) -> Layout:
        return self.layouts[self.samples[sample]]

    @property
    def folds(self) -> list[str]:
        return [name for name in self.samples if name.isdigit()]


def run_search(
    settings: ZhongSettings, run: RunPieces, samples: Mapping[str, Reader], folder: str
) -> Choices:
    pieces = [
        Piece(f"{folder}/{name}/provinces", partial(_draw, settings, read)) for name, read in samples.items()
    ]
    drawn = dict(zip(samples, run("Draw provinces", pieces), strict=True))

    places = [
        (name, number)
        for name, each in drawn.items()
        for number in Provinces.from_text(each["provinces"]).all
    ]
    pieces = [
        Piece(
            f"{folder}/{name}/{number}",
            partial(_design, settings, samples[name], drawn[name]["provinces"], number),
        )
        for name, number in places
    ]
    layouts = {name: Layout(provinces=each["provinces"], designs=[]) for name, each in drawn.items()}
    for (name, _), found in zip(places, run("Select predictors and widths", pieces), strict=True):
        layouts[name].designs.extend(map(Design.model_validate, found["designs"]))
    choices = Choices(
        layouts={drawn[name]["fingerprint"]: layout for name, layout in layouts.items()},
        samples={name: each["fingerprint"] for name, each in drawn.items()},
        lacking=drawn[EVERYTHING]["lacking"],
    )

    rivals = list(dict.fromkeys([PAPER_SCORING, *settings.compare]))
    pieces = [
        Piece(f"{folder}/{rival}", partial(_compare, settings, samples, choices, rival)) for rival in rivals
    ]
    compared = map(Comparison.model_validate, run("Score comparisons", pieces))
    return choices.model_copy(update={"comparisons": dict(zip(rivals, compared, strict=True))})


def score(table: pd.DataFrame, provinces: Provinces, lacking: list[str]) -> Comparison:
    """`table` has `lat`, `lon`, `observed` and `predicted`."""
    groups = table.groupby(provinces.of({name: table[name].to_numpy() for name in ("lat", "lon")}))
    return Comparison(
        lacking=lacking,
        overall=scores(table["observed"], table["predicted"]),
        by_province={number: scores(rows["observed"], rows["predicted"]) for number, rows in groups},
    )


def _draw(settings: ZhongSettings, read: Reader, store: Store, _: str) -> Result:
    sample = read(store)
    return {
        "lacking": predictors.resolve(sample.rows, settings.predictors)[1],
        "fingerprint": fingerprint(sample),
        "provinces": Search(settings, sample).provinces().as_text(),
    }


def _design(
    settings: ZhongSettings, read: Reader, provinces: str, number: int, store: Store, _: str
) -> Result:
    designs = Search(settings, read(store)).designs(Provinces.from_text(provinces), number)
    return {"designs": [design.model_dump(mode="json") for design in designs]}


def _compare(
    settings: ZhongSettings, samples: Mapping[str, Reader], choices: Choices, rival: str, store: Store, _: str
) -> Result:
    """Score a fixed set in each fold's own provinces, or else the choices that were made from every year."""
    everything = samples[EVERYTHING](store)
    names, lacking = predictors.resolve(
        everything.rows, settings.predictors if rival == PAPER_SCORING else rival
    )
    tables = []
    for fold in choices.folds:
        training = samples[fold](store)
        layout = choices.layout() if rival == PAPER_SCORING else _with_fixed_set(choices.layout(fold), names)
        withheld = everything.without(np.isin(everything.rows["year"], np.unique(training.rows["year"])))
        predicted = Mosaic.fit(layout, training, settings, settings.search_seed).predict(withheld.rows)
        place = {name: withheld.rows[name] for name in ("lat", "lon")}
        tables.append(pd.DataFrame(place | {"observed": withheld.fco2, "predicted": predicted}))
    return score(pd.concat(tables), Provinces.from_text(choices.layout().provinces), lacking).model_dump(
        mode="json"
    )


def _with_fixed_set(layout: Layout, names: list[str]) -> Layout:
    """The same provinces and shapes of network, so that only the predictors differ."""
    plain = predictors.without_chlorophyll(names)
    shapes = {(design.province, design.chlorophyll): design.shape for design in layout.designs}
    designs = [
        Design(
            province=province, chlorophyll=lit, predictors=inputs, shape=shapes.get((province, lit), shape)
        )
        for (province, chlorophyll), shape in shapes.items()
        if not chlorophyll
        for lit, inputs in ((False, plain), (True, names))
        if not lit or plain != names
    ]
    return Layout(provinces=layout.provinces, designs=designs)
