"""The words that queries are indexed under, and which of them an item has in some inflection."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from streams.analysis.subscriptions.index import Index, Numbers
from streams.analysis.subscriptions.keyed_items import PROSE, KeyedItem
from streams.analysis.subscriptions.query import LABELS, Phrase
from streams.arrays import spans
from streams.text.batch_tokenizer import ScannedKeys
from streams.text.match_keys import Keys, query_keys
from streams.text.terms import has_stemmer

_METADATA = ("author", "category")
_NOT_LOOKED_UP = -1

_Table = dict[str, tuple[str, ...]]  # the words that have each key


def names_of(phrase: Phrase) -> Iterable[str]:
    """What a phrase's words are called in the index. A title's words are among an item's words, so they are plain."""
    if phrase.field in ("", "title"):
        return phrase.words
    return [f"{phrase.field}:{word}" for word in phrase.words]


class _WordCache:
    """For each word in a tokenizer's table, its keys in the index, looked up when an item first has the word."""

    def __init__(self, words: list[Sequence[Keys]], tables: list[_Table], index: Index) -> None:
        self.words = words
        self._tables, self._index = tables, index
        self._numbers = array("i")
        self._starts = np.empty(0, np.int32)  # in the above
        self._counts = np.empty(0, np.int32)

    def read(self, scanned: ScannedKeys) -> tuple[Numbers, list[int]]:
        """The texts' keys in the index, and where each text's begin, followed by their end."""
        if len(self._counts) < len(self.words):
            room = np.full(len(self.words), _NOT_LOOKED_UP, np.int32)
            self._starts, self._counts = np.append(self._starts, room), np.append(self._counts, room)
        places = np.flatnonzero(self._counts.take(scanned.indexes))  # most words are in no query
        words = scanned.indexes.take(places)
        self._fill(np.unique(words[self._counts.take(words) == _NOT_LOOKED_UP]).tolist())
        counts = self._counts.take(words)
        numbers = np.frombuffer(self._numbers, np.int32).take(spans(self._starts.take(words), counts))
        return numbers, np.append(0, np.cumsum(counts)).take(np.searchsorted(places, scanned.bounds)).tolist()

    def _fill(self, new: list[int]) -> None:
        self._counts[new] = 0
        found = [
            (word, table[key])
            for table in self._tables
            for word in new
            for keys in self.words[word]
            for key in keys
            if key in table
        ]
        for word, own in groupby(sorted(found), itemgetter(0)):
            numbers = self._index.numbers([name for _, names in own for name in names])
            self._starts[word], self._counts[word] = len(self._numbers), len(numbers)
            self._numbers.fromlist(numbers)


class QueryWords:
    """A query is indexed once, as typed. Its words are stemmed for a language when the first item in it comes."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._words: dict[str, tuple[str]] = {}  # each in a tuple, which all the tables share
        self._labels: set[str] = set()
        self._tables: dict[str, _Table] = {"en": {}}  # by language
        self._caches: dict[str, _WordCache] = {}  # by language, until the words change

    def add(self, name: str) -> None:
        if _is_label(name):
            self._labels.add(name)
        elif name not in self._words:
            self._words[name] = (name,)
            self._caches.clear()
            for language in self._tables:
                self._enter(name, language)

    def remove(self, name: str) -> None:
        self._labels.discard(name)
        if self._words.pop(name, None):
            self._caches.clear()
            for language, table in self._tables.items():
                for key in _keys(name, language):
                    if others := tuple(other for other in table.pop(key) if other != name):
                        table[key] = others

    def of(self, items: Sequence[KeyedItem]) -> list[Numbers]:
        """The keys in the index that each of these items has. They were read together."""
        scanned = {item.language: item.scanned for item in items}
        read = {language: self._cache(language, texts).read(texts) for language, texts in scanned.items()}
        found = []
        for item in items:
            (numbers, bounds), first = read[item.language], item.numbers.start
            own = numbers[bounds[first] : bounds[first + PROSE]]
            if len(item.numbers) > PROSE or not self._labels.isdisjoint(item.labels):
                own = np.append(own, np.array(self._besides_prose(item), np.int32))
            found.append(own)
        return found

    def _besides_prose(self, item: KeyedItem) -> list[int]:
        keys = [f"{field}:{key}" for field in _METADATA for text in item.texts(field) for keys in text for key in keys]
        names = [name for table in self._tables_for(item.language) for key in keys for name in table.get(key, ())]
        return self._index.numbers([*item.labels, *names])

    def _cache(self, language: str, scanned: ScannedKeys) -> _WordCache:
        cache = self._caches.get(language)
        if cache is None or cache.words is not scanned.words:
            cache = self._caches[language] = _WordCache(scanned.words, self._tables_for(language), self._index)
        return cache

    def _tables_for(self, language: str) -> list[_Table]:
        return [self._tables["en"], *([self._table(language)] if language != "en" and has_stemmer(language) else [])]

    def _table(self, language: str) -> _Table:
        if language not in self._tables:
            self._tables[language] = {}
            for name in self._words:
                self._enter(name, language)
        return self._tables[language]

    def _enter(self, name: str, language: str) -> None:
        table = self._tables[language]
        for key in _keys(name, language):
            table[key] = table.get(key, ()) + self._words[name]


def _is_label(name: str) -> bool:
    field, colon, _ = name.partition(":")  # no word has a colon
    return bool(colon) and field in LABELS


def _keys(name: str, language: str) -> list[str]:
    """The English reading is in the English table only, since it is the same in every language."""
    field, colon, word = name.rpartition(":")
    return [field + colon + key for key in query_keys(word, language)[language != "en" :]]
