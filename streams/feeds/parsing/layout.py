"""Which of an element's children hold which field.

A feed's items are printed from one template, so this is worked out once for each sequence of tags and remembered.
"""

from streams.feeds.parsing.names import ATOM_ENTRY, RSS_ITEM, is_atom, name_of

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
_EITHER_FORMAT = RSS_ITEM | ATOM_ENTRY
_MOST_REMEMBERED = 2048
_LONGEST_REMEMBERED = 4096  # characters of tags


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
        self.link: Sources = tuple(found["link"])
        self.date: Sources = tuple(found["date"])
        self.author: Sources = tuple(found["author"])
        self.category: Sources = tuple(found["category"])
        self.language: Sources = tuple(found["language"])
        self.extended = not _EITHER_FORMAT.issuperset(self.names)
        self.mixed = not (RSS_ITEM if is_atom(root_tag) else ATOM_ENTRY).isdisjoint(self.names)


_remembered: dict[tuple[str, ...], Layout] = {}


def layout_of(tags: tuple[str, ...]) -> Layout:
    """The layout for the root's tag followed by the children's."""
    layout = _remembered.get(tags)
    if layout is None:
        layout = Layout(tags[0], tags[1:])
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        if sum(map(len, tags)) <= _LONGEST_REMEMBERED:
            _remembered[tags] = layout
    return layout
