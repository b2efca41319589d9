"""Which alerts are sent: not history, routine or what is muted, and one notice for the many alerts of one cause."""

from collections import defaultdict
from collections.abc import Iterable
from typing import get_args

import msgspec
from msgspec.structs import replace

from streams.analysis.alert import Alert
from streams.analysis.per_feed.health import Trouble
from streams.delivery.mutes import Mutes, read_mutes
from streams.delivery.outages import FetchStatus, Outage, cause_in, find_outage, is_over, scopes_of
from streams.delivery.settings import Delivery
from streams.delivery.shared_causes import SharedCauses
from streams.store.base import Changes, Store
from streams.store.state import ALERTS, FEEDS, NOTICES, alert_changes, decode_alert, feed_decoder

SAMPLE = 1000  # feeds of one scope

_decode = feed_decoder(FetchStatus)

OUTAGES = "outages"  # cause and scope: Outage, while it lasts
WITHHELD = "withheld"  # an open alert's id: Withheld
REVIEW_SECONDS = 30


class HostStatus:
    """The fetch statuses of the feeds of a host, a domain or the network. They are cached until `forget`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._feeds_in: dict[str, list[str]] = defaultdict(list)
        self._indexed: set[str] = set()
        self._read: dict[str, list[FetchStatus]] = {}

    def forget(self) -> None:
        self._read = {}

    def of_feeds(self, feeds: Iterable[str]) -> dict[str, FetchStatus]:
        return {feed: _decode(stored) for feed, stored in self._store.get(FEEDS, feeds).items()}

    def of_scope(self, scope: str) -> list[FetchStatus]:
        if not self._read:
            self._index_new_feeds()
        if scope not in self._read:
            feeds = self._feeds_in[scope]
            self._read[scope] = list(self.of_feeds(feeds[:: len(feeds) // SAMPLE + 1]).values())
        return self._read[scope]

    def _index_new_feeds(self) -> None:
        for feed in self._store.keys(FEEDS):
            if feed not in self._indexed:
                self._indexed.add(feed)
                for scope in scopes_of(feed):
                    self._feeds_in[scope].append(feed)


class Withheld(msgspec.Struct):
    """An alert that was not sent, so its end is not sent either."""

    feed: str = ""
    outage: str = ""  # the key of the open outage that covers it
    outlived: int | None = None  # when that outage ended; a failure after this is the feed's own
    moved: bool = False  # a burst that was a move between feeds, which its shard does not know


def read_outage_feeds(store: Store) -> set[str]:
    """The failing feeds that the notice of an outage covers."""
    withheld = (msgspec.msgpack.decode(value, type=Withheld) for value in store.scan(WITHHELD).values())
    return {each.feed for each in withheld if each.feed}


class Inhibition:
    def __init__(self, store: Store, settings: Delivery) -> None:
        self._store, self._settings = store, settings
        self._routed_groups = {group for route in settings.routes for group in route.groups}
        self._shared = SharedCauses(store)
        self._hosts = HostStatus(store)
        decode = msgspec.msgpack.decode
        self._outages = {key: decode(value, type=Outage) for key, value in store.scan(OUTAGES).items()}
        self._withheld = {key: decode(value, type=Withheld) for key, value in store.scan(WITHHELD).items()}
        self._next_review = 0
        self._mutes = Mutes([])
        self._to_send: list[Alert] = []
        self._changes: Changes = {}

    def take(self, alerts: list[Alert], now: int) -> tuple[list[Alert], Changes]:
        """The alerts to send, and the changes to commit with them. Call it with none too: outages end unannounced."""
        if not alerts and now < self._next_review:
            return [], {}
        self._to_send, self._changes = [], defaultdict(dict)
        self._mutes = read_mutes(self._store, now)
        self._hosts.forget()
        for alert in alerts:
            if self._settings.replayed or not alert.replayed:
                self._decide(alert)
        if now >= self._next_review:
            self._next_review = now + REVIEW_SECONDS
            self._end_outages()
            self._release_still_failing()
        return list(map(self._shared.with_others, self._to_send)), dict(self._changes) | self._shared.changes()

    def _decide(self, alert: Alert) -> None:
        if alert.ended is None:
            if self._mutes.cover(alert):
                self._withhold(alert.id, Withheld())
            elif alert.kind in get_args(Trouble) and alert.feed and (outage := self._outage_of(alert.feed, alert.at)):
                self._withhold(alert.id, Withheld(alert.feed, outage))
            elif alert.kind == "burst":
                self._decide_burst(alert)
            else:
                self._to_send.append(alert)
        elif withheld := self._withheld.get(alert.id):
            self._forget(alert.id)
            if withheld.outage:
                self._next_review = 0
            if withheld.moved:
                self._record(replace(alert, routine="moved"))
        elif alert.kind == "test" or not self._mutes.cover(alert):
            if alert.kind == "level" and alert.feed:
                self._decide_level(alert)
            else:
                self._to_send.append(self._shared.explained(alert) if alert.kind == "burst" else alert)

    def _decide_burst(self, alert: Alert) -> None:
        alert = self._shared.explained(alert)
        if (alert.routine and not self._settings.routine) or self._shared.join(alert, self._routed_groups):
            self._withhold(alert.id, Withheld(moved=alert.routine == "moved"))
            if alert.routine == "moved":
                self._record(alert)
        else:
            self._to_send.append(alert)

    def _decide_level(self, alert: Alert) -> None:
        if (notice := self._shared.level_notice(alert)) is alert:
            self._to_send.append(alert)
        elif notice:
            self._announce(notice)

    def _record(self, alert: Alert) -> None:
        """Overwrite the recorded alert, but never an ended episode with its earlier, open state."""
        ((key, stored),) = alert_changes([alert])[ALERTS].items()
        if alert.ended or all(decode_alert(each).ended is None for each in self._store.get(ALERTS, [key]).values()):
            self._changes[ALERTS][key] = stored

    def _outage_of(self, feed: str, at: int) -> str | None:
        """The key of the outage that a feed's failure is part of, which is announced if it is new."""
        if (status := self._hosts.of_feeds([feed]).get(feed)) is None:
            return None
        keys = {scope: f"{cause} {scope}" for scope in scopes_of(feed) if (cause := cause_in(scope, status))}
        for key in keys.values():
            if key in self._outages:
                return key
        for scope, key in keys.items():
            if outage := find_outage(scope, status, self._hosts.of_scope(scope), max(at, status.last_poll or 0)):
                self._outages[key] = outage
                self._changes[OUTAGES][key] = msgspec.msgpack.encode(outage)
                self._announce(outage.alert)
                return key
        return None

    def _end_outages(self) -> None:
        for key, outage in list(self._outages.items()):
            statuses = self._hosts.of_scope(outage.scope)
            if is_over(outage, statuses):
                ended = max([outage.alert.at + 1, *(each.last_success or 0 for each in statuses)])
                del self._outages[key]
                self._changes[OUTAGES][key] = None
                self._announce(replace(outage.alert, ended=ended))
                for alert_id, withheld in self._withheld.items():
                    if withheld.outage == key:
                        self._withhold(alert_id, Withheld(withheld.feed, outlived=ended))

    def _release_still_failing(self) -> None:
        """A feed that fails again after its host has recovered has a problem of its own."""
        waiting = {alert_id: each for alert_id, each in self._withheld.items() if each.outlived}
        statuses = self._hosts.of_feeds({each.feed for each in waiting.values()})
        for alert_id, withheld in waiting.items():
            status = statuses.get(withheld.feed, FetchStatus(withheld.feed))
            alert = status.health.alert
            if alert and alert.id == alert_id and (status.last_poll or 0) > (withheld.outlived or 0):
                self._forget(alert_id)
                self._decide(replace(alert, groups=status.listing.groups if status.listing else ()))

    def _announce(self, notice: Alert) -> None:
        for table in (ALERTS, NOTICES):
            self._changes[table].update(alert_changes([notice])[table])
        self._decide(notice)

    def _withhold(self, alert_id: str, withheld: Withheld) -> None:
        self._withheld[alert_id] = withheld
        self._changes[WITHHELD][alert_id] = msgspec.msgpack.encode(withheld)

    def _forget(self, alert_id: str) -> None:
        del self._withheld[alert_id]
        self._changes[WITHHELD][alert_id] = None
