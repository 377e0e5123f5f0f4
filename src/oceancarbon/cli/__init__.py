"""The `oceancarbon` command. Commands import what they need when they run, so that `--help` is quick."""

import sys

from cyclopts import App

from oceancarbon import __version__
from oceancarbon.cli import estimate, floats, products, surface
from oceancarbon.errors import OceanCarbonError

app = App(name="oceancarbon", help="Ocean carbon products from observations.", version=__version__)
app.command(surface.demo)
app.command(surface.update)
app.command(estimate.estimate)
app.command(floats.calibrate, name="float")
app.command(products.versions)


def main() -> None:
    try:
        app(sys.argv[1:])
    except OceanCarbonError as error:
        sys.exit(f"error: {error}")
