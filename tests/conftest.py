from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside():
    """The folder of other people's data, which is read in place and never committed."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "outside"
    if not folder.is_dir():
        pytest.skip("the outside data is not at ../shared/outside")
    return folder
