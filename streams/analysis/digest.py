"""The text work: from new items to a pane. It keeps no state, so any process can do it."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from streams.analysis.pane import ITEM, Mark, Pane, Source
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
    texts = [strip_markup(item.description).strip() for item in items]
    sizes = [len(arrival.items) for arrival in arrivals]
    sources = sorted({arrival.source for arrival in arrivals})
    numbers = {source: number for number, source in enumerate(sources)}

    columns = np.zeros(len(items), ITEM)
    columns["time"] = [time for arrival in arrivals for time in arrival.times]
    columns["key"] = [item_key(arrival.source.feed, item) for arrival in arrivals for item in arrival.items]
    columns["source"] = np.repeat([numbers[arrival.source] for arrival in arrivals], sizes)
    columns["marks"] = np.repeat([arrival.marks for arrival in arrivals], sizes) + _fields_present(items)
    columns["content"] = [
        xxh3_64_intdigest(f"{item.title}\0{text}".encode()) if item.title or text else 0
        for item, text in zip(items, texts, strict=True)
    ]

    by_language = defaultdict(list)
    for index, (item, text) in enumerate(zip(items, texts, strict=True)):
        by_language[declared(item.language) or detect(f"{item.title} {text[:400]}")].append(index)
    panes = []
    for language, indexes in by_language.items():
        chosen, part = [items[index] for index in indexes], columns[indexes]
        scanned = scan([text for index in indexes for text in (items[index].title, texts[index])], language)
        part["language"] = language
        part["title_words"], part["description_words"] = scanned.words[::2], scanned.words[1::2]
        part["title_terms"], part["terms"] = scanned.terms[::2], scanned.terms[::2] + scanned.terms[1::2]
        titles = strings([item.title[:_LONGEST_TITLE] for item in chosen])
        links = strings([item.link[:_LONGEST_LINK] for item in chosen])
        cited = strings([_cited(item.description) if "href=" in item.description else "" for item in chosen])
        panes.append(Pane(part, titles, links, cited, sources, scanned.occurrences, scanned.hashes, scanned.names))
    return Pane.join(panes)


def _cited(description: str) -> str:
    return " ".join(_CITED.findall(description)[:_MOST_CITED]).replace("&amp;", "&")


def _fields_present(items: list[Item]) -> NDArray[np.int64]:
    present: dict[Mark, Sequence[object]] = {
        Mark.TITLE: [item.title for item in items],
        Mark.LINK: [item.link for item in items],
        Mark.PUBLISHED: [item.published for item in items],
        Mark.DESCRIPTION: [item.description for item in items],
        Mark.LANGUAGE: [item.language for item in items],
        Mark.AUTHOR: [item.author for item in items],
        Mark.CATEGORY: [item.categories for item in items],
        Mark.GUID: [item.guid for item in items],
        Mark.EXTENDED: [item.extended for item in items],
        Mark.MIXED: [item.mixed for item in items],
    }
    marks = np.zeros(len(items), np.int64)
    for mark, values in present.items():
        marks[np.fromiter(map(bool, values), np.bool_, len(items))] += int(mark)
    return marks
