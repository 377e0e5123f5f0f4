"""The `oceancarbon` command. Commands import what they need when they run, so that `--help` is quick."""

import sys

from cyclopts import App

from oceancarbon import __version__
from oceancarbon.errors import OceanCarbonError

app = App(name="oceancarbon", help="Ocean carbon products from observations.", version=__version__)


def main() -> None:
    try:
        app()
    except OceanCarbonError as error:
        sys.exit(f"error: {error}")
