"""Every test here that touches a database runs on both."""

import pytest

from benchmarks.postgres import PG_CTL, running_postgres
from showhand.client import connect

KINDS = ["sqlite", "postgresql"]


@pytest.fixture(scope="session")
def postgres():
    if not PG_CTL:
        pytest.skip("PostgreSQL is not installed")
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="module", params=KINDS)
def new_database(request, tmp_path_factory):
    """Gives the URL of another empty database at each call."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('database')}/store.sqlite"


@pytest.fixture
def open_lab(new_database, tmp_path_factory):
    return lambda url=None: connect(home=tmp_path_factory.mktemp("home"), database=url or new_database())


@pytest.fixture
def lab(open_lab):
    with open_lab() as lab:
        yield lab
