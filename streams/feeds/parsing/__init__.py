"""Bytes to a document: RSS, Atom and JSON Feed as publishers really serve them."""

import codecs
import contextlib

from streams.feeds.parsing.encoding import decode, may_be_utf8
from streams.feeds.parsing.json_feed import read_json_feed
from streams.feeds.parsing.limits import MAX_BYTES, NotAFeed, PastLimit
from streams.feeds.parsing.xml_feed import read_xml_feed
from streams.records import Document

__all__ = ["MAX_BYTES", "NotAFeed", "PastLimit", "parse"]


def parse(body: bytes, *, url: str = "", content_type: str = "", max_bytes: int = MAX_BYTES) -> Document:
    """Read a feed fetched from `url`, or raise `NotAFeed`. The content decides the format, whatever its label."""
    if len(body) > max_bytes:
        raise PastLimit(f"larger than {max_bytes:,} bytes")
    if may_be_utf8(body):
        # The parsers check the encoding as they go, which spares nearly every document a pass of its own.
        with contextlib.suppress(UnicodeDecodeError):
            return _read(body.removeprefix(codecs.BOM_UTF8), url)
    return _read(decode(body, content_type).encode(), url)


def _read(utf8: bytes, url: str) -> Document:
    document = read_json_feed(utf8, url)
    return read_xml_feed(utf8, url) if document is None else document
