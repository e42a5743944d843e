import os

import httpx2
import pytest
from hypothesis import settings

from gittins_service import Client, Engine, build_table
from tests.support.processes import running_server

for name in [name for name in os.environ if name.startswith("GITTINS_")]:
    del os.environ[name]  # a developer's own server settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    """A store with horizon 500 for the uniform prior, and horizon 60 for Jeffreys'."""
    directory = tmp_path_factory.mktemp("tables")
    build_table(500, directory=directory, progress=False)
    build_table(60, (0.5, 0.5), directory, progress=False)
    return directory


@pytest.fixture(scope="session")
def engine(tables):
    return Engine(tables)


@pytest.fixture(scope="session")
def url(tables):
    with running_server(tables) as url:
        yield url


@pytest.fixture(scope="session")
def client(url):
    with Client(url) as client:
        yield client


@pytest.fixture(scope="session")
def http(url):
    with httpx2.Client(base_url=url, timeout=60) as http:
        yield http


@pytest.fixture(params=["engine", "client"])
def source(request):
    return request.getfixturevalue(request.param)
