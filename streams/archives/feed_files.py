"""Rows from a saved RSS, Atom or JSON Feed document."""

import re
from collections.abc import Iterable
from html import unescape

from msgspec.structs import asdict

from streams.archives.lines import peek
from streams.archives.rows import RowMaker, feed_of
from streams.archives.times import stream_time
from streams.feeds.parsing import MAX_BYTES, NotAFeed, parse
from streams.feeds.parsing.encoding import decode
from streams.records import Row

_FIRST_ITEM = re.compile(r"<(?:\w+:)?(?:item|entry)[\s>]")
_SELF_LINK = re.compile(
    r"""<(?:\w+:)?link(?=[^<>]{0,999}\srel=["']self["'])[^<>]{0,999}\shref=["'](https?://[^"'<>]+)"""
    r'|"feed_url"\s*:\s*"(https?:[^"]+)'
)


def from_feed(chunks: Iterable[bytes], maker: RowMaker, name: str) -> list[Row]:
    """Copies of one feed saved at different times are one feed. Raises ValueError with the reason."""
    body, _ = peek(chunks, MAX_BYTES + 1)
    address = _own_address(body)
    try:
        document = parse(body, url=address)
    except NotAFeed as error:
        raise ValueError(f"it is not a readable feed: {error}") from error
    feed = feed_of(maker.feed or address or document.link or document.title or name)
    return [
        Row(feed=feed, time=stream_time(item.published, None, maker.now), **asdict(item)) for item in document.items
    ]


def _own_address(body: bytes) -> str:
    found = _SELF_LINK.search(_FIRST_ITEM.split(decode(body[:20_000]), maxsplit=1)[0])
    if not found:
        return ""
    return unescape(found[1]) if found[1] else found[2].replace("\\/", "/")
