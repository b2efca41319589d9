"""Two sets of bits for each row, which decide most of a search without reading its text.

Reading a million texts takes a fifth of a second for each word. A text's pairs of characters rule out a rare word, and
its common words, such as "https" and "feed", show a match.
"""

import re
from collections import Counter
from itertools import pairwise, repeat
from operator import contains

import numpy as np

from streams.analysis.feed_table.columns import Column, Columns, Indexes

_BITS = 64
_SAMPLE = 1000  # texts; a smaller table is quick to search, and would use up the bits on words that stay rare
_LEAST_SHARE = 0.1  # of texts, for a word to be common
_words = re.compile(r"\w+").findall


class SearchIndex:
    """A common word keeps its bit for good. Rows from before it was learnt lack that bit, which only costs time."""

    def __init__(self) -> None:
        self._common: dict[str, int] = {}  # replaced, never changed, since other threads search

    def learn(self, texts: Column) -> None:
        """Give the free bits to the words that are common in these."""
        if len(texts) >= _SAMPLE:
            sample = texts[:: len(texts) // _SAMPLE]
            counts = Counter(word for text in sample for word in set(_words(text)))
            common = [word for word, count in counts.most_common() if count >= _LEAST_SHARE * len(sample)]
            words = list(dict.fromkeys([*self._common, *common]))[:_BITS]
            self._common = {word: 1 << place for place, word in enumerate(words)}

    def set_bits(self, rows: Column) -> None:
        rows["pairs"] = list(map(_pairs, rows["text"]))
        rows["common_words"] = [sum(bit for word, bit in self._common.items() if word in text) for text in rows["text"]]

    def matches(self, columns: Columns, rows: Indexes, part: str) -> Column:
        """For each of the rows, whether its text contains the part."""
        words, pairs = sum(bit for word, bit in self._common.items() if part in word), _pairs(part)
        found: Column = (columns["common_words"].take(rows) & words) != 0
        undecided = np.flatnonzero(~found & ((columns["pairs"].take(rows) & pairs) == pairs))
        texts, unread = columns["text"], rows[undecided]
        # Picking a text out takes as long as searching it.
        found[undecided] = _scan(texts, part)[unread] if 2 * len(unread) > len(texts) else _scan(texts[unread], part)
        return found


def _pairs(text: str) -> int:
    """A Bloom filter of its adjacent characters."""
    return sum({1 << (11 * first + second) % _BITS for first, second in pairwise(map(ord, text))})


def _scan(texts: Column, part: str) -> Column:
    return np.frombuffer(bytes(map(contains, texts, repeat(part))), bool)
