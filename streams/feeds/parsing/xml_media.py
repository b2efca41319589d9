"""The files that an item points to: RSS's and Atom's enclosures, Media RSS, and iTunes' picture."""

from collections.abc import Iterator
from itertools import islice
from xml.etree.ElementTree import Element

from streams.feeds.parsing import fields
from streams.feeds.parsing.layout import Sources, local_name
from streams.feeds.parsing.xml_fields import rebased
from streams.field_limits import MAX_FILES
from streams.records import Enclosure, Media

_ENCLOSURE = ("enclosure", "http://www.iana.org/assignments/relation/enclosure")


def enclosures(children: list[Element], sources: Sources, base: str) -> tuple[Enclosure, ...]:
    found = []
    for index, name in sources:
        element = children[index]
        if name == "enclosure" or element.get("rel", "").strip().lower() in _ENCLOSURE:
            said = _attributes(element)
            url = _url(element, said, base)
            found.append(Enclosure(url, fields.media_type(said.get("type", "")), fields.amount(said.get("length", ""))))
    return fields.distinct_files(found) if found else ()


def media(children: list[Element], sources: Sources, base: str) -> tuple[Media, ...]:
    return fields.distinct_files(each for index, _ in sources for each in _media_in(children[index], base))


def _media_in(parent: Element, base: str) -> Iterator[Media]:
    """A group holds contents, and either may hold thumbnails."""
    for element in islice(parent.iter(), 10 * MAX_FILES) if len(parent) else (parent,):
        if (name := local_name(element.tag)) in ("content", "thumbnail", "image"):
            said = _attributes(element)
            kind = fields.media_type(said.get("type", ""))
            yield Media(
                url=_url(element, said, base) or _player(element, base),
                type=kind,
                length=fields.amount(said.get("filesize", "")),
                medium=fields.medium(said.get("medium", ""), kind) if name == "content" else "image",
                width=fields.amount(said.get("width", "")),
                height=fields.amount(said.get("height", "")),
                duration=fields.amount(said.get("duration", "")),
                thumbnail=name != "content",
            )


def _player(content: Element, base: str) -> str:
    """Media RSS lets a content name the page that plays it instead of its file."""
    return next((_url(part, _attributes(part), base) for part in content if local_name(part.tag) == "player"), "")


def _attributes(element: Element) -> dict[str, str]:
    return {local_name(name): value for name, value in element.items()}


def _url(element: Element, said: dict[str, str], base: str) -> str:
    written = said.get("url") or said.get("href") or said.get("resource")
    if not written:
        text = (element.text or "").strip()
        written = text if text.startswith(fields.WEB) else ""
    return fields.absolute(written, rebased(element, base) if "base" in said else base)
