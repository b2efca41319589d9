"""The text work: from new items to a pane. It keeps no state, so any process can do it."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from streams.analysis.pane import FIELDS, ITEM, Pane, Source
from streams.arrays import strings
from streams.records import Item
from streams.text.glossary import scan
from streams.text.language import declared, detect
from streams.text.markup import strip_markup

# A pane carries titles and addresses only as evidence, so it need not carry monstrous ones.
_LONGEST_TITLE = 300
_LONGEST_LINK = 2000
_MOST_CITED = 100
_CITED = re.compile(r"""href=["']?(https?://[^\s"'<>]{1,2000})""")


class Arrival(Struct, array_like=True, gc=False):
    """Some new items of one feed."""

    source: Source
    items: Sequence[Item]
    times: list[int]  # stream time
    marks: int = 0  # how they arrived


def item_key(feed: str, item: Item) -> int:
    """A new item's id, derived from its content."""
    return xxh3_64_intdigest(
        f"{feed}\0{item.guid}\0{item.link}\0{item.published}\0{item.title or item.description}".encode()
    )


def digest(arrivals: Sequence[Arrival]) -> Pane:
    """The pane of these items, in no particular order."""
    items = [item for arrival in arrivals for item in arrival.items]
    titles = [item.title.encode() for item in items]
    texts = [strip_markup(item.description).strip().encode() for item in items]
    sizes = [len(arrival.items) for arrival in arrivals]
    sources = sorted({arrival.source for arrival in arrivals})
    numbers = {source: number for number, source in enumerate(sources)}

    columns = np.zeros(len(items), ITEM)
    columns["time"] = [time for arrival in arrivals for time in arrival.times]
    columns["key"] = [item_key(arrival.source.feed, item) for arrival in arrivals for item in arrival.items]
    columns["source"] = np.repeat([numbers[arrival.source] for arrival in arrivals], sizes)
    columns["marks"] = np.repeat([arrival.marks for arrival in arrivals], sizes) + _fields_present(items)
    columns["content"] = [
        xxh3_64_intdigest(text, xxh3_64_intdigest(title)) if title or text else 0
        for title, text in zip(titles, texts, strict=True)
    ]

    by_language = defaultdict(list)
    for index, (item, text) in enumerate(zip(items, texts, strict=True)):
        by_language[declared(item.language) or detect(f"{item.title} {text[:400].decode(errors='ignore')}")].append(
            index
        )
    panes = []
    for language, indexes in by_language.items():
        chosen, part = [items[index] for index in indexes], columns[indexes]
        scanned = scan([text for index in indexes for text in (titles[index], texts[index])], language)
        part["language"] = language
        part["title_words"], part["description_words"] = scanned.words[::2], scanned.words[1::2]
        part["title_terms"], part["terms"] = scanned.terms[::2], scanned.terms[::2] + scanned.terms[1::2]
        headlines = strings([item.title[:_LONGEST_TITLE] for item in chosen])
        links = strings([item.link[:_LONGEST_LINK] for item in chosen])
        cited = strings([_cited(item.description) if "href=" in item.description else "" for item in chosen])
        panes.append(Pane(part, headlines, links, cited, sources, scanned.occurrences, scanned.hashes, scanned.names))
    return Pane.join(panes)


def _cited(description: str) -> str:
    return " ".join(_CITED.findall(description)[:_MOST_CITED]).replace("&amp;", "&")


def _fields_present(items: list[Item]) -> list[int]:
    title, link, published, description, language, author, category, guid, extended, mixed = map(int, FIELDS)
    return [
        (title if item.title else 0)
        + (link if item.link else 0)
        + (published if item.published else 0)
        + (description if item.description else 0)
        + (language if item.language else 0)
        + (author if item.author else 0)
        + (category if item.categories else 0)
        + (guid if item.guid else 0)
        + (extended if item.extended else 0)
        + (mixed if item.mixed else 0)
        for item in items
    ]
