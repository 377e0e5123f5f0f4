"""The `oceancarbon` command. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import sys
import warnings

from cyclopts import App

from oceancarbon import __version__
from oceancarbon.cli import (
    climatology,
    demo,
    estimate,
    floats,
    ingest,
    osse,
    products,
    stations,
    surface,
    train,
)
from oceancarbon.errors import OceanCarbonError

app = App(name="oceancarbon", help="Ocean carbon products from observations.", version=__version__)
app.command(demo.demo)
app.command(surface.update)
app.command(estimate.estimate)
app.command(floats.calibrate, name="float")
app.command(osse.osse)
app.command(stations.fill)
app.command(stations.assess)
app.command(climatology.climatology)
app.command(train.train)
app.command(ingest.ingest)
app.command(products.versions)
app.command(products.rollback)
app.command(products.prune)
app.command(products.export)


def main() -> None:
    # Python's last collection of numba's and pandas' objects would take a sixth of a short run.
    atexit.register(gc.freeze)
    warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
    try:
        app(sys.argv[1:])
    except OceanCarbonError as error:
        sys.exit(f"error: {error}")
