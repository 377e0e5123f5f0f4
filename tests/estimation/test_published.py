"""Download and conversion, on a made-up repository in the layout of ESPER's, served on loopback."""

import io
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.io import savemat

import oceancarbon as oc
from oceancarbon.errors import ServiceError
from oceancarbon.estimation import matlab, published
from oceancarbon.estimation.equations import EQUATIONS, REGIONS, VARIABLES
from oceancarbon.estimation.loading import load_parameters
from oceancarbon.estimation.predictors import derive, network_input_names
from oceancarbon.estimation.regions import in_atlantic
from oceancarbon.learning.committee import Network
from support import made_up_parameters as made_up

WATER = {"lon": 180, "lat": 0, "depth": 100, "salinity": 35, "temperature": 9, "oxygen": 190, "year": 2020}
WATER |= {"nitrate": 20, "phosphate": 1.5, "silicate": 30}


def member(inputs, hidden=(3, 2)):
    return made_up.network(np.random.default_rng(inputs), hidden, np.zeros(inputs), np.full(inputs, 300.0))


def matlab_function(network):
    def matrix(values):
        rows = np.reshape(values, (len(values), -1)).tolist()
        text = ";".join(" ".join(map(repr, row)) for row in rows)
        return text if np.size(values) == 1 else f"[{text}]"

    lines = ["function [Y,Xf,Af] = net(X,~,~)", "% b9 = [1;2];", "x1_step1.ymin = -1;"]
    lines += [f"x1_step1.xoffset = {matrix(network.x_offset)};", f"x1_step1.gain = {matrix(network.x_gain)};"]
    for k, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True), 1):
        lines += [
            f"b{k} = {matrix(biases)};",
            f"{f'LW{k}_{k - 1}' if k > 1 else 'IW1_1'} = {matrix(weights)};",
        ]
    lines += [
        f"y1_step1.gain = {network.y_gain};",
        f"y1_step1.xoffset = {network.y_offset};",
        "Y = cell(1,TS);",
    ]
    return "\n".join(lines).encode()


def made_up_arrays():
    """Random numbers in the layout of networks.npz, with zeros for the inputs that an equation lacks."""
    random = np.random.default_rng(0)
    counts = np.array([len(network_input_names("dic", equation)) for equation in EQUATIONS], np.int32)
    used = (np.arange(9) < counts[:, None])[:, None, None, :]
    shapes = {"x_offset": (4, 9), "x_gain": (4, 9), "y_offset": (4,), "y_gain": (4,)}
    for k, hidden in enumerate([(3,), (2, 2), (3, 2), (2, 3)], 1):
        for layer, (before, units) in enumerate(pairwise([9, *hidden]), 1):
            shapes |= {f"m{k}_w{layer}": (units, before), f"m{k}_b{layer}": (units,)}
        shapes |= {f"m{k}_w_out": hidden[-1:], f"m{k}_b_out": ()}
    arrays = {name: random.uniform(0.1, 1, (7, 16, 2, *shape)) for name, shape in shapes.items()}
    arrays |= {name: values * used for name, values in arrays.items() if shapes[name][1:] == (9,)}
    names = ["TA", "DIC", "pH", "phosphate", "nitrate", "silicate", "oxygen"]
    return arrays | {"variables": np.array(names), "regions": np.array(["Atl", "Other"]), "n_inputs": counts}


def stored_member(arrays, place, k):
    """Read by the documented layout, and not by the package's own loader."""
    inputs = arrays["n_inputs"][place[1]]
    own = {name[3:]: values[place] for name, values in arrays.items() if name.startswith(f"m{k + 1}_")}
    second = ["2"] if "w2" in own else []
    return Network(
        weights=(own["w1"][:, :inputs], *(own[f"w{n}"] for n in second), own["w_out"][None]),
        biases=tuple(np.atleast_1d(own[f"b{n}"]) for n in ["1", *second, "_out"]),
        **{name: arrays[name][place][k, :inputs] for name in ("x_offset", "x_gain")},
        **{name: float(arrays[name][place][k]) for name in ("y_offset", "y_gain")},
    )


def mat_file(**variables):
    buffer = io.BytesIO()
    savemat(buffer, variables)
    return buffer.getvalue()


def uncertainty_grid(error):
    grid = {key: np.full((8, 11, 16), np.nan) for key in ("DepthGrid", "SalGrid", "RMSEs")}
    for i, j in product([0, -1], repeat=2):
        grid["DepthGrid"][i, j], grid["SalGrid"][i, j] = -99999 * i, -99999 * j
        grid["RMSEs"][i, j] = error + np.array(EQUATIONS)
    return grid


def regression_file():
    """Slot k of equation e holds k + e/100, and the Atlantic's intercept is 500 higher."""
    nodes = made_up.GRID.points()
    atlantic = in_atlantic(nodes[:, 0], nodes[:, 1])
    slots = np.tile(np.arange(6)[:, None] + np.array(EQUATIONS) / 100, (len(nodes), 1, 1))
    slots[atlantic, 0] += 500
    slots[:, 2, 8:] = np.nan
    coordinates = np.column_stack([nodes, np.ones(len(nodes))])
    return mat_file(
        GridCoords=coordinates, Cs=slots, AAIndsCs=atlantic[:, None], UncGrid=uncertainty_grid(200)
    )


def interpolant_file():
    """40 µmol/kg at the sea's nodes. An object's properties are in an unnamed variable, twice nested."""

    def unnamed(value):
        element = mat_file(abcd=value)[128:]
        return element.replace(b"\x01\x00\x04\x00abcd", b"\x01" + bytes(7), 1)

    sea = np.delete(made_up.GRID.points(), 110, axis=0)
    points = np.vstack([sea, list(product([-1e10, 1e10], repeat=3))])
    properties = np.array([0, 0, points, np.where(np.abs(points[:, :1]) < 1e3, 40.0, 0)], object)
    workspace = b"\x00\x01IM" + bytes(4) + unnamed({"MCOS": {"cells": properties}})
    return mat_file(InterpScalingConsts={"Depth": 0.025, "Longitude": 0.25}) + unnamed(
        np.frombuffer(workspace, "u1")
    )


@pytest.fixture(scope="module")
def files():
    contents = dict.fromkeys(published.TABLE_FILES.values(), mat_file(UncGrid=uncertainty_grid(100)))
    functions = {inputs: matlab_function(member(inputs)) for inputs in range(5, 10)}
    for (variable, equation, _), names in published.MEMBER_FILES.items():
        contents |= dict.fromkeys(names, functions[len(network_input_names(variable, equation))])
    return contents | {published.CARBON_FILE: interpolant_file()}


@pytest.fixture
def repository(files, tmp_path, monkeypatch):
    """The made-up files, pinned in place of the real ones."""
    regressions = regression_file()
    for name, content in (files | {published.REGRESSION_FILES["nitrate"]: regressions}).items():
        (tmp_path / "ESPER" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "ESPER" / name).write_bytes(content)
    monkeypatch.setattr(published, "NETWORKS_SHA256", published.fingerprint(files))
    monkeypatch.setattr(published, "REGRESSION_IDS", dict.fromkeys(VARIABLES, published.git_id(regressions)))
    monkeypatch.setenv("OCEANCARBON_CACHE", str(tmp_path / "cache"))
    return tmp_path / "ESPER"


@pytest.fixture
def requests(repository, monkeypatch):
    """The paths asked of a server that stands in for the pinned commit."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def log_message(self, *_):
            asked.append(self.path)

    class Server(ThreadingHTTPServer):
        request_queue_size = 32

    with Server(("127.0.0.1", 0), partial(Handler, directory=repository)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OCEANCARBON_ESPER_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        server.shutdown()


@pytest.mark.parametrize("hidden", [(4,), (3, 2)])
def test_a_network_is_parsed_exactly(hidden):
    network = member(6, hidden)
    parsed = matlab.read_network(matlab_function(network).replace(b"\n", b"\r\n"))
    np.testing.assert_equal(vars(parsed), vars(network))


def test_git_ids_are_gits():
    assert published.git_id(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_the_download_happens_once_and_regressions_only_when_used(repository, requests):
    result = oc.estimate(WATER, "dic", parameters="esper")
    assert sorted(requests) == sorted(f"/{name}" for name in published.NETWORK_FILES)
    assert result.attrs["parameters"].startswith("esper (")
    assert result["dic_uncertainty"] == pytest.approx(101)
    gain = result["dic_estimate"] - oc.estimate(WATER, "dic", parameters="esper", year=2002)["dic_estimate"]
    assert gain == pytest.approx(40 * np.expm1(0.018989 * 18))

    requests.clear()
    for _ in range(2):
        published._parameters.cache_clear()  # as in a new process
        assert oc.estimate(WATER, "nitrate", method="lir", parameters="esper")["nitrate_equation"] == 1
    assert requests == ["/ESPER_LIR_Files/LIR_files_nitrate_v3.mat"]

    with pytest.raises(ServiceError, match=r"cannot download.*clone"):
        oc.estimate(WATER, "dic", method="lir", parameters="esper")
    (repository / published.REGRESSION_FILES["dic"]).write_bytes(b"<html>Sign in</html>")
    with pytest.raises(ServiceError, match="regressions for dic arrived with checksum"):
        oc.estimate(WATER, "dic", method="lir", parameters="esper")


@pytest.mark.usefixtures("requests")
def test_an_altered_download_is_discarded(repository):
    altered = repository / "private" / "ESPER_pH_7_Other_3.m"
    altered.write_bytes(altered.read_bytes().replace(b"0.", b"1.", 1))
    with pytest.raises(ServiceError, match="networks arrived with checksum"):
        load_parameters("esper")
    assert not list(repository.with_name("cache").iterdir())


def test_a_local_copys_regressions_use_the_fixed_slots_of_their_region(repository):
    result = oc.estimate(WATER | {"lon": [180, -30]}, "nitrate", [1, 11], "lir", repository)
    x = {name: values.item() for name, values in derive(WATER, "lir").items()}
    first = 0.01 + 1.01 * 35 + 2.01 * x["theta"] + 3.01 * 1.5 + 4.01 * x["aou"] + 5.01 * 30
    eleventh = 0.11 + 1.11 * 35 + 4.11 * x["aou"] + 5.11 * 30
    assert result["nitrate_eq1"] == pytest.approx([first, first + 500])
    assert result["nitrate_eq11"] == pytest.approx([eleventh, eleventh + 500])
    assert result["nitrate_eq11_uncertainty"] == pytest.approx(211)
    assert result.attrs["parameters"].startswith("esper (")


def test_a_changed_copy_is_named_as_modified_and_a_broken_one_refused(repository):
    regressions = repository / published.REGRESSION_FILES["nitrate"]
    regressions.write_bytes(regressions.read_bytes()[:1000])
    assert load_parameters(repository).name.startswith("esper-modified-")
    with pytest.raises(oc.InputError, match=r"LIR_files_nitrate_v3\.mat is not laid out"):
        oc.estimate(WATER, "nitrate", method="lir", parameters=repository)
    shutil.rmtree(repository / "private")
    with pytest.raises(oc.InputError, match=r"cannot read .*ESPER_TA_1_Atl_1\.m"):
        load_parameters(repository)


@pytest.mark.parametrize("source", ["made up", "published"])
def test_networks_written_as_matlab_convert_to_the_same_arrays(source, repository, request):
    """Every member differs, so none can take another's place. Only a clone can vouch for MATLAB's spelling."""
    if source == "published":
        with np.load(request.getfixturevalue("reference_data") / "esper/networks.npz") as stored:
            expected = dict(stored)
    else:
        expected = made_up_arrays()
    for (variable, equation, region), names in published.MEMBER_FILES.items():
        place = VARIABLES.index(variable), equation - 1, REGIONS.index(region)
        for k, name in enumerate(names):
            (repository / name).write_bytes(matlab_function(stored_member(expected, place, k)))
    load_parameters(repository)
    with np.load(next(repository.with_name("cache").glob("*/networks.npz"))) as converted:
        np.testing.assert_equal(dict(converted), expected)


@pytest.mark.skipif(
    "OCEANCARBON_ESPER_COPY" not in os.environ, reason="set OCEANCARBON_ESPER_COPY to a clone of ESPER"
)
def test_the_real_repository_converts_to_the_reference_arrays(reference_data, tmp_path, monkeypatch):
    monkeypatch.setenv("OCEANCARBON_CACHE", str(tmp_path))
    converted, reference = map(
        load_parameters, (os.environ["OCEANCARBON_ESPER_COPY"], reference_data / "esper")
    )
    assert converted.name == "esper"
    with (
        np.load(next(tmp_path.glob("*/networks.npz"))) as ours,
        np.load(reference_data / "esper/networks.npz") as theirs,
    ):
        np.testing.assert_equal(dict(ours), dict(theirs))
    depth, salinity = np.random.default_rng(0).uniform([0, 0], [6000, 40], (500, 2)).T
    for variable in VARIABLES:
        errors = [
            one.uncertainties["nn", variable].interpolate(7, depth, salinity)
            for one in (converted, reference)
        ]
        np.testing.assert_allclose(*errors, 1e-12)
    nodes = np.load(reference_data / "esper" / "cant2002.npz")["is_node"]
    np.testing.assert_allclose(
        converted.anthropogenic.cant[nodes], reference.anthropogenic.cant[nodes], 0, 1e-8
    )
