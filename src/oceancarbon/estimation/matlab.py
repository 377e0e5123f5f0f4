"""Reads the numbers in the files of ESPER's MATLAB repository. Nothing in them is run."""

import io
import re
from typing import Any

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.io import loadmat

from oceancarbon.estimation.equations import EQUATIONS, predictors_of
from oceancarbon.estimation.fields import AnthropogenicCarbon, Grid, Regressions
from oceancarbon.estimation.uncertainty import UncertaintyTable
from oceancarbon.learning.committee import Network

_ASSIGNMENT = re.compile(r"^([\w.]+) = \[?([-+\d.eE ;]+)\]?;\s*$", re.MULTILINE)

# The field is extended to the poles and the trenches, as in PyESPER (Dias and Carter 2025).
_EXTRA_LATITUDES = (-94.5, -89.5, 90.5)
_EXTRA_DEPTHS = (7000.0, 9000.0)


def read_network(content: bytes) -> Network:
    """From a function that MATLAB's `genFunction` wrote."""
    numbers = {
        name: np.array([row.split() for row in text.split(";")], np.float64)
        for name, text in _ASSIGNMENT.findall(content.decode("latin-1"))
    }
    layers = range(1, 1 + sum(bool(re.fullmatch(r"b\d", name)) for name in numbers))
    return Network(
        weights=tuple(numbers[f"LW{k}_{k - 1}" if k > 1 else "IW1_1"] for k in layers),
        biases=tuple(numbers[f"b{k}"].ravel() for k in layers),
        x_offset=numbers["x1_step1.xoffset"].ravel(),
        x_gain=numbers["x1_step1.gain"].ravel(),
        y_offset=numbers["y1_step1.xoffset"].item(),
        y_gain=numbers["y1_step1.gain"].item(),
    )


def read_uncertainty(content: bytes) -> UncertaintyTable:
    """From the `UncGrid` of a method's .mat file: (depth bin, salinity bin, equation) arrays with gaps."""
    grid = loadmat(io.BytesIO(content), variable_names=["UncGrid"], simplify_cells=True)["UncGrid"]
    depth, salinity, rmse = (
        grid[key].reshape(-1, len(EQUATIONS)) for key in ("DepthGrid", "SalGrid", "RMSEs")
    )
    known = np.isfinite(depth + salinity + rmse).all(axis=1)
    return UncertaintyTable.from_nodes(np.column_stack([depth[known, 0], salinity[known, 0]]), rmse[known])


def read_regressions(content: bytes, variable: str) -> Regressions:
    """From `LIR_files_*_v3.mat`, where `Cs` is (node, slot, equation) and every predictor has a fixed slot."""
    stored = loadmat(io.BytesIO(content), variable_names=["GridCoords", "Cs", "AAIndsCs"])
    slots = ("intercept", *predictors_of(variable, 1))
    coefficients = {
        equation: stored["Cs"][:, [0, *map(slots.index, predictors_of(variable, equation))], equation - 1]
        for equation in EQUATIONS
    }
    return Regressions.from_nodes(stored["GridCoords"][:, :3], stored["AAIndsCs"].ravel(), coefficients)


def read_anthropogenic_carbon(content: bytes) -> AnthropogenicCarbon:
    """From a saved `scatteredInterpolant`, whose nodes are a grid's ocean cells and eight remote corners.

    The other cells are interpolated on Delaunay tetrahedra, as MATLAB interpolates every point.
    """
    stored = loadmat(io.BytesIO(content))
    scaling = stored["InterpScalingConsts"][0, 0]
    scale = np.array([scaling["Longitude"].item(), 1, scaling["Depth"].item()])
    points, values = _interpolant(stored["__function_workspace__"].tobytes())
    on_grid = np.abs(points[:, 1]) <= 90
    lon, lat, depth = points[on_grid].T
    grid = Grid(np.unique(lon), np.union1d(lat, _EXTRA_LATITUDES), np.union1d(depth, _EXTRA_DEPTHS))
    cant = np.full(grid.shape, np.nan)
    cant[grid.lon.searchsorted(lon), grid.lat.searchsorted(lat), grid.depth.searchsorted(depth)] = values[
        on_grid
    ]

    # Qhull cannot resolve a regular grid's ties beside corners at 1e10: break the one, draw in the other.
    nodes = np.where(on_grid[:, None], points * scale, np.sign(points) * 1e4)
    nodes += np.random.default_rng(0).uniform(-1e-3, 1e-3, nodes.shape)
    gaps = np.isnan(cant)
    cant[gaps] = LinearNDInterpolator(nodes, values)(grid.points()[gaps.ravel()] * scale)
    return AnthropogenicCarbon(grid, cant)


def _interpolant(workspace: bytes) -> tuple[Any, Any]:
    """The points and values of the one object in a .mat file's workspace.

    The workspace is itself a .mat file with a short header, and its first variable lists the properties.
    """
    end = 16 + int.from_bytes(workspace[12:16], "little")
    inner = loadmat(io.BytesIO(b"MATLAB 5.0 MAT-file".ljust(124) + workspace[:4] + workspace[8:end]))
    properties = inner["__function_workspace__"]["MCOS"].item().item()[-1].ravel()
    return properties[2], properties[3].ravel()
