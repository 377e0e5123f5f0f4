"""The fault run: monthly updates while their driver, workers and S3 server are killed, and their source fails.

    python -m benchmarks.faults [SEED [KILLS]]

Each version is first made undisturbed, in another store. That gives the expected files, and the length of each
phase, within which the kills are drawn. The seed fixes the draws, though not the machine's timing.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import cycle, islice, pairwise
from pathlib import Path

import psutil

from benchmarks.faults_reader import Reader, contents, in_catalog, in_index
from benchmarks.measure import COMMAND
from oceancarbon.flows.runtime import orchestration
from oceancarbon.store.catalog import CATALOG
from oceancarbon.store.location import Store
from oceancarbon.store.pruning import prune

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.services import installed, ray_cluster, s3_service
from support.source_server import FAULTS, served_job
from support.surface import edit_config

DRIVER, WORKER, S3_BRIEFLY, S3_FOR_GOOD = "driver", "worker", "S3, restarted at once", "S3, left dead"
VICTIMS = (DRIVER, WORKER, S3_BRIEFLY, DRIVER, WORKER, S3_FOR_GOOD, WORKER)
MONTHS = [f"2020-{month:02d}" for month in range(1, 9)]
_TINY_MODEL = {
    "method": {"name": "trees", "boosting": {"trees": 20, "leaves": 15}},
    "folds": 2,
    "block_folds": 2,
}
_STAGE_END = re.compile(r"(.+): (\d+) computed")
_LAST_STAGE = "Write data and report"


@dataclass(frozen=True, order=True)
class Kill:
    phase: int
    delay: float
    victim: str


class Run:
    """One `oceancarbon update`. A phase begins with its first request to the source, and after each stage."""

    def __init__(self, command: list[str], requests: list[object]) -> None:
        self.output, self.computed, self.starts = "", list[tuple[str, int]](), list[float]()
        requests.clear()
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self._listener = threading.Thread(target=self._listen)
        self._listener.start()
        while self.alive and not requests:
            time.sleep(0.005)
        self.starts.insert(0, time.time())

    def _listen(self) -> None:
        for line in self.process.stdout or ():
            self.output += line
            if ended := _STAGE_END.match(line):
                self.starts.append(time.time())
                self.computed.append((ended[1], int(ended[2])))

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def reaches(self, kill: Kill) -> bool:
        while self.alive and (
            len(self.starts) <= kill.phase or time.time() < self.starts[kill.phase] + kill.delay
        ):
            time.sleep(0.002)
        return self.alive

    def finish(self) -> int:
        status = self.process.wait()
        self._listener.join()
        return status


class Trial:
    def __init__(self, services: ExitStack, seed: int) -> None:
        folder = Path(services.enter_context(tempfile.TemporaryDirectory()))
        self.s3 = services.enter_context(s3_service(folder))
        self.ray = services.enter_context(ray_cluster(folder))
        self.job = services.enter_context(served_job(folder / "job", MONTHS[0]))
        edit_config(self.job.config, model=_TINY_MODEL, resolution=10, first_year=2016)
        self.calm, self.store = (Store.at(f"{self.s3.url}/{name}") for name in ("calm", "disturbed"))
        services.enter_context(orchestration(self.calm.url, None))
        from prefect.settings import get_current_settings

        os.environ.update(
            PREFECT_API_URL=str(get_current_settings().api.url),
            OCEANCARBON_RETRY_SECONDS="0.01",
            PYTHONFAULTHANDLER="1",
        )
        self.random, self.reader = random.Random(seed), Reader(self.store)
        self.kills, self.phases, self.endings, self.source_faults = (Counter[str]() for _ in range(4))
        self.victims, self.faults = cycle(VICTIMS), list[str]()

    def start(self, store: Store) -> Run:
        command = [COMMAND, "update", str(self.job.config), "--store", store.url, "--ray", self.ray.address]
        return Run(command, self.job.server.requests)

    def judge(self, run: Run, killed: bool = False) -> int:
        """A run that is not itself killed succeeds, or ends with status 1 and a message."""
        status = run.finish()
        told = status == 1 and run.output.splitlines()[-1].startswith("error: ")
        if "Traceback" in run.output or not (killed or told or status == 0):
            self.faults.append(f"A run ended with status {status}:\n{run.output}")
        self.endings["killed" if killed else "a message" if told else f"status {status}"] += 1
        if told:
            print(f"  {run.output.splitlines()[-1]}")
        return status

    def make_calmly(self, kills: int) -> tuple[list[str], list[Kill]]:
        """The phases of the next version, and kills within them, two of them in its publication."""
        run = self.start(self.calm)
        assert run.finish() == 0 and run.computed[-1][0] == _LAST_STAGE, run.output
        self.reader.expected.append(contents(self.calm, str(in_index(self.calm))))
        with self.calm.access(CATALOG) as (fs, path):  # Only a listing has the milliseconds.
            listed = {file["name"]: file for file in fs.ls(path.rpartition("/")[0], detail=True)}
        lengths = [
            end - start for start, end in pairwise([*run.starts, listed[path]["LastModified"].timestamp()])
        ]
        working = [phase for phase, (_, computed) in enumerate(run.computed) if computed or phase == 0]
        draws = [(self.random.choice(working), next(self.victims)) for _ in range(kills - 2)]
        draws += [(len(run.computed), self.random.choice([DRIVER, DRIVER, S3_FOR_GOOD])) for _ in range(2)]
        phases = [f"Fetch, {run.computed[0][0]}", *(stage for stage, _ in run.computed[1:]), "Publication"]
        return phases, sorted(
            Kill(phase, self.random.uniform(0, lengths[phase]), victim) for phase, victim in draws
        )

    def fail_source(self, fault: str) -> None:
        """For a whole run, in which the new month's SST cannot be had."""
        before = in_index(self.store)
        self.job.server.fail(fault, times=None, match="sst")
        self.judge(self.start(self.store))
        self.source_faults[f"{fault}, lasting"] += 1
        self.job.server.recover()
        if in_index(self.store) != before:
            self.faults.append(f"A version was published although SST gave {fault}.")

    def make_under_fire(self, phases: list[str], kills: list[Kill]) -> None:
        """Run the job again and again, until it ends well."""
        before, status = in_index(self.store), None
        while status != 0:
            if kills:
                fault = self.random.choice([fault for fault in FAULTS if fault != "404"])
                self.job.server.fail(fault, match=self.random.choice(list(self.job.through)))
            run, victim = self.start(self.store), None
            undisturbed = not kills
            while kills and victim not in (DRIVER, S3_FOR_GOOD) and run.reaches(kills[0]):
                victim = kills.pop(0).victim
                self.strike(run, victim, phases, before)
            status = self.judge(run, killed=victim == DRIVER)
            if not undisturbed:  # If the run came to that file, the fault has been used up.
                self.source_faults[f"{fault}, once"] += not any(
                    map(self.job.server.take_fault, self.job.through)
                )
            assert status == 0 or not undisturbed, run.output
            if in_index(self.store) != before:
                kills = []
        version = str(in_index(self.store))
        if version == before or in_catalog(self.store) != version:
            self.faults.append(
                f"After {before}, the index has {version} and the catalog {in_catalog(self.store)}."
            )
        found, expected = contents(self.store, version), self.reader.expected[-1]
        if unequal := [name for name in found | expected if found.get(name) != expected.get(name)]:
            self.faults.append(f"{version} differs from the undisturbed version in {unequal}.")

    def strike(self, run: Run, victim: str, phases: list[str], before: str | None) -> None:
        """A kill counts only if a worker was in a piece, or the catalog did not yet have the version."""
        if victim == WORKER and not _kill_busy_worker(run):
            return
        phase = phases[min(len(run.computed), len(phases) - 1)]
        if victim == DRIVER:
            run.process.kill()
            run.finish()
        elif victim != WORKER:
            self.reader.outage_edges += 1
            self.s3.kill()
            killed = time.time()
            if victim == S3_FOR_GOOD:
                run.finish()
                print(f"  The run outlived the store by {time.time() - killed:.0f} s")
            self.s3.start()
            self.reader.outage_edges += 1
        if phase == "Publication" and victim != WORKER:
            if victim == S3_BRIEFLY or in_catalog(self.store) != before:
                return
            phase += ", before the index" if in_index(self.store) == before else ", between index and catalog"
        self.kills[victim] += 1
        self.phases[phase] += 1
        print(f"Kill {self.kills.total()}: {victim}, in {phase}", flush=True)

    def prune_and_update(self) -> None:
        """What the killed runs left can all be pruned, and the next update misses none of it."""
        self.store.remove("leases")  # Rather than wait for them to lapse.
        pruned = prune(self.store, None, keep=1, delete=True).units
        self.faults += [f"Prune did not know {path}." for unit in pruned for path in unit.foreign]
        run = self.start(self.store)
        if self.judge(run) or "Nothing new" not in run.output or any(count for _, count in run.computed):
            self.faults.append(f"After prune:\n{run.output}")
        print(f"Pruned {sum(len(unit.files) for unit in pruned)} files")


def _kill_busy_worker(run: Run) -> bool:
    """Ray names a worker after the task that it is in. Only this process's descendants are looked at."""
    while run.alive and _LAST_STAGE not in dict(run.computed):
        with suppress(psutil.Error):
            family = psutil.Process().children(recursive=True)
            if busy := [
                process for process in family if " ".join(process.cmdline()).startswith("ray::_work")
            ]:
                busy[0].kill()
                return True
        time.sleep(0.02)
    return False


def main(seed: int = 0, wanted: int = 32) -> None:
    if not installed("minio"):
        sys.exit("The fault run needs `minio` on PATH, since it restarts the server with its data.")
    with ExitStack() as services:
        trial = Trial(services, seed)
        trial.reader.start()
        lasting = iter(FAULTS)
        for number, month in enumerate(MONTHS):
            if number:
                trial.job.release(month)
            if number % 2:
                trial.job.revise(f"2019-{number:02d}")
            print(f"Version {number + 1}, through {month}", flush=True)
            phases, kills = trial.make_calmly(7 if number else 12)
            for fault in islice(lasting, 2 if number else 0):
                trial.fail_source(fault)
            trial.make_under_fire(phases, kills)
            if trial.kills.total() >= wanted and 2 * number >= len(FAULTS):
                break
        trial.prune_and_update()
        trial.reader.stop.set()
        trial.reader.join()
    for title, counts in {
        "Kills": trial.kills,
        "By phase": trial.phases,
        "Source faults": trial.source_faults,
        "Runs, by their ending": trial.endings,
        "The reader's polls": trial.reader.counts,
    }.items():
        print(
            f"{title}: {counts.total()} ({'; '.join(f'{name}: {count}' for name, count in counts.items())})"
        )
    faults = [*trial.faults, *trial.reader.faults]
    if trial.kills.total() < wanted:
        faults.append(f"Fewer than {wanted} kills fell within the work.")
    if faults:
        sys.exit("\n".join(["MISSED:", *faults]))
    print(f"All {number + 1} versions equal the undisturbed ones (met)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
