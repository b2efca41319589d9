"""Feeds of 500 items each: a few hundred that are polled to that age, and copies of their stored state."""

import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from backports import zstd
from msgspec.structs import replace

from streams.archives.archive import Archive
from streams.feeds.polling import fetch_state
from streams.feeds.polling.fetch_state import FetchState
from streams.records import Batch, Document, Item, Listing, Poll, Row
from streams.store import seen, state
from streams.store.base import Store

ITEMS = 500
LISTED = 15  # items in a document
NEW = 5  # of them at each poll
POLLS_PER_BATCH = 1000
TABLES = state.FEEDS, seen.SEEN, seen.SEEN_PAGES, seen.SEEN_OF_FORMAT_1, fetch_state.TABLE


def url(number: int) -> str:
    """All have one length, so that one can replace another inside a stored value."""
    return f"https://site{number // 2:07}.example/feed/{number:07}.xml"


class MatureWeb:
    """Each original is a run of one archived feed's items, moved in time so that it ends an hour ago."""

    def __init__(self, archive: Path, originals: int) -> None:
        now, by_feed = int(time.time()), defaultdict(list)
        for batch in Archive([str(archive)], now=now).batches():
            for row in batch.rows:
                by_feed[row.feed].append(row)
        # Every feed's first run comes before any feed's second.
        starts = sorted(
            (start, feed) for feed, rows in by_feed.items() for start in range(0, len(rows) - ITEMS, ITEMS + 1)
        )
        if not starts:
            raise SystemExit(f"no feed of {archive} has over {ITEMS} items")
        self._runs = [
            _items(by_feed[feed][start : start + ITEMS + 1], now - 3600) for start, feed in starts[:originals]
        ]
        self.originals, self.sources = len(self._runs), len({feed for _, feed in starts[:originals]})

    def history(self) -> Iterator[Batch]:
        """The polls that bring the originals to maturity, in order of time."""
        ends = range(NEW, ITEMS + 1, NEW)
        polls = [
            _changed(number, run[max(0, end - LISTED) : end], run[end - 1].published + 60)
            for number, run in enumerate(self._runs)
            for end in ends
        ]
        polls.sort(key=lambda poll: poll.time)
        for start in range(0, len(polls), POLLS_PER_BATCH // 4):
            some = polls[start : start + POLLS_PER_BATCH // 4]
            yield Batch(polls=some, tick=some[-1].time)

    def store_fetch_states(self, store: Store) -> None:
        """As a poller would have left them, with usual validators."""
        now, states = time.time(), {}
        for number, run in enumerate(self._runs):
            digest = fetch_state.digest(url(number))
            each = FetchState(etag=f'W/"{digest:x}{digest:x}"', modified="Mon, 01 Jan 2024 00:00:00 GMT", weight=0.1)
            each.listed = each.validates = each.body = digest
            each.polled = each.downloaded = each.due = now - 60
            fetch_state.update_rate(each, Document(items=run[-LISTED:]), now)
            states[url(number)] = fetch_state.encode(each)
        store.write({fetch_state.TABLE: states})

    def copy(self, store: Store, feeds: int) -> None:
        """Store the originals' values again under further ids, until there are so many feeds."""
        entries = defaultdict(list)
        for table in TABLES:
            for key, value in store.scan(table).items():
                before, scheme, rest = key.partition("https://")
                entries[scheme + rest].append((table, before, value))
        for start in range(self.originals, feeds, 200):
            changes = defaultdict(dict)
            for number in range(start, min(start + 200, feeds)):
                original, feed = url(number % self.originals), url(number)
                for table, before, value in entries[original]:
                    changes[table][before + feed] = _renamed(value, original.encode(), feed.encode())
            store.write(changes)

    def poll(self, number: int, now: int, changed: bool) -> Poll:
        """The next poll of an original or a copy. Only a feed's first changed one has a new item."""
        if not changed:
            return Poll(feed=url(number), time=now, outcome="unchanged", listing=Listing(url=url(number)))
        *known, new = self._runs[number % self.originals][-LISTED:]
        return _changed(number, [*known, replace(new, published=now - 1)], now)


def _renamed(stored: bytes, old: bytes, new: bytes) -> bytes:
    """Compressed again only if it was, which release 1's values are not."""
    if stored.startswith(state.ZSTD_MAGIC):
        return zstd.compress(zstd.decompress(stored).replace(old, new))
    return stored.replace(old, new)


def _items(rows: list[Row], end: int) -> list[Item]:
    shift = end - rows[ITEMS - 1].time
    return [
        Item(
            guid=row.guid or row.link,
            link=row.link,
            title=row.title,
            description=row.description,
            language=row.language,
            published=row.time + shift,
        )
        for row in rows
    ]


def _changed(number: int, items: list[Item], time: int) -> Poll:
    feed = url(number)
    document = Document(items=items[::-1], title="A feed with a usual title", link=feed.partition("feed/")[0])
    return Poll(feed=feed, time=time, outcome="changed", document=document, listing=Listing(url=feed))
