"""RSS and Atom: finding the feed in a text, and what it says of itself."""

import re
from xml.etree.ElementTree import Element

from streams.feeds.parsing import fields
from streams.feeds.parsing.limits import MAX_LABEL, NotAFeed, check_items
from streams.feeds.parsing.names import Names
from streams.feeds.parsing.tree import read_tree
from streams.feeds.parsing.xml_item import BASE, LANG, Children, ItemReader
from streams.records import Document

_ROOT = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(?:[\w.-]{1,40}:)?(rss|feed|rdf|channel|entry)(?=[\s/>]))", re.IGNORECASE | re.DOTALL
)
_FIRST_TAG = re.compile(r"<([a-zA-Z][\w:.-]{0,40})[\s/>]")
_PAGE = re.compile(r"<(?:!doctype html|html|head|body)[\s>]", re.IGNORECASE)
_ITEMS = ("item", "atom:item", "entry", "atom:entry")
_PERIODS = {"hourly": 3600, "daily": 86_400, "weekly": 604_800, "monthly": 2_592_000, "yearly": 31_536_000}


def read_xml_feed(text: str, url: str) -> Document:
    start = next((match for match in _ROOT.finditer(text) if match[1]), None)
    if not start or (start[1].lower() == "entry" and _FIRST_TAG.search(text, 0, start.start())):
        raise NotAFeed(_what_instead(text))
    root, cut_off = read_tree(text[start.start() :])
    names = Names(root.tag)
    channel = next((child for child in root if names[child.tag] in ("channel", "other:channel")), root)
    entries = [root] if names[root.tag] == "atom:entry" and len(root) else _entries(root, names)
    check_items(len(entries))
    head = Children(channel, names)
    if not entries:
        if _PAGE.search(text, 0, start.start()):
            raise NotAFeed(_what_instead(text))
        if cut_off:
            raise NotAFeed("cut off before the end of its first item")
        if not _describes_a_feed(root, channel, head):
            raise NotAFeed(f"an XML document with <{start[1]}> but no channel and no items")

    base = fields.fetch_base(url)
    for element in dict.fromkeys((root, channel)):
        base = fields.absolute(element.get(BASE, ""), base) or base
    link = fields.absolute(head.link(), base or head.self_link())
    if not base.startswith(fields.WEB):
        base = fields.absolute(base, link or head.self_link()) or link or head.self_link()
    language = fields.language(head.text("language", "dc:language") or channel.get(LANG) or root.get(LANG) or "")
    reader = ItemReader(names, base, language, head.author() if names.atom else "")
    return Document(
        items=[reader.read(entry) for entry in entries],
        title=head.title()[:MAX_LABEL],
        link=link,
        language=language,
        categories=head.categories(),
        ttl=_ttl(head),
        cut_off=cut_off,
    )


def _entries(root: Element, names: Names) -> list[Element]:
    """Items sit in the channel, beside it (RSS 1.0), or in a wrapper such as <items>."""
    level = [root]
    found: list[Element] = []
    for depth in range(3):
        if found and depth > 1:
            break
        children = [child for parent in level for child in parent]
        found += [child for child in children if names[child.tag] in _ITEMS]
        level = [child for child in children if names[child.tag] in ("channel", "other:channel", "items", "entries")]
    return found


def _describes_a_feed(root: Element, channel: Element, head: Children) -> bool:
    if channel is not root:
        return True
    if head.names.atom and "atom" in root.tag.lower():
        return True
    return any(name in head.first for name in ("title", "atom:title", "atom:id", "atom:updated"))


def _ttl(head: Children) -> int | None:
    if minutes := _count(head.text("ttl")):
        return minutes * 60
    if period := _PERIODS.get(head.text("sy:updateperiod").lower()):
        return period // (_count(head.text("sy:updatefrequency")) or 1) or None
    return None


def _count(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 8 else 0


def _what_instead(text: str) -> str:
    if not text.strip():
        return "empty"
    if _PAGE.search(text, 0, 4096):
        return "a web page, not a feed"
    if tag := _FIRST_TAG.search(text, 0, 4096):
        return f"a document that starts with <{tag[1]}>, not a feed"
    return "neither XML nor JSON"
