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
