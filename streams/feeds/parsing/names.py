"""One name for each element, however its namespace was spelled: "title" for RSS, "atom:title", "dc:creator"."""

import re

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


class Names(dict[str, str]):
    """From a tag to its name, within one document. Whatever namespace the root is in counts as the format's own."""

    def __init__(self, root_tag: str) -> None:
        self._own, _, root = root_tag.lower().removeprefix("{").rpartition("}")
        self.atom = root in ("feed", "entry")

    def __missing__(self, tag: str) -> str:
        namespace, _, local = tag.lower().removeprefix("{").rpartition("}")
        known = _KNOWN.search(namespace)
        prefix = _NAMESPACES[known[0]] if known else _UNDECLARED.get(namespace, "other")
        if namespace in ("", self._own) or (self.atom and prefix == "atom"):
            prefix = "atom" if local in (_ATOM if self.atom else _ATOM_ONLY) else ""
        name = self[tag] = f"{prefix}:{local}" if prefix else local
        return name
