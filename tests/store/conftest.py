import uuid
from functools import partial

import pytest

from oceancarbon.store.location import Store
from support.versions import make_version


@pytest.fixture
def disk(tmp_path):
    return Store.at(tmp_path / "a store")


@pytest.fixture(params=["disk", pytest.param("s3", marks=pytest.mark.slow)])
def anywhere(request, disk):
    return (
        disk
        if request.param == "disk"
        else Store.at(f"{request.getfixturevalue('bucket')}/{uuid.uuid4().hex}")
    )


@pytest.fixture
def make(tmp_path):
    return partial(make_version, folder=tmp_path)
