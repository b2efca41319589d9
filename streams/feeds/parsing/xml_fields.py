"""The fields of an item or a channel, each from the first of its sources that is not empty."""

import binascii
from xml.etree.ElementTree import Element

from streams.feeds.dates import parse_date
from streams.feeds.parsing import fields
from streams.feeds.parsing.layout import Sources, local_name
from streams.feeds.parsing.tree import inner_markup
from streams.text.decoding import decode_document
from streams.text.markup import collapse, decode_entities, plain_text, plain_title

BASE = "{http://www.w3.org/XML/1998/namespace}base"
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_TYPED = frozenset(("atom:title", "atom:summary", "atom:content", "media:description", "xhtml:body"))
_ALTERNATE = ("alternate", "", "http://www.iana.org/assignments/relation/alternate")
_MEDIA = ("media:group", "media:content")


def text(children: list[Element], sources: Sources) -> str:
    for index, _ in sources:
        if (found := children[index].text) and (found := found.strip()):
            return found
    return ""


def title(children: list[Element], sources: Sources) -> str:
    for index, name in sources:
        element = children[index]
        found = inner_markup(element, escaped=True) if len(element) else (element.text or "").strip()
        found = fields.undo_double_encoding(found)
        if found := _atom_title(element, found) if name == "atom:title" else plain_title(found):
            return found
    return ""


def description(children: list[Element], sources: Sources, base: str) -> str:
    for index, name in sources:
        element = children[index]
        if name in _TYPED:
            html = _typed_html(element)
        elif name in _MEDIA:
            inner = (part for part in element.iter() if local_name(part.tag) == "description")
            html = next(filter(None, map(_typed_html, inner)), "")
        else:
            html = (inner_markup(element, escaped=True) if len(element) else element.text or "").strip()
        if html:
            html = fields.undo_double_encoding(html)
            return fields.with_absolute_links(html, rebased(element, base)) if "href=" in html else html
    return ""


def link(children: list[Element], sources: Sources) -> str:
    """RSS's own link, else Atom's alternate, a page before any other type."""
    other = ""
    for index, name in sources:
        element = children[index]
        found = (element.text or "").strip()
        if name == "link" and found:
            return found
        if element.get("rel", "").strip().lower() in _ALTERNATE and (found := element.get("href") or found):
            found = fields.absolute(found, element.get(BASE, ""))
            if "html" in element.get("type", "html"):
                return found
            other = other or found
    return other


def self_link(children: list[Element], sources: Sources) -> str:
    return fields.fetch_base(related(children, sources, "self", ""))


def related(children: list[Element], sources: Sources, relation: str, base: str) -> str:
    """The address of the first link with this `rel` that has one."""
    for index, _ in sources:
        element = children[index]
        if relation in element.get("rel", "").lower().split() and (href := element.get("href", "").strip()):
            return fields.absolute(href, rebased(element, base))
    return ""


def next_page(children: list[Element], sources: Sources) -> str:
    """RFC 5005's link to further items. Archives are preferred, because they do not shift while they are read."""
    links = {children[index].get("rel", "").strip().lower().rpartition("/")[2]: children[index] for index, _ in sources}
    link = links.get("prev-archive", links.get("next"))
    return "" if link is None else fields.absolute(link.get("href", ""), link.get(BASE, ""))


def permalink(children: list[Element], sources: Sources, guid: str) -> str:
    """The guid, if it is an address and does not deny being one."""
    attributes = children[sources[0][0]].items() if sources else ()
    denied = any(key.lower() == "ispermalink" and value.lower() == "false" for key, value in attributes)
    return guid if guid.lower().startswith(fields.WEB) and not denied else ""


def published(children: list[Element], sources: Sources, language: str) -> int | None:
    for index, _ in sources:
        if time := parse_date(children[index].text or "", language=language):
            return time
    return None


def author(children: list[Element], sources: Sources) -> str:
    for index, name in sources:
        element: Element | None = children[index]
        if name == "atom:source":  # the feed that an entry was copied from, whose author is the entry's
            element = next((part for part in children[index] if local_name(part.tag) == "author"), None)
        if element is None:
            continue
        found = element.text or ""
        if len(element):
            parts = {local_name(part.tag): (part.text or "").strip() for part in element}
            found = parts.get("name") or parts.get("email") or " ".join(element.itertext())
        if found := fields.person(found):
            return found
    return ""


def categories(children: list[Element], sources: Sources) -> tuple[str, ...]:
    names = []
    for index, _ in sources:
        one = children[index]
        names.append((one.text or "").strip() or one.get("term") or one.get("label") or one.get("text", ""))
    return fields.categories(names)


def rebased(element: Element, base: str) -> str:
    own = element.get(BASE)
    return (fields.absolute(own, base) or base) if own else base


def _atom_title(element: Element, found: str) -> str:
    kind = element.get("type", "").lower()
    if element.get("mode") == "base64" or kind == "application/octet-stream":
        found = _from_base64(found)
    if len(element):
        return plain_text(_typed_html(element)) if "html" in kind else plain_title(found)
    if "html" in kind:
        return plain_text(found)
    # Atom's default is plain text, but entities in it are still escaped twice far more often than meant.
    return collapse(found if kind else decode_entities(found))


def _typed_html(element: Element) -> str:
    """Content that says in attributes whether it is text, HTML or XHTML, as HTML."""
    kind = element.get("type", "").lower()
    if len(element):
        return inner_markup(element, escaped=kind in ("html", "text/html")).strip()
    if "/" in kind and not kind.startswith("text/") and "html" not in kind:
        return ""  # a picture or other data
    found = _from_base64(element.text or "") if element.get("mode") == "base64" else element.text or ""
    # Undeclared content is plain text by the standard, and yet often holds HTML.
    if "html" in kind or (not kind and ("</" in found or "/>" in found)):
        return found.strip()
    return fields.as_html(found if kind else decode_entities(found))


def _from_base64(encoded: str) -> str:
    try:
        return decode_document(binascii.a2b_base64(encoded))
    except ValueError:
        return ""
