"""The whole surface job with boosted trees, beside a plain script that fits the same model."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr
import yaml

import oceancarbon as oc
from benchmarks.measure import COMMAND, REFERENCE_CONFIG, best_seconds, report_ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--first-year",
        type=int,
        default=2013,
        help="1982 is the whole record, on which the script takes about five times as long. Our start-up weighs "
        "more on a short one.",
    )
    first_year = parser.parse_args().first_year
    with tempfile.TemporaryDirectory() as folder:
        config, store, plain = (f"{folder}/{name}" for name in ("surface.yaml", "store", "plain.zarr"))
        model = {"method": "trees", "block_folds": 0, "final_years": 0}
        changes = {"first_year": first_year, "model": model, "stations": {}}
        Path(config).write_text(yaml.safe_dump(yaml.safe_load(REFERENCE_CONFIG.read_text()) | changes))

        def seconds(*command: str) -> float:
            return best_seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats=1)

        ours = seconds(COMMAND, "update", config, "--store", store)
        peer = seconds(sys.executable, "-m", "benchmarks.plain_surface", str(first_year), "2020-08", plain)
        report_ratio(f"Whole job, {first_year}-01 to 2020-08, start-up included", ours, peer, 3)
        difference = (
            oc.open_product(store, "surface")["fco2"] - xr.open_zarr(plain, consolidated=False)["fco2"]
        )
        print(f"The two maps of fCO2 differ by a median of {np.nanmedian(np.abs(difference)):.1f} µatm")


if __name__ == "__main__":
    main()
