"""A removed feed's state is freed by stream time, and nothing else goes with it."""

from contextlib import closing

import msgspec
import pytest

from streams.analysis.options import Options
from streams.analysis.shard import split
from streams.records import Batch, Document, Import, Item, Poll, Row, Unlisted
from streams.runtime.partition import Partition
from streams.serve.api.feeds import DAYS_SHOWN
from streams.store import clock_repair, migrations, state
from streams.store.reader import Reader
from streams.store.redis import RedisStore
from streams.store.removed_feeds import DAYS_KEPT, REMOVED
from streams.store.sqlite import SqliteStore
from streams.times import DAY, HOUR
from tests.support.services import Redis, fresh_namespace, shared

GONE, STAYS = "https://gone.example/rss", "https://stays.example/rss"
START = 19_700 * DAY + 12 * HOUR
ITEMS = [Item(guid=str(number), title=f"Story {number}", published=START - number * HOUR) for number in range(200)]


class Stream:
    """Two feeds are polled, and one is removed."""

    def __init__(self, store, partitions=1, *, restarts=False):
        migrations.prepare(store, partitions)
        self.store, self._restarts, self.now = store, restarts, START
        self._partitions = [Partition(store, index) for index in range(partitions)]
        self.poll(GONE, STAYS)
        old = Row(feed=GONE, time=START - 300 * DAY, title="An old story")
        self.take(Batch(rows=[old], imported=Import(start=old.time, end=old.time + 1), replayed=True))
        self.take(Batch(controls=[Unlisted(GONE)], tick=START))

    def take(self, batch):
        for index, part in enumerate(split(batch, len(self._partitions))):
            self._partitions[index].apply(part, self._partitions[index].offset)
            if self._restarts:
                self._partitions[index].checkpoint()
                self._partitions[index] = Partition(self.store, index)

    def poll(self, *feeds):
        polls = [Poll(feed=feed, time=self.now, outcome="changed", document=Document(items=ITEMS)) for feed in feeds]
        self.take(Batch(polls=polls, tick=self.now))

    def wait(self, days, step=DAY):
        for _ in range(days * DAY // step):
            self.now += step
            self.take(Batch(tick=self.now))

    def feeds(self):
        for partition in self._partitions:
            partition.checkpoint()
        return self.store.keys(state.FEEDS)

    def items(self):
        return sum(partition.position.items for partition in self._partitions)


@pytest.fixture
def embedded(tmp_path):
    with closing(SqliteStore(tmp_path)) as store:
        yield store


@pytest.fixture(params=["sqlite", "redis"])
def store(request, embedded):
    return embedded if request.param == "sqlite" else RedisStore(shared(Redis).url, fresh_namespace())


def keyed_by(store, feed):
    return {table for table in store.tables() if any(feed in key for key in store.keys(table))}


@pytest.mark.parametrize(("partitions", "restarts"), [(1, False), (3, True)])
def test_it_is_freed_on_the_same_day_in_every_table_and_in_a_reader(store, partitions, restarts):
    stream, reader = Stream(store, partitions, restarts=restarts), Reader(store, Options())
    stream.wait(DAYS_KEPT + 1)
    assert stream.feeds() == [GONE, STAYS]
    assert keyed_by(store, GONE) >= {"feeds", "seen", "seen_pages", "imported", "removed"}
    before, others = reader.view(), keyed_by(store, STAYS)
    assert len(before.feeds) == 2
    stream.wait(1)
    assert stream.feeds() == [STAYS]
    assert keyed_by(store, GONE) == set()
    assert keyed_by(store, STAYS) == others
    after = reader.view()
    assert [feed.feed for feed in after.feeds] == [STAYS]
    assert after.items == before.items == 401
    assert after.records.items_by_day() == Reader(store, Options()).view().records.items_by_day()
    assert DAYS_KEPT > DAYS_SHOWN
    stream.poll(GONE, STAYS)
    assert stream.items() == 601


def test_one_that_is_listed_again_in_time_keeps_its_items(embedded):
    stream = Stream(embedded)
    stream.wait(DAYS_KEPT)
    stream.poll(GONE)
    stream.wait(5)
    assert (stream.feeds(), stream.items(), embedded.keys(REMOVED)) == ([GONE, STAYS], 401, [])


def test_one_that_still_gets_rows_is_kept(embedded):
    stream = Stream(embedded)
    stream.wait(10)
    stream.take(Batch(rows=[Row(feed=GONE, time=stream.now, title="From another producer")]))
    stream.wait(DAYS_KEPT)
    assert stream.feeds() == [GONE, STAYS]
    stream.wait(2)
    assert stream.feeds() == [STAYS]


def test_a_jump_of_the_clock_frees_nothing_for_a_day(embedded):
    stream = Stream(embedded)
    stream.wait(365, step=365 * DAY)
    stream.wait(1, step=HOUR)
    assert stream.feeds() == [GONE, STAYS]
    stream.wait(1, step=HOUR)
    assert stream.feeds() == [STAYS]


def test_a_repair_of_the_clock_brings_the_time_of_a_removal_back(embedded):
    stream = Stream(embedded)
    stream.take(Batch(controls=[Unlisted(STAYS)], tick=START + 900 * DAY))
    stream.feeds()
    clock_repair.repair(embedded, Options(), START + HOUR)
    times = {feed: msgspec.msgpack.decode(time) for feed, time in embedded.scan(REMOVED).items()}
    assert times == {GONE: START, STAYS: START + HOUR}


def test_a_feed_that_release_1_removed_has_its_time_from_the_upgrade(embedded):
    stream = Stream(embedded)
    stream.wait(3)
    stream.feeds()
    manifest = msgspec.structs.replace(state.read_manifest(embedded), step=1)
    records = state.read_feeds(embedded, embedded.keys(state.FEEDS))
    uncompressed = {feed: msgspec.msgpack.encode(record) for feed, record in records.items()}
    embedded.write({state.FEEDS: uncompressed, REMOVED: {GONE: None}, **manifest.changes()})
    migrations.upgrade(embedded)
    assert embedded.scan(REMOVED) == {GONE: msgspec.msgpack.encode(stream.now)}
