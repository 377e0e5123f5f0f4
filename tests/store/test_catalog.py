import json
import subprocess
import sys
from unittest import mock

import intake
import pytest

import oceancarbon as oc
from oceancarbon.errors import InputError
from oceancarbon.store.catalog import CATALOG
from oceancarbon.store.location import Store
from oceancarbon.store.products import rollback
from oceancarbon.store.pruning import prune

NOTEBOOK = """
import json, sys
sys.modules["oceancarbon"] = None  # Importing it now fails.

import intake
catalog = intake.from_yaml_file(sys.argv[1] + "/products/catalog.yaml")
maps = catalog["surface"].read()

levels = {name: float(catalog[name].read()["x"].mean()) for name in catalog if "validation" not in name}
table = catalog["surface_validation"].read()
print(json.dumps([maps["x"].chunks is not None, levels, table["observed"].tolist()]))
"""


def listed(store):
    opened = intake.from_yaml_file(store.url_of(CATALOG))
    return {name: opened[name].metadata["version"] for name in opened if "validation" not in name}


def names(store, product="surface"):
    return [entry["version"] for entry in oc.versions(store.url, product)]


@pytest.mark.slow
def test_a_notebook_reads_it_without_the_package(anywhere, make):
    make(anywhere, level=1)
    make(anywhere, level=2)
    make(anywhere, level=3, product="interior")
    (second, first), [third] = names(anywhere), names(anywhere, "interior")
    shown = subprocess.run([sys.executable, "-c", NOTEBOOK, anywhere.url], capture_output=True, text=True)
    assert shown.stderr == ""
    levels = {
        "surface": 2,
        f"surface@{second}": 2,
        f"surface@{first}": 1,
        "interior": 3,
        f"interior@{third}": 3,
    }
    assert json.loads(shown.stdout) == [True, levels, [2]]


def test_it_follows_rollback_and_prune_and_moves_with_the_store(disk, make, tmp_path):
    for level in (1, 2, 3):
        make(disk, level=level)
    _, second, _ = names(disk)
    rollback(disk, "surface")
    assert listed(disk)["surface"] == second
    prune(disk, None, keep=1, delete=True)
    assert listed(disk) == {"surface": second, f"surface@{second}": second}
    moved = (tmp_path / "a store").rename(tmp_path / "moved")
    assert intake.from_yaml_file(f"{moved}/{CATALOG}")["surface"].read()["x"].mean() == 2


def test_a_slow_writer_puts_right_what_it_overwrote(disk, make):
    write, overtaken = Store.write, []

    def slowly(store, path, content):
        if path == CATALOG and not overtaken:
            overtaken.append(True)
            make(disk, level=2, product="interior")
        write(store, path, content)

    with mock.patch.object(Store, "write", slowly):
        make(disk, level=1)
    assert listed(disk)["interior"] == names(disk, "interior")[0]
    assert listed(disk)["surface"] == names(disk)[0]


def test_the_next_job_mends_it_after_a_kill_even_if_that_job_fails(disk, make):
    make(disk, level=1)
    with mock.patch("oceancarbon.store.products.refresh_catalog"):
        make(disk, level=2)
    assert listed(disk)["surface"] == names(disk)[1]
    with pytest.raises(InputError):
        make(disk, level=3, product="interior", meanwhile=lambda: disk.read("../x"))
    assert listed(disk)["surface"] == names(disk)[0]


def test_a_users_own_catalog_is_not_overwritten(disk, make):
    disk.write(CATALOG, b"mine")
    with pytest.warns(UserWarning, match="not ours"):
        assert make(disk, level=1).published
    assert disk.read(CATALOG) == b"mine"
