"""What other programs read from NAME.items and NAME.alerts. A field may be added; none may change."""

from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec

from streams.analysis.alert import Alert
from streams.analysis.digest import Arrival, item_key
from streams.analysis.pane import Mark
from streams.times import iso

VERSION = 1


class ItemMessage(msgspec.Struct, gc=False):
    """It is also a valid archive row."""

    version: int
    id: str
    feed: str
    guid: str | None
    title: str
    description: str
    link: str | None
    published: datetime | None
    seen: datetime | None
    author: str | None
    categories: tuple[str, ...]
    language: str | None
    groups: tuple[str, ...]
    history: bool
    truncated: bool = False


_encode = msgspec.json.Encoder().encode


def item_messages(arrival: Arrival, most_bytes: int) -> Iterator[tuple[bytes, bytes]]:
    """A key and a value for each item."""
    feed, groups = arrival.source.feed, arrival.source.groups
    key = feed[:2000].encode()
    history = bool(arrival.marks & (Mark.HISTORY | Mark.REPLAYED))
    for item, seen in zip(arrival.items, arrival.times, strict=True):
        message = ItemMessage(
            VERSION,
            f"{item_key(feed, item):016x}",
            feed,
            item.guid or None,
            item.title,
            item.description,
            item.link or None,
            _moment(item.published),
            _moment(seen),
            item.author or None,
            item.categories,
            item.language or None,
            groups,
            history,
        )
        value = _encode(message)
        yield key, value if len(value) <= most_bytes else _encode(_truncated(message))


def alert_message(alert: Alert) -> tuple[bytes, bytes]:
    message = {"version": VERSION, **msgspec.structs.asdict(alert)}
    message["at"] = iso(alert.at)
    message["ended"] = None if alert.ended is None else iso(alert.ended)
    message["headlines"] = [{**msgspec.structs.asdict(line), "time": iso(line.time)} for line in alert.headlines]
    return alert.id.encode(), _encode(message)


def _moment(time: int | None) -> datetime | None:
    try:
        return None if time is None else datetime.fromtimestamp(time, UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _truncated(message: ItemMessage) -> ItemMessage:
    fields = msgspec.structs.asdict(message)
    texts = {name: value[:4000] for name, value in fields.items() if isinstance(value, str)}
    return msgspec.structs.replace(message, **texts, categories=(), groups=(), truncated=True)
