"""Zhong's method as a method of the surface job. Its work is imported late, so that a configuration loads quickly."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal

from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result, RunPieces
from oceancarbon.surface.method import Files, Fitted, Method, Sample
from oceancarbon.surface.zhong.settings import ZhongSettings

if TYPE_CHECKING:
    from oceancarbon.reports.page import Section


class Zhong(ZhongSettings, Method):
    """Provinces, each with networks on its own predictors (Zhong et al. 2022)."""

    name: Literal["zhong"] = "zhong"

    def choose(self, run: RunPieces, samples: Mapping[str, Callable[[Store], Sample]], folder: str) -> Result:
        from oceancarbon.surface.zhong.stages import run_search

        return run_search(self, run, samples, folder).model_dump(mode="json")

    def fit(self, sample: Sample, seed: int, choices: Result | None = None) -> Files:
        """A sample that `choose` did not see gets a search of its own, since others' choices saw what it withholds."""
        from oceancarbon.surface.zhong.mosaic import Mosaic
        from oceancarbon.surface.zhong.selection import Search, fingerprint
        from oceancarbon.surface.zhong.stages import Choices

        layouts = Choices.model_validate(choices).layouts if choices else {}
        layout = layouts.get(fingerprint(sample)) or Search(self, sample).layout()
        return Mosaic.fit(layout, sample, self, seed).as_files()

    def load(self, files: Files) -> Fitted:
        from oceancarbon.surface.zhong.mosaic import Mosaic

        return Mosaic.from_files(files)

    def report(self, store: Store, model_folder: str, choices: Result) -> list["Section"]:
        from oceancarbon.store.formats import read_parquet
        from oceancarbon.surface.zhong.report import sections
        from oceancarbon.surface.zhong.stages import Choices

        validation = read_parquet(store, f"{model_folder}/validation/validation.parquet")
        return sections(self, Choices.model_validate(choices), validation)

    def describe(self, choices: Result) -> str:
        reduced = f", reduced for lack of {', '.join(choices['lacking'])}" if choices["lacking"] else ""
        return f"Provinces and networks after Zhong et al. (2022){reduced}"
