"""Bytes to a document: RSS, Atom and JSON Feed as publishers really serve them."""

import re

from streams.feeds import budget
from streams.feeds.parsing.fields import MAX_BYTES, NotAFeed, PastLimit
from streams.feeds.parsing.json_feed import read_json_feed
from streams.feeds.parsing.xml_feed import read_xml_feed
from streams.records import Document
from streams.text.decoding import decode_document

__all__ = ["MAX_BYTES", "NotAFeed", "PastLimit", "parse"]

# RSS-Bridge reports a failure as an item with status 200, numbered by the day so that it looks new each day.
_BRIDGE_ERROR = re.compile(r"Bridge (?:returned error -?\d+|encountered an unexpected situation)! \(\d+\)")


def parse(body: bytes, *, url: str = "", content_type: str = "", max_bytes: int = MAX_BYTES) -> Document:
    """Read a feed fetched from `url`, or raise `NotAFeed`. The content decides the format, whatever its label."""
    if len(body) > max_bytes:
        raise PastLimit(f"larger than {max_bytes:,} bytes")
    utf8 = decode_document(body, content_type).lstrip("\0\ufeff").encode().replace(b"\0", b"")
    try:
        with budget.limited():
            document = read_json_feed(utf8, url) or read_xml_feed(utf8, url)
    except budget.Exhausted as error:
        raise PastLimit(f"too costly to read, because of {error}") from None
    items = [item for item in document.items if not _BRIDGE_ERROR.fullmatch(item.title)]
    if document.items and not items:
        raise NotAFeed("a bridge's error notice, not a feed")
    document.items = items
    return document
