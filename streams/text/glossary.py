"""The text pipeline at speed: many texts at once, with each distinct chunk of text worked out only once.

It gives what `terms.words` and `terms.terms` give, and a test holds the two equal.
"""

import re
from array import array
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streams.arrays import spans, strings
from streams.text.terms import BREAKS, WEB_ADDRESS, term_hash, term_of, words

_END = b"\x00"
_WEB_ADDRESS = re.compile(WEB_ADDRESS.encode())
_FOLD = bytes.maketrans(BREAKS.encode(), b" " * len(BREAKS)).lower()
_CHUNKS_KEPT = 400_000


class Scanned(NamedTuple):
    words: NDArray[np.int64]  # per text
    terms: NDArray[np.int64]  # per text
    occurrences: NDArray[np.int32]  # text after text, as indexes into the two below
    hashes: NDArray[np.uint64]  # ascending
    names: NDArray[np.object_]


class _Glossary(dict[bytes, int]):
    """Numbers the chunks of one language as it meets them, and keeps each one's word count and terms."""

    def __init__(self, language: str) -> None:
        self._language = language
        self.forget()

    def forget(self) -> None:
        self.clear()
        self[_END] = 0
        self._words = array("i", [0])
        self._bounds = array("i", [0, 0])  # chunk n has _terms[_bounds[n]:_bounds[n + 1]]
        self._terms = array("i")
        self._term_numbers: dict[str, int] = {}
        self._names: list[str] = []
        self._hashes = array("Q")

    def __missing__(self, chunk: bytes) -> int:
        found = [chunk.decode()] if chunk.isalnum() else words(chunk.decode())
        for word in found:
            if term := term_of(word, self._language):
                number = self._term_numbers.setdefault(term, len(self._names))
                if number == len(self._names):
                    self._names.append(term)
                    self._hashes.append(term_hash(term))
                self._terms.append(number)
        self._bounds.append(len(self._terms))
        self._words.append(len(found))
        self[chunk] = number = len(self._words) - 1
        return number

    def scan(self, chunks: list[bytes]) -> Scanned:
        numbers = np.fromiter(map(self.__getitem__, chunks), np.intp, len(chunks))
        ends = np.flatnonzero(numbers == 0)
        bounds = np.frombuffer(self._bounds, np.int32)
        starts = bounds[numbers]
        lengths = bounds[numbers + 1] - starts
        terms = np.frombuffer(self._terms, np.int32)[spans(starts, lengths)]
        places = np.zeros(len(self._names), np.int32)
        places[terms] = 1
        used = np.flatnonzero(places)
        hashes = np.frombuffer(self._hashes, np.uint64)[used]
        order = np.argsort(hashes)
        places[used[order]] = np.arange(len(used))
        return Scanned(
            np.diff(np.cumsum(np.frombuffer(self._words, np.int32)[numbers])[ends], prepend=0),
            np.diff(np.cumsum(lengths)[ends], prepend=0),
            places[terms],
            hashes[order],
            strings([self._names[number] for number in used[order].tolist()]),
        )


@lru_cache(maxsize=16)
def _glossary(language: str) -> _Glossary:
    return _Glossary(language)


def scan(texts: list[str], language: str) -> Scanned:
    """The words and terms of plain texts in one language. Not for use by two threads at once."""
    glossary = _glossary(language)
    if len(glossary) > (_CHUNKS_KEPT if language == "en" else _CHUNKS_KEPT // 8):
        glossary.forget()
    text = b" \x00 ".join([text.encode().replace(_END, b"\x01") for text in [*texts, ""]])
    text = _WEB_ADDRESS.sub(b" ", text).translate(_FOLD)
    # Most full stops end a sentence; taking those out leaves fewer distinct chunks.
    return glossary.scan(text.replace(b". ", b"  ").split())
