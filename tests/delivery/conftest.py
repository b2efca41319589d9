import pytest

from tests.support.alerts import quick_store
from tests.support.receiver import Receiver


@pytest.fixture
def store(tmp_path):
    with quick_store(tmp_path) as store:
        yield store


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
