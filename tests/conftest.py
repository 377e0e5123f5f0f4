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
