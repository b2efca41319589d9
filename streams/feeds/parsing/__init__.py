"""Bytes to a document: RSS, Atom and JSON Feed as publishers really serve them."""

from streams.feeds.parsing.encoding import decode
from streams.feeds.parsing.json_feed import read_json_feed
from streams.feeds.parsing.limits import MAX_BYTES, NotAFeed, PastLimit
from streams.feeds.parsing.xml_feed import read_xml_feed
from streams.records import Document

__all__ = ["MAX_BYTES", "NotAFeed", "PastLimit", "parse"]


def parse(body: bytes, *, url: str = "", content_type: str = "", max_bytes: int = MAX_BYTES) -> Document:
    """Read a feed fetched from `url`, or raise `NotAFeed`. The content decides the format, whatever its label."""
    if len(body) > max_bytes:
        raise PastLimit(f"larger than {max_bytes:,} bytes")
    text = decode(body, content_type)
    document = read_json_feed(text, url)
    return read_xml_feed(text, url) if document is None else document
