"""The demos, the notebooks, and every block of code in the manual.

A page's blocks run in order, in a folder that holds the files which they name. A job runs until its services
would start, so that its options, configuration and inputs are checked; the demos run each job to its end.
"""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import nbformat
import pytest
import yaml
from nbclient import NotebookClient

import oceancarbon as oc
from oceancarbon.cli import app
from oceancarbon.errors import InputError
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece
from oceancarbon.tasks.fanout import Workers
from support.manual import check_yaml, write_named_files

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
PRODUCTS = {
    "surface": "surface",
    "interior": "interior",
    "osse": "osse",
    "stations": "stations",
    "estimation": "parameters",
}
BLOCKS = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"^```(python|sh|yaml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
}


def command(*words):
    app(list(words), result_action="return_value")


@pytest.fixture(scope="module")
def store(prefect_url, tmp_path_factory):
    """What the five demos publish. They share one Ray."""
    folder = tmp_path_factory.mktemp("demo")
    with Workers(Store.at(folder / "warm-up")) as workers:
        workers.run("Start Ray", [Piece("nothing", lambda store, folder: {})])
        for system in PRODUCTS:
            command("demo", system, "--store", str(folder / "oceancarbon-demo"))
    return folder / "oceancarbon-demo"


@pytest.fixture(scope="module")
def named_files(tmp_path_factory):
    return write_named_files(tmp_path_factory.mktemp("files"))


@pytest.mark.parametrize("product", PRODUCTS.values())
def test_each_demo_says_that_it_is_simulated_and_its_report_needs_no_network(store, product):
    [version] = oc.versions(store, product)
    report = Path(version["url"], "report.html").read_text("utf-8")
    assert "simulated" in report.lower()
    assert re.findall(r'(?:src|href)="(?!data:|#)[^"]*"', report) == []
    assert "data:image/png" in report


def test_a_demo_does_not_replace_a_real_product(store, tmp_path):
    shutil.copytree(store / "products/stations", tmp_path / "products/stations")
    manifest = Path(oc.versions(tmp_path, "stations")[0]["url"], "manifest.json")
    manifest.write_text(manifest.read_text().replace('"simulated": true', '"simulated": false'))
    with pytest.raises(InputError, match="holds a real product"):
        command("demo", "stations", "--store", str(tmp_path))


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_draws_its_plots(store, path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    folder = store.with_name("examples")
    folder.mkdir(exist_ok=True)
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) >= 3


class ServicesWouldStart(Exception):
    pass


def stop(*_):
    raise ServicesWouldStart


@pytest.mark.parametrize("page", BLOCKS)
def test_a_page_runs(page, store, named_files, tmp_path, monkeypatch, request):
    desk = shutil.copytree(named_files, tmp_path / "desk")
    for name in ("oceancarbon-demo", "my-store"):
        shutil.copytree(store, desk / name, copy_function=os.link)
    (desk / "examples").symlink_to(ROOT / "examples")
    if any("examples/reference" in code for _, code in BLOCKS[page]):
        monkeypatch.setenv("OCEANCARBON_REFERENCE_DATA", str(request.getfixturevalue("reference_data")))
    monkeypatch.chdir(desk)
    monkeypatch.setattr("oceancarbon.flows.runtime.orchestration", stop)
    monkeypatch.setattr("oceancarbon.osse.rehearsal.forecast", stop)

    names = {}
    for language, code in BLOCKS[page]:
        if language == "yaml":
            if named := re.match(r"# (\S+\.yaml)", code):
                (desk / named[1]).write_text(code)
            check_yaml(page, yaml.safe_load(code), desk)
        elif language == "python":
            with suppress(ServicesWouldStart):
                exec(compile(code, page, "exec"), names)
        else:
            for program, *words in filter(
                None, (shlex.split(line, comments=True) for line in code.splitlines())
            ):
                if program == "make":
                    subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True, capture_output=True)
                else:
                    assert program == "oceancarbon", "a command that no test can run belongs in a text block"
                    with suppress(ServicesWouldStart):
                        command(*words)
