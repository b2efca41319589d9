import pytest

from tests.support.cluster import Cluster
from tests.support.faults import workload


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    return workload(tmp_path_factory.mktemp("archive"), items=12_000, feeds=40)


@pytest.fixture
def cluster():
    with Cluster() as cluster:
        yield cluster
