"""Committees to and from the stacked arrays of networks.npz."""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from oceancarbon.estimation.equations import EQUATIONS, FILE_NAMES, REGIONS, VARIABLES
from oceancarbon.estimation.predictors import network_input_names
from oceancarbon.learning.committee import Array, Committee, Network

Networks = Mapping[tuple[str, int], tuple[Committee, Committee]]

_LEADING_AXES = (len(VARIABLES), len(EQUATIONS), len(REGIONS))
_INPUT_COUNTS = [len(network_input_names("dic", equation)) for equation in EQUATIONS]


def scaled_range(network: Network) -> tuple[Array, Array]:
    """The inputs that scale to -1 and 1, which in ESPER are the ends of the training data."""
    return network.x_offset, network.x_offset + 2 / network.x_gain


def stack_networks(networks: Networks, dtype: DTypeLike) -> dict[str, Any]:
    """Arrays over (variable, equation, region), padded with zeros where committees are smaller or absent."""
    pieces: dict[str, dict[tuple[int, ...], ArrayLike]] = {}
    for (variable, equation), pair in networks.items():
        for region, committee in enumerate(pair):
            for name, values in _named_arrays(committee).items():
                pieces.setdefault(name, {})[VARIABLES.index(variable), equation - 1, region] = values

    # Leave out what loading can infer, so that ESPER's set keeps exactly its own layout.
    committees = [committee for pair in networks.values() for committee in pair]
    if all(np.array_equal(scaled_range(c.members[0]), (c.lowest, c.highest)) for c in committees):
        pieces = {name: placed for name, placed in pieces.items() if name not in ("x_lowest", "x_highest")}
    for name in [name for name in pieces if name.endswith("_units")]:
        if len(set(map(str, pieces[name].values()))) == 1:
            del pieces[name]

    arrays = {
        "variables": np.array(list(FILE_NAMES.values())),
        "regions": np.array(REGIONS),
        "n_inputs": np.array(_INPUT_COUNTS, np.int32),
    }
    for name, placed in sorted(pieces.items()):
        shape = map(max, zip(*map(np.shape, placed.values()), strict=True))
        arrays[name] = np.zeros((*_LEADING_AXES, *shape), np.int32 if name.endswith("_units") else dtype)
        for place, values in placed.items():
            arrays[name][place + tuple(map(slice, np.shape(values)))] = values
    return arrays


def unstack_networks(stored: Mapping[str, Any]) -> Networks:
    arrays = dict(stored)
    if "y_gain" not in arrays:
        return {}
    variable_of = {name: variable for variable, name in FILE_NAMES.items()}
    return {
        (variable_of[name], e + 1): (_committee(arrays, (v, e, 0)), _committee(arrays, (v, e, 1)))
        for v, name in enumerate(arrays["variables"].tolist())
        for e in range(len(EQUATIONS))
        if arrays["y_gain"][v, e].any()
    }


def _named_arrays(committee: Committee) -> dict[str, ArrayLike]:
    arrays: dict[str, ArrayLike] = {"x_lowest": committee.lowest, "x_highest": committee.highest}
    for name in ("x_offset", "x_gain", "y_offset", "y_gain"):
        arrays[name] = [getattr(member, name) for member in committee.members]
    for k, member in enumerate(committee.members, 1):
        for layer in range(1, len(member.weights)):
            arrays[f"m{k}_w{layer}"] = member.weights[layer - 1]
            arrays[f"m{k}_b{layer}"] = member.biases[layer - 1]
        arrays[f"m{k}_w_out"], arrays[f"m{k}_b_out"] = member.weights[-1][0], member.biases[-1][0]
        arrays[f"m{k}_units"] = [len(bias) for bias in member.biases[:-1]]
    return arrays


def _committee(arrays: Mapping[str, Any], place: tuple[int, int, int]) -> Committee:
    members = tuple(_member(arrays, place, int(k)) for k in np.flatnonzero(arrays["y_gain"][place]))
    first = members[0]
    if "x_lowest" not in arrays:
        return Committee(members, *scaled_range(first))
    inputs = first.x_offset.size
    return Committee(members, arrays["x_lowest"][place][:inputs], arrays["x_highest"][place][:inputs])


def _member(arrays: Mapping[str, Any], place: tuple[int, int, int], index: int) -> Network:
    prefix, inputs = f"m{index + 1}_", _INPUT_COUNTS[place[1]]
    if prefix + "units" in arrays:
        hidden = [units for units in arrays[prefix + "units"][place].tolist() if units]
    else:
        names = takewhile(arrays.__contains__, (f"{prefix}b{layer}" for layer in count(1)))
        hidden = [arrays[name].shape[-1] for name in names]
    sizes = [inputs, *hidden]
    layers = range(1, len(sizes))
    weights = [arrays[f"{prefix}w{layer}"][place][: sizes[layer], : sizes[layer - 1]] for layer in layers]
    biases = [arrays[f"{prefix}b{layer}"][place][: sizes[layer]] for layer in layers]
    return Network(
        weights=(*weights, arrays[prefix + "w_out"][place][None, : sizes[-1]]),
        biases=(*biases, arrays[prefix + "b_out"][place].reshape(1)),
        x_offset=arrays["x_offset"][place][index, :inputs],
        x_gain=arrays["x_gain"][place][index, :inputs],
        y_offset=float(arrays["y_offset"][place][index]),
        y_gain=float(arrays["y_gain"][place][index]),
    )
