"""The text pipeline at speed: many texts at once, with each distinct chunk of text worked out only once.

Chunks are found and told apart in arrays, so Python sees only those it has not met. The result is what `terms.words`
and `terms.terms` give, and a test holds the two equal.
"""

from array import array
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from streams.arrays import spans, strings
from streams.text.terms import chunked, term_hash, term_of, words_of_chunk

_CHUNKS_KEPT = 260_000
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Scanned(NamedTuple):
    words: NDArray[np.int64]  # per text
    terms: NDArray[np.int64]  # per text
    occurrences: NDArray[np.int32]  # text after text, as indexes into the two below
    hashes: NDArray[np.uint64]  # ascending
    names: NDArray[np.object_]


class _Glossary:
    """The chunks met in one language, numbered, with each one's word count and terms."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._room = _CHUNKS_KEPT if language == "en" else _CHUNKS_KEPT // 4
        self._forget(0)

    def _forget(self, coming: int) -> None:
        self._bits = ((self._room + coming) * 2).bit_length()
        self._keys = np.zeros(1 << self._bits, np.uint64)  # 0 in a free slot
        self._numbers = np.zeros(1 << self._bits, np.int32)
        self._words = array("i")
        self._bounds = array("i", [0])  # chunk n has the terms from _bounds[n] until _bounds[n + 1]
        self._hashes = array("Q")
        self._names: list[str] = []

    def scan(self, texts: list[bytes]) -> Scanned:
        text = chunked(b" ".join([b"", *texts, b" " * 8]))
        letters = np.frombuffer(text, np.uint8) != ord(" ")
        edges = np.flatnonzero(letters[1:] != letters[:-1]) + 1
        starts, ends = edges[::2], edges[1::2]
        if len(self._words) > self._room or len(self._words) + len(starts) > 0.9 * len(self._keys):
            self._forget(len(starts))
        occurring = self._number(_chunk_keys(text, starts, ends - starts), text, starts, ends)
        places = np.zeros(len(self._words), np.intp)
        places[occurring] = 1
        numbers = np.flatnonzero(places)
        places[numbers] = np.arange(len(numbers))
        chunks = places[occurring]

        # First for the distinct chunks, then for each place where one occurs.
        bounds = np.frombuffer(self._bounds, np.int32)
        sizes = bounds[numbers + 1] - bounds[numbers]
        entries = spans(bounds[numbers], sizes)
        hashes, terms = np.unique(np.frombuffer(self._hashes, np.uint64)[entries], return_inverse=True)
        named = np.empty(len(hashes), np.intp)
        named[terms] = entries
        lengths = sizes[chunks]
        firsts = np.cumsum(sizes) - sizes
        occurrences = terms.astype(np.int32)[spans(firsts[chunks], lengths)]
        words = np.frombuffer(self._words, np.int32)[numbers][chunks]
        limits = np.searchsorted(starts, np.cumsum([0, *map(len, texts)]) + np.arange(len(texts) + 1))
        names = strings(list(map(self._names.__getitem__, named.tolist())))
        return Scanned(_sums(words, limits), _sums(lengths, limits), occurrences, hashes, names)

    def _number(
        self, keys: NDArray[np.uint64], text: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]
    ) -> NDArray[np.intp]:
        """Each chunk's number, from a hash table that all keys probe together, one step at a time."""
        slots = (keys * _ODD >> 64 - self._bits).astype(np.intp)
        waiting = np.flatnonzero(self._keys[slots] != keys)
        while len(waiting):
            free = waiting[self._keys[slots[waiting]] == 0]
            taken, first = np.unique(slots[free], return_index=True)
            new = free[first]
            self._keys[taken], self._numbers[taken] = keys[new], len(self._words) + np.arange(len(new))
            for start, end in zip(starts[new].tolist(), ends[new].tolist(), strict=True):
                self._learn(text[start:end].decode())
            waiting = waiting[self._keys[slots[waiting]] != keys[waiting]]
            slots[waiting] = (slots[waiting] + 1) % len(self._keys)
        return self._numbers[slots].astype(np.intp)

    def _learn(self, chunk: str) -> None:
        words = words_of_chunk(chunk)
        for word in words:
            if term := term_of(word, self._language):
                self._names.append(term)
                self._hashes.append(term_hash(term))
        self._bounds.append(len(self._names))
        self._words.append(len(words))


def _chunk_keys(text: bytes, starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.uint64]:
    """A chunk of up to eight bytes is its own key; a longer one is hashed, eight bytes at a time."""
    eights = np.ndarray((len(text) - 7,), "<u8", text, strides=(1,))  # the eight bytes from every position
    keys: NDArray[np.uint64] = eights[starts] & _LOW_BYTES[np.minimum(lengths, 8)]
    done, longer = 8, np.flatnonzero(lengths > 8)
    while len(longer):
        left, mixed = lengths[longer] - done, keys[longer] * _ODD
        mixed = (mixed ^ mixed >> 32) * _ODD
        keys[longer] = mixed ^ mixed >> 29 ^ eights[starts[longer] + done] & _LOW_BYTES[np.minimum(left, 8)]
        done, longer = done + 8, longer[left > 8]
        if done > 256:  # no word is this long, so do not walk such runs in step
            keys[longer] = [xxh3_64_intdigest(text[starts[at] : starts[at] + lengths[at]]) for at in longer]
            break
    keys[keys == 0] = 1
    return keys


def _sums(values: NDArray[np.int32], limits: NDArray[np.intp]) -> NDArray[np.int64]:
    return np.diff(np.concatenate([[0], np.cumsum(values)])[limits])


@lru_cache(maxsize=16)
def _glossary(language: str) -> _Glossary:
    return _Glossary(language)


def scan(texts: list[bytes], language: str) -> Scanned:
    """The words and terms of plain UTF-8 texts in one language. Not for use by two threads at once."""
    return _glossary(language).scan(texts)
