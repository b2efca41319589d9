"""Items as queries see them, and the test of one clause against one item, which defines a match."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from streams.analysis.item_batch import Source
from streams.analysis.item_text import ItemText
from streams.analysis.subscriptions.query import LABELS, Clause, Phrase, label
from streams.records import Item
from streams.text.batch_tokenizer import ScannedKeys, scan_keys
from streams.text.match_keys import Keys, query_keys

Text = list[Keys]  # position by position

_query_keys = lru_cache(maxsize=1 << 14)(query_keys)

PROSE = 3  # an item's first texts: title, description and content
_FIELDS = {
    "": slice(0, PROSE),
    "title": slice(0, 1),
    "description": slice(1, 2),
    "content": slice(2, 3),
    "author": slice(3, 4),
    "category": slice(4, None),
}


@dataclass(slots=True)
class KeyedItem:
    language: str
    labels: tuple[str, ...]  # as in feed:example.org, group:news and lang:de
    scanned: ScannedKeys  # shared with the items that were read with it
    numbers: range  # of its own texts there
    _texts: dict[str, list[Text]] = field(default_factory=dict)

    def texts(self, field: str) -> list[Text]:
        """The title, description, content or author, or each category. The field "" is the first three."""
        if field not in self._texts:
            self._texts[field] = list(map(self.scanned.text, self.numbers[_FIELDS[field]]))
        return self._texts[field]


def keyed_items(items: Sequence[tuple[Source, Item, ItemText]], *, metadata: bool = True) -> list[KeyedItem]:
    """Each item's keys, in the order given. Without `metadata`, authors and categories are left unread.

    The texts are tokenized here again, since the numbers that `extract` gave their words hold only in its process.
    """
    texts: defaultdict[str, list[str]] = defaultdict(list)
    numbers = []
    for _, item, text in items:
        first = len(own := texts[text.language])
        own += text.title, text.text, text.content
        if metadata:
            own += item.author, *item.categories
        numbers.append(range(first, len(own)))
    scanned = {
        language: scan_keys([text.encode(errors="replace") for text in own], language)
        for language, own in texts.items()
    }
    return [
        KeyedItem(text.language, _labels(source, text.language), scanned[text.language], own_numbers)
        for (source, _, text), own_numbers in zip(items, numbers, strict=True)
    ]


def satisfies(clause: Clause, item: KeyedItem) -> bool:
    return all(_holds(item, phrase) for phrase in clause.wanted) and not any(
        _holds(item, phrase) for phrase in clause.excluded
    )


def _holds(item: KeyedItem, phrase: Phrase) -> bool:
    if phrase.field in LABELS:
        return f"{phrase.field}:{phrase.words[0]}" in item.labels
    first, *rest = [set(_query_keys(word, item.language)) for word in phrase.words]
    for text in item.texts(phrase.field):
        starts = [start for start, misses in enumerate(map(first.isdisjoint, text)) if not misses]
        for offset, keys in enumerate(rest, 1):
            starts = [
                start for start in starts if start + offset < len(text) and keys.intersection(text[start + offset])
            ]
        if starts:
            return True
    return False


@lru_cache(maxsize=1 << 14)
def _labels(source: Source, language: str) -> tuple[str, ...]:
    feeds = [("feed", name) for name in (source.feed, source.host, source.domain)]
    named = [*feeds, *(("group", group) for group in source.groups), ("lang", language)]
    return tuple(dict.fromkeys(f"{field}:{label(field, name).words[0]}" for field, name in named))
