import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real data, which is not part of the repository."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("OCEANCARBON_REFERENCE_DATA", default))
    if not folder.is_dir():
        pytest.skip("needs the real data: set OCEANCARBON_REFERENCE_DATA to their folder")
    return folder.resolve()


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    """The URL of an empty bucket on a real S3 server."""
    from support.services import s3_server

    with s3_server(tmp_path_factory.mktemp("s3")) as url:
        yield url


@pytest.fixture(scope="module")
def prefect_url(tmp_path_factory):
    """A Prefect server for flows called in this process, and for commands that are given its URL."""
    from oceancarbon.flows.runtime import orchestration

    with orchestration(str(tmp_path_factory.mktemp("probe")), None):
        from prefect.settings import get_current_settings

        yield get_current_settings().api.url
