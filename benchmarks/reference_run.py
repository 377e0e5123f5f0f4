"""The reference run with the default method: on disk, one month further, and in a bucket."""

import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import xarray as xr
from tests.support.services import s3_server

import oceancarbon as oc
from benchmarks.measure import COMMAND, REFERENCE_CONFIG, report_limit, report_ratio


def run(case: str, store: str, through: str) -> float:
    """Report the job's time and its largest process. Returns the seconds after Prefect and Ray had started."""
    command = [COMMAND, "update", str(REFERENCE_CONFIG), "--store", store, "--through", through]
    with (
        tempfile.TemporaryFile("w+") as log,
        psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT) as job,
    ):
        start, peak = time.perf_counter(), 0
        while job.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, *(process.memory_info().rss for process in [job, *job.children(recursive=True)])
                )
            time.sleep(0.25)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if job.returncode:
        raise SystemExit(output)
    print(output, end="")
    report_limit(f"{case}, whole", seconds / 60, 10, "min")
    report_limit(f"{case}, largest process", peak / 1e9, 4, "GB")
    return sum(map(float, re.findall(r"reused, ([\d.]+) s", output)))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        disk = f"{folder}/store"
        full = run("On disk", disk, "2020-07")
        report_ratio(
            "One further month against a full build", run("One further month", disk, "2020-08"), full, 10
        )
        with s3_server(Path(folder, "s3")) as bucket:
            run("In a bucket", bucket, "2020-08")
            stepwise = oc.open_product(disk, "surface")
            whole = xr.open_zarr(f"{oc.versions(bucket, 'surface')[0]['url']}/data.zarr")
            different = [name for name in whole if not whole[name].compute().equals(stepwise[name].compute())]
            print(f"Variables that differ between the two: {different or 'none'}, of {len(whole)}")


if __name__ == "__main__":
    main()
