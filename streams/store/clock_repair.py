"""Bringing a state back from the future, where a wrong clock took it. Stream time otherwise never goes back."""

import msgspec
from msgspec.structs import replace

from streams.analysis.aggregator import Aggregator
from streams.analysis.alert import Alert
from streams.analysis.merging import no_later_than
from streams.analysis.options import Options
from streams.analysis.per_feed.rewind import is_ahead, moved_back, rewind
from streams.analysis.shard import Position
from streams.store import migrations, removed_feeds, state
from streams.store.base import Changes, Store
from streams.store.subscriptions import tables as subscriptions
from streams.store.summaries import Summaries
from streams.times import DAY, iso

encode = msgspec.msgpack.encode


def stream_time(store: Store) -> int:
    """That of the partition furthest on."""
    return max((position.watermark for position in _positions(store)), default=0)


def jumped_past(store: Store, now: float) -> bool:
    """Whether the stream has just jumped well over this moment: the clock was wrong then, and is right again.

    After a day of running since the jump, it is as likely that the clock is wrong now.
    """
    return any(
        each.jump and each.jump[0] <= now < each.jump[1] - DAY and each.watermark < each.jump[1] + DAY
        for each in _positions(store)
    )


def repair(store: Store, options: Options, now: int) -> str:
    """Move all that is later than now back, in one write, and say what was done. Nothing else may be writing."""
    manifest = migrations.prepare(store, 1)
    migrations.fence(store, manifest)
    was, positions = stream_time(store), _positions(store)
    records = {feed: state.decode_feed(stored) for feed, stored in store.scan(state.FEEDS).items()}
    rewound = {feed: rewind(record, now, was - now) for feed, record in records.items()}
    for position in positions:
        position.watermark, position.archive_end = min(position.watermark, now), min(position.archive_end, now)
        position.bursting = [feed for feed in position.bursting if rewound[feed].rate_alerts.bursting]
        position.jump, position.checkpoint_at = None, now  # which also makes readers read every feed again
    # The episodes of a detector that starts afresh would otherwise never end.
    afresh = {feed for feed, record in records.items() if is_ahead(record.rate_alerts, now)}
    rules = {name: replace(each, since=each.since and min(each.since, now)) for name, each in manifest.rules.items()}
    store.write(
        {
            **replace(manifest, rules=rules).changes(),
            state.POSITIONS: {str(index): encode(position) for index, position in enumerate(positions)},
            state.FEEDS: {feed: state.encode_feed(record) for feed, record in rewound.items()},
            **_aggregator(store, options, now),
            **_alerts(store, afresh, now),
            **removed_feeds.no_later_than(store, now),
            **_subscriptions(store, now, was - now),
        }
    )
    return f"The state's time went back from {iso(was)} to {iso(now)}, with every item still counted."


def _positions(store: Store) -> list[Position]:
    manifest = state.read_manifest(store)
    return state.read_positions(store, manifest.partitions if manifest else 0)


def _aggregator(store: Store, options: Options, now: int) -> Changes:
    tables = store.snapshot([state.SUMMARIES, state.PENDING, state.ITEM_BATCHES])
    summaries = Summaries(tables[state.SUMMARIES])
    aggregator = Aggregator(options, state.decode_progress(tables[state.SUMMARIES]), summaries.saved)
    aggregator.resume(state.join_item_batches(tables[state.PENDING]))
    aggregator.rewind(now)
    waiting = no_later_than(state.join_item_batches(tables[state.ITEM_BATCHES]), now)
    return {
        state.SUMMARIES: {**summaries.changes(aggregator.save()), state.PROGRESS: encode(aggregator.progress)},
        state.PENDING: dict.fromkeys(tables[state.PENDING]) | state.pending_entry(0, aggregator.pending),
        state.ITEM_BATCHES: dict.fromkeys(tables[state.ITEM_BATCHES]) | state.item_batch_entry(waiting),
    }


def _alerts(store: Store, afresh: set[str], now: int) -> Changes:
    """Those raised in the future go: most are the jump's own doing, and a feed that still fails raises another."""
    history: dict[str, bytes | None] = {}
    ending: list[Alert] = []
    for key, stored in store.scan(state.ALERTS).items():
        alert = state.decode_alert(stored)
        if alert.at > now:
            history[key] = None
        elif alert.ended and alert.ended > now:
            history[key] = encode(replace(alert, ended=now))
        elif alert.ended is None and alert.kind in ("burst", "silence") and alert.feed in afresh:
            ending.append(replace(alert, ended=now))
    changes = state.alert_changes(ending)
    changes[state.ALERTS] |= history
    return changes


def _subscriptions(store: Store, now: int, excess: int) -> Changes:
    head, inbox = subscriptions.read_head(store), store.scan(subscriptions.INBOX)
    if not head.count and not inbox:
        return {}
    head.progress.latest = min(head.progress.latest, now)
    events = [replace(event, time=min(event.time, now)) for event in subscriptions.events_in(inbox)]
    tallies = {key: subscriptions.decode_tally(stored) for key, stored in store.scan(subscriptions.TALLIES).items()}
    matched = {key: subscriptions.decode_headline(stored) for key, stored in store.scan(subscriptions.MATCHED).items()}
    return {
        subscriptions.WATCHLIST: {subscriptions.HEAD: encode(head)},
        subscriptions.INBOX: dict.fromkeys(inbox) | subscriptions.inbox_entries(events),
        subscriptions.TALLIES: {
            key: encode(replace(tally, days=moved_back(tally.days, now // DAY, excess // DAY)))
            for key, tally in tallies.items()
        },
        subscriptions.MATCHED: {
            key: encode(replace(each, time=now)) for key, each in matched.items() if each.time > now
        },
        subscriptions.RATE_ALERTS: {
            key: None
            for key, stored in store.scan(subscriptions.RATE_ALERTS).items()
            if is_ahead(subscriptions.decode_rate_alerts(stored), now)
        },
    }
