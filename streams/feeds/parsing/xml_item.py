"""An RSS item or Atom entry. One reader serves both, because publishers mix their elements."""

import binascii
from xml.etree.ElementTree import Element

from streams.feeds.dates import parse_date
from streams.feeds.parsing import fields
from streams.feeds.parsing.encoding import decode
from streams.feeds.parsing.names import ATOM_ENTRY, RSS_ITEM, Names
from streams.feeds.parsing.tree import inner_markup
from streams.records import Item
from streams.text.markup import collapse, decode_entities, plain_text, plain_title

BASE = "{http://www.w3.org/XML/1998/namespace}base"
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"

# Each field's sources, the best first.
_TITLES = ("title", "atom:title", "dc:title", "media:title", "itunes:title")
_DESCRIPTIONS = (
    *("description", "atom:summary", "dc:description", "content:encoded", "atom:content", "xhtml:body", "body"),
    *("fullitem", "itunes:summary", "media:description", "itunes:subtitle"),
)
_DATES = (
    *("pubdate", "atom:published", "atom:issued", "dc:issued", "dc:date", "atom:updated", "atom:modified"),
    *("dc:modified", "atom:created", "dc:created", "date"),
)
_AUTHORS = ("dc:creator", "author", "atom:author", "itunes:author", "dc:author")
_CATEGORIES = frozenset(("category", "atom:category", "dc:subject", "itunes:category"))
_LINKS = frozenset(("link", "atom:link"))
_REPEATED = _CATEGORIES | _LINKS
_EITHER_FORMAT = RSS_ITEM | ATOM_ENTRY


class Children:
    """The children of an item or a channel, by name."""

    __slots__ = ("_categories", "_links", "first", "names")

    def __init__(self, parent: Element, names: Names) -> None:
        self.names = names
        self.first: dict[str, Element] = {}
        self._links: list[Element] = []
        self._categories: list[Element] = []
        first = self.first
        for child in parent:
            name = names[child.tag]
            if name in _REPEATED:
                (self._links if name in _LINKS else self._categories).append(child)
                first[name] = child
            elif name not in first or not (first[name].text or len(first[name])):
                first[name] = child

    def text(self, *names: str) -> str:
        for name in names:
            if (element := self.first.get(name)) is not None and (text := (element.text or "").strip()):
                return text
        return ""

    def title(self) -> str:
        for name in _TITLES:
            if (element := self.first.get(name)) is not None and (title := _title(element, name)):
                return title
        return ""

    def description(self, base: str) -> str:
        for name in _DESCRIPTIONS:
            if (element := self.first.get(name)) is not None and (html := _html(element, name)):
                return fields.with_absolute_links(html, _rebased(element, base)) if "href=" in html else html
        for name in ("media:group", "media:content"):
            for element in self.first[name].iter() if name in self.first else ():
                if self.names[element.tag] == "media:description" and (html := _html(element, "media:description")):
                    return html
        return ""

    def link(self) -> str:
        """RSS's own link, else Atom's alternate, a page before any other type."""
        best = ""
        for element in self._links:
            if (text := element.text) and not text.isspace():
                return text
        for element in self._links:
            if element.get("rel", "alternate").lower() in ("alternate", "") and (href := element.get("href")):
                href = fields.absolute(href, element.get(BASE, "")) if element.get(BASE) else href
                if "html" in element.get("type", "html"):
                    return href
                best = best or href
        return best

    def self_link(self) -> str:
        href = next((link.get("href", "") for link in self._links if link.get("rel") == "self"), "")
        return fields.fetch_base(fields.absolute(href, ""))

    def published(self, day_first: bool | None) -> int | None:
        for name in _DATES:
            element = self.first.get(name)
            if element is not None and (time := parse_date(element.text or "", day_first=day_first)):
                return time
        return None

    def author(self) -> str:
        for name in _AUTHORS:
            if (element := self.first.get(name)) is not None:
                text = element.text or ""
                if len(element):
                    parts = Children(element, self.names)
                    text = parts.text("atom:name", "name", "atom:email", "email") or " ".join(element.itertext())
                if author := fields.person(text):
                    return author
        return ""

    def categories(self) -> tuple[str, ...]:
        if not self._categories:
            return ()
        return fields.categories(
            [
                (element.text or "").strip() or element.get("term") or element.get("label") or element.get("text", "")
                for element in self._categories
            ]
        )


class ItemReader:
    """Reads the items of one document, which inherit its base address, its language and (in Atom) its author."""

    def __init__(self, names: Names, base: str, language: str, author: str) -> None:
        self._names = names
        self._base = base
        self._language = language
        self._author = author
        self._day_first = fields.day_comes_first(language)
        self._foreign = RSS_ITEM if names.atom else ATOM_ENTRY

    def read(self, entry: Element) -> Item:
        children = Children(entry, self._names)
        base, language, about = self._base, self._language, ""
        if entry.keys():
            base, language, about = _rebased(entry, base), entry.get(LANG, language), entry.get(_ABOUT, "")
        guid = children.text("guid", "atom:id") or about.strip()
        return Item(
            guid=guid,
            title=children.title(),
            description=children.description(base),
            link=fields.absolute(children.link() or _link_from_guid(children, guid), base),
            published=children.published(self._day_first),
            author=children.author() or self._author,
            categories=children.categories(),
            language=fields.language(children.text("dc:language", "language") or language),
            extended=not _EITHER_FORMAT.issuperset(children.first),
            mixed=not self._foreign.isdisjoint(children.first),
        )


def _rebased(element: Element, base: str) -> str:
    return fields.absolute(element.get(BASE, ""), base) or base


def _link_from_guid(children: Children, guid: str) -> str:
    if original := children.text("feedburner:origlink"):
        return original
    attributes = children.first["guid"].items() if "guid" in children.first else ()
    denied = any(key.lower() == "ispermalink" and value.lower() == "false" for key, value in attributes)
    return guid if guid.startswith(fields.WEB) and not denied else ""


def _title(element: Element, name: str) -> str:
    if name == "atom:title" and (kind := element.get("type")):
        if "html" in kind.lower() or element.get("mode") == "base64":
            return plain_text(_html(element, name))
        if not len(element):
            return collapse(element.text or "")
    if len(element):
        return plain_title(inner_markup(element, escaped=True))
    text = element.text or ""
    # Atom's default is plain text, but entities in it are still escaped twice far more often than meant.
    return collapse(decode_entities(text)) if name == "atom:title" else plain_title(text)


def _html(element: Element, name: str) -> str:
    """An element's content as HTML, whichever way it was carried."""
    if not name.startswith(("atom:", "media:", "xhtml:")):
        return (inner_markup(element, escaped=True) if len(element) else element.text or "").strip()
    kind = element.get("type", "").lower()
    if len(element):
        return inner_markup(element, escaped=kind in ("html", "text/html")).strip()
    text = element.text or ""
    if "/" in kind and not kind.startswith("text/") and "html" not in kind:
        return ""  # a picture or other data
    if element.get("mode") == "base64":
        try:
            text = decode(binascii.a2b_base64(text))
        except ValueError:
            return ""
    # Undeclared content is plain text by the standard, and yet often holds HTML.
    if "html" in kind or (not kind and ("</" in text or "/>" in text)):
        return text.strip()
    return fields.as_html(text if kind else decode_entities(text))
