import asyncio

import pytest

from streams.feeds.polling.allowance import Allowance, Room
from streams.feeds.polling.bookmark import Bookmark
from streams.feeds.polling.client import Client
from streams.feeds.polling.settings import Polling
from streams.feeds.polling.visit import Visit
from tests.support.feed_server import FeedServer


@pytest.fixture(autouse=True)
def no_proxy_from_the_environment(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def server():
    with FeedServer() as server:
        yield server


class Follower:
    """Polls one address on demand, keeping its bookmark from poll to poll."""

    def __init__(self, url, network=(), **settings):
        self.url, self.network, self.settings, self.bookmark = url, network, Polling(**settings), Bookmark()

    def poll(self):
        return asyncio.run(self._poll())

    async def _poll(self):
        client = Client(self.settings, *self.network)
        try:
            allowance = Allowance(Room(), self.settings.timeout)
            return await Visit(client, self.settings, allowance, self.url, self.bookmark).poll()
        finally:
            await client.close()


@pytest.fixture
def follow():
    return Follower
