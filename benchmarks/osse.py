"""Sampling experiments at the paper's size: one member beside a plain script, and two workers beside one."""

import argparse
import re
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import yaml
from threadpoolctl import threadpool_limits

from benchmarks.measure import COMMAND, report_limit, report_ratio
from benchmarks.plain_osse import plain_rmse
from oceancarbon.learning.folds import folds_by_group
from oceancarbon.osse.config import OsseConfig
from oceancarbon.osse.experiment import Experiment
from oceancarbon.osse.member import member_pieces
from oceancarbon.osse.platforms.sampling import Samples, observe
from oceancarbon.osse.reconstruction import DRIVERS, track_blocks
from oceancarbon.osse.truth.source import open_truth
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import run_here

_THINNING = 101
"""A prime, so that the thinned cells differ from day to day."""


class Timing(NamedTuple):
    seconds: float
    ensemble_seconds: float
    worker_gigabytes: float
    driver_gigabytes: float
    stages: str
    """What the command said of each."""


def time_command(settings: dict[str, object], store: Path, workers: int) -> Timing:
    """The real command, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        config, log = Path(folder, "osse.yaml"), Path(folder, "log")
        config.write_text(yaml.safe_dump(settings, sort_keys=False))
        command = [COMMAND, "osse", str(config), "--store", str(store), "--workers", str(workers)]
        start, resident = time.perf_counter(), 0
        with log.open("w") as output, psutil.Popen(command, stdout=output, stderr=output) as driver:
            while driver.poll() is None:
                resident = max(resident, driver.memory_info().rss)
                time.sleep(0.1)
        seconds, said = time.perf_counter() - start, log.read_text()
    if driver.returncode or not (stage := re.search(r"Run members: .* reused, ([\d.]+) s", said)):
        raise SystemExit(said)
    peaks = map(float, re.findall(r"peak ([\d.]+) GB", said))
    return Timing(seconds, float(stage[1]), max(peaks), resident / 1e9, said)


def ours(config: OsseConfig) -> dict[str, float]:
    """Member 0 as a worker runs it, with its truth, every score and its files."""
    with tempfile.TemporaryDirectory() as folder:
        run = partial(run_here, store := Store.at(folder))
        experiment = Experiment.prepare(config, {}, store, run)
        [result] = run("", member_pieces(experiment, config.all_scenarios(), [0]))
    return dict(result["rmse"])


def plain(config: OsseConfig, every: int = 1) -> dict[str, float]:
    """The truth and the samples come from the same code as ours."""
    truth = open_truth(config.truth).load(0, config.seed, ["pco2", *DRIVERS])
    rmse = {}
    for name, scenario in config.all_scenarios().items():
        samples = Samples.join([observe(*platform, truth) for platform in scenario.items()])
        rmse[name] = plain_rmse(truth, samples, folds_by_group(track_blocks(samples.track, 8), 4), every)
    return rmse


def speed(truth: dict[str, float | str]) -> None:
    ours(
        OsseConfig.model_validate({"truth": truth | {"resolution": 1}, "scenarios": ["saildrone"]})
    )  # Compiles.
    config = OsseConfig.model_validate({"truth": truth, "scenarios": ["saildrone"]})
    seconds, rmse = [], []
    for member in (ours, plain):
        start = time.process_time()
        rmse.append(member(config)["saildrone"])
        seconds.append(time.process_time() - start)
    cells = open_truth(config.truth).layout().size
    report_ratio(f"One member of {cells:,} cells with a Saildrone, truth included", *seconds, target=5)
    report_ratio("Its RMSE", *rmse, target=1, unit="µatm")


def accuracy(truth: dict[str, float | str]) -> None:
    """One scenario's RMSE owes much to chance. To save time, the script maps only a part of each."""
    config = OsseConfig.model_validate({"truth": truth})
    own, peer = ours(config), plain(config, _THINNING)
    for name in own:
        print(f"{name}: RMSE ours {own[name]:.2f}, script {peer[name]:.2f} µatm")
    means = (float(np.mean(list(each.values()))) for each in (own, peer))
    report_ratio("Mean RMSE of the paper's scenarios", *means, target=1, unit="µatm")


def workers(truth: dict[str, float | str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        one, two = (time_command({"truth": truth, "members": 4}, Path(folder, str(n)), n) for n in (1, 2))
    report_ratio(
        "Ensemble of 4 members, two workers against one", two.ensemble_seconds, one.ensemble_seconds, 1.7
    )
    report_ratio("The same, with start-up and report", two.seconds, one.seconds, 1.7)
    report_limit("Peak memory of a worker", max(one.worker_gigabytes, two.worker_gigabytes), 2, "GB")


def scale(truth: dict[str, float | str]) -> None:
    """Tiny members, whatever the resolution: 100, and then 1,000 in the same store."""
    settings: dict[str, object] = {
        "truth": truth | {"resolution": 1, "step": 10},
        "scenarios": ["floats", "saildrone"],
        "method": {"trials": 1, "folds": 2, "trees": 10},
    }
    with tempfile.TemporaryDirectory() as folder:
        few, many = (time_command(settings | {"members": count}, Path(folder), 1) for count in (100, 1000))
    print(many.stages)
    growth = 1000 * (many.driver_gigabytes - few.driver_gigabytes)
    report_limit(
        f"Growth of the driver's {1000 * few.driver_gigabytes:.0f} MB from 100 to 1,000 members",
        growth,
        20,
        "MB",
    )


def main() -> None:
    parts = {part.__name__: part for part in (speed, accuracy, workers, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=["speed", "workers"])
    parser.add_argument("--resolution", type=float, default=1 / 12, help="In degrees; coarser for a trial.")
    arguments = parser.parse_args()
    for name in arguments.parts:
        with threadpool_limits(1):
            parts[name]({"kind": "regional", "resolution": arguments.resolution})


if __name__ == "__main__":
    main()
