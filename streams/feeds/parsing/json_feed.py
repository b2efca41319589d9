"""JSON Feed 1 and 1.1. A value of the wrong type counts as missing."""

import json
import re
from typing import Any

from streams.feeds.dates import parse_date
from streams.feeds.parsing import fields
from streams.feeds.parsing.fields import MAX_DEPTH, MAX_NODES, NotAFeed, PastLimit, check_items
from streams.records import Document, Enclosure, Item, Media
from streams.text.markup import plain_title

Object = dict[str, Any]

_START = re.compile(rb'\s*+(?:\{\s*+["}]|\[\s*+[{\]])')
_START_AFTER_JUNK = re.compile(rb'\{\s*"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org')
_FEED_TAG = re.compile(rb"<(?:rss|feed|rdf)", re.IGNORECASE)
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{},]', re.DOTALL)
_UNSAFE = re.compile("[\0\ud800-\udfff]")
# Numbers stay as written: ids are often numbers.
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)


def read_json_feed(utf8: bytes, url: str) -> Document | None:
    """None when the text is not JSON at all."""
    if _START.match(utf8):
        text = utf8.lstrip().decode()
    elif (start := _START_AFTER_JUNK.search(utf8, 0, 2048)) and not _FEED_TAG.search(utf8, 0, start.start()):
        text = utf8[start.start() :].decode()
    else:
        return None
    if '"items"' not in text and "jsonfeed.org" not in text:
        raise NotAFeed("JSON, but not a JSON Feed")
    feed, cut_off = _load(text)
    entries = feed.get("items") if isinstance(feed, dict) else None
    declared = isinstance(feed, dict) and "jsonfeed.org" in _text(feed, "version")
    if declared and entries is None and not cut_off:
        entries = []
    if not isinstance(entries, list) or not (declared or _resembles_a_feed(feed, entries)):
        raise NotAFeed("JSON, but not a JSON Feed")
    check_items(len(entries))
    link = fields.absolute(_text(feed, "home_page_url"), fields.fetch_base(url))
    base = fields.fetch_base(url or fields.absolute(_text(feed, "feed_url"), "")) or link
    language, author = fields.language(_text(feed, "language")), _author(feed)
    return Document(
        items=[_item(entry, base, language, author) for entry in entries if isinstance(entry, dict)],
        title=fields.label(_text(feed, "title")),
        link=link,
        language=language,
        cut_off=cut_off,
        next_page=fields.absolute(_text(feed, "next_url"), base),
        hub=fields.absolute(_hub(feed), base),
        self_link=fields.absolute(_text(feed, "feed_url"), base),
    )


def _hub(feed: Object) -> str:
    """The first that speaks WebSub; "hubs" may list rssCloud too."""
    hubs = feed.get("hubs")
    entries = [hub for hub in hubs if isinstance(hub, dict)] if isinstance(hubs, list) else []
    return next((_text(hub, "url") for hub in entries if _text(hub, "type").lower() in ("websub", "pubsubhubbub")), "")


def _resembles_a_feed(feed: Object, entries: list[Any]) -> bool:
    """Many interfaces answer with "items", so without a version it takes JSON Feed's own keys."""
    keys = {"content_html", "content_text", "date_published"}
    return "feed_url" in feed or any(isinstance(entry, dict) and keys & entry.keys() for entry in entries)


def _load(text: str) -> tuple[Any, bool]:
    """The value, and whether it had to be closed after its last complete item."""
    if text.count("{") + text.count("[") > MAX_DEPTH or text.count(",") > MAX_NODES:
        _end_of_last_item(text)  # for its limits
    try:
        return _DECODER.raw_decode(text)[0], False
    except json.JSONDecodeError as error:
        reason = f"broken JSON at line {error.lineno}, column {error.colno}"
        try:
            return _DECODER.raw_decode(text[: _end_of_last_item(text[: error.pos])] + "]}")[0], True
        except json.JSONDecodeError:
            raise NotAFeed(reason) from None


def _end_of_last_item(text: str) -> int:
    depth = end = 0
    for tokens, token in enumerate(_TOKEN.finditer(text)):
        mark = text[token.start()]
        if mark in "[{":
            depth += 1
        elif mark in "]}":
            depth -= 1
            end = token.end() if depth == 2 and mark == "}" else end
            if depth <= 0:
                break
        if depth > MAX_DEPTH:
            raise PastLimit(f"nested more than {MAX_DEPTH} deep")
        if tokens > 3 * MAX_NODES:  # a key, a value and a comma
            raise PastLimit(f"more than {MAX_NODES:,} values")
    return end


def _item(entry: Object, base: str, language: str, author: str) -> Item:
    guid = _text(entry, "id")
    link = _text(entry, "url") or _text(entry, "external_url") or (guid if guid.startswith(fields.WEB) else "")
    html = fields.with_absolute_links(_text(entry, "content_html"), base)
    content = html or fields.as_html(_text(entry, "content_text"))
    description = fields.as_html(_text(entry, "summary")) or content
    tags = entry.get("tags")
    return Item(
        guid=guid,
        title=plain_title(fields.undo_double_encoding(_text(entry, "title"))),
        description=fields.undo_double_encoding(description),
        content="" if content == description else fields.undo_double_encoding(content),
        link=fields.absolute(link, base),
        published=parse_date(_text(entry, "date_published")) or parse_date(_text(entry, "date_modified")),
        author=_author(entry) or author,
        categories=fields.categories([_clean(tag) for tag in (tags if isinstance(tags, list) else [tags])]),
        language=fields.language(_text(entry, "language")) or language,
        extended=any(key.startswith("_") for key in entry),
        enclosures=_attachments(entry["attachments"], base) if "attachments" in entry else (),
        media=_images(entry, base) if "image" in entry or "banner_image" in entry else (),
    )


def _attachments(listed: object, base: str) -> tuple[Enclosure, ...]:
    return fields.distinct_files(
        Enclosure(
            fields.absolute(_text(each, "url"), base),
            fields.media_type(_text(each, "mime_type")),
            fields.amount(_text(each, "size_in_bytes")),
        )
        for each in (listed if isinstance(listed, list) else [listed])
        if isinstance(each, dict)
    )


def _images(entry: Object, base: str) -> tuple[Media, ...]:
    urls = (fields.absolute(_text(entry, key), base) for key in ("image", "banner_image"))
    return fields.distinct_files(Media(url, medium="image") for url in urls)


def _author(owner: Object) -> str:
    for key in ("authors", "author"):
        people = owner.get(key)
        for one in people if isinstance(people, list) else [people]:
            if name := fields.person(_text(one, "name") if isinstance(one, dict) else _clean(one)):
                return name
    return ""


def _text(owner: Object, key: str) -> str:
    return _clean(owner.get(key))


def _clean(value: object) -> str:
    return _UNSAFE.sub("", value).strip() if isinstance(value, str) else ""
