import os

import pytest
from hypothesis import settings

from benchmarks.labs import fresh_lab
from tests.commands import Commands

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# No test may reach the data, the backend or the arm of whoever runs it.
for name in [name for name in os.environ if name.startswith("SHOWHAND_")]:
    del os.environ[name]


@pytest.fixture(scope="module")
def lab():
    with fresh_lab() as lab:
        yield lab


@pytest.fixture
def showhand(tmp_path):
    with Commands(tmp_path) as commands:
        yield commands
