"""Which of an element's children hold which field.

Each element has one name, however its namespace was spelled: "title" for RSS, "atom:title", "dc:creator".
A feed's items are printed from one template, so the layout is cached for each sequence of tags.
"""

import re

from streams.feeds.parsing.cache import cached

RSS_ITEM = frozenset(
    ("title", "link", "description", "author", "category", "comments", "enclosure", "guid", "pubdate", "source")
)
_ATOM_ONLY = ("id", "updated", "published", "summary", "content", "contributor", "rights", "issued", "modified")
_ATOM = frozenset(
    (*_ATOM_ONLY, "created", "title", "link", "author", "category", "source", "name", "email", "entry", "feed")
)
ATOM_ENTRY = frozenset(f"atom:{name}" for name in _ATOM)

# By a piece of the address, because schemes, versions, case and final slashes vary. "" is RSS itself.
_NAMESPACES = {
    "w3.org/2005/atom": "atom",
    "purl.org/atom/": "atom",
    "purl.org/dc/": "dc",
    "purl.org/rss/1.0/modules/content": "content",
    "purl.org/rss/1.0/modules/syndication": "sy",
    "purl.org/rss/1.0/modules/": "other",
    "search.yahoo.com/mrss": "media",
    "rssboard.org/media-rss": "media",
    "itunes.com/dtds/podcast": "itunes",
    "rssnamespace.org/feedburner": "feedburner",
    "w3.org/1999/xhtml": "xhtml",
    "purl.org/rss/1.": "",
    "netscape.com/rdf/simple": "",
    "userland.com/rss": "",
}
_UNDECLARED = {prefix: prefix for prefix in _NAMESPACES.values()} | {"a10": "atom", "dcterms": "dc"}
_KNOWN = re.compile("|".join(map(re.escape, _NAMESPACES)))

Sources = tuple[tuple[int, str], ...]  # positions among the children, with their names; the best first

_FIELDS = {
    "guid": ("guid", "atom:id"),
    "title": ("title", "atom:title", "dc:title", "media:title", "itunes:title"),
    "description": (
        *("description", "atom:summary", "dc:description", "content:encoded", "atom:content", "xhtml:body", "body"),
        *("fullitem", "itunes:summary", "media:description", "media:group", "media:content", "itunes:subtitle"),
    ),
    "link": ("link", "atom:link", "feedburner:origlink"),
    "date": (
        *("pubdate", "atom:published", "atom:issued", "dc:issued", "dc:date", "atom:updated", "atom:modified"),
        *("dc:modified", "atom:created", "dc:created", "date"),
    ),
    "author": ("dc:creator", "author", "atom:author", "itunes:author", "dc:author", "atom:source"),
    "category": ("category", "atom:category", "dc:subject", "itunes:category"),
    "language": ("language", "dc:language"),
}
_RANKS = {name: (field, rank) for field, names in _FIELDS.items() for rank, name in enumerate(names)}
# These stand in for a missing description too.
_FULL_TEXT = frozenset(("content:encoded", "atom:content", "xhtml:body", "body", "fullitem"))
_ENCLOSURES = frozenset(("enclosure", "link", "atom:link"))
_MEDIA = frozenset(("media:group", "media:content", "media:thumbnail", "itunes:image"))
_EITHER_FORMAT = RSS_ITEM | ATOM_ENTRY


@cached
def local_name(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def is_atom(root_tag: str) -> bool:
    return local_name(root_tag) in ("feed", "entry")


def name_of(root_tag: str, tag: str) -> str:
    """Whatever namespace the document's root is in counts as its format's own."""
    namespace, _, local = tag.lower().removeprefix("{").rpartition("}")
    known = _KNOWN.search(namespace)
    prefix = _NAMESPACES[known[0]] if known else _UNDECLARED.get(namespace, "other")
    atom = is_atom(root_tag)
    if not namespace or root_tag.lower().startswith(f"{{{namespace}}}") or (atom and prefix == "atom"):
        prefix = "atom" if local in (_ATOM if atom else _ATOM_ONLY) else ""
    return f"{prefix}:{local}" if prefix else local


class Layout:
    def __init__(self, root_tag: str, tags: tuple[str, ...]) -> None:
        known = {tag: name_of(root_tag, tag) for tag in set(tags)}
        self.names = [known[tag] for tag in tags]
        found: dict[str, list[tuple[int, str]]] = {field: [] for field in _FIELDS}
        for _, index, name in sorted((_RANKS[name], i, name) for i, name in enumerate(self.names) if name in _RANKS):
            found[_RANKS[name][0]].append((index, name))
        self.guid: Sources = tuple(found["guid"])
        self.title: Sources = tuple(found["title"])
        self.description: Sources = tuple(found["description"])
        self.content: Sources = tuple(source for source in self.description if source[1] in _FULL_TEXT)
        self.link: Sources = tuple(found["link"])
        self.date: Sources = tuple(found["date"])
        self.author: Sources = tuple(found["author"])
        self.category: Sources = tuple(found["category"])
        self.language: Sources = tuple(found["language"])
        self.enclosures: Sources = tuple(source for source in enumerate(self.names) if source[1] in _ENCLOSURES)
        self.media: Sources = tuple(source for source in enumerate(self.names) if source[1] in _MEDIA)
        self.extended = not _EITHER_FORMAT.issuperset(self.names)
        self.mixed = not (RSS_ITEM if is_atom(root_tag) else ATOM_ENTRY).isdisjoint(self.names)


@cached
def layout_of(tags: tuple[str, ...]) -> Layout:
    """The layout for the root's tag followed by the children's."""
    return Layout(tags[0], tags[1:])
