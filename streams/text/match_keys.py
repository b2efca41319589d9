"""From words to the keys by which they are matched. A query's word matches where it shares a key with an item's.

Every word has the key of its English reading, so that a word as typed is found in any language: `ferry` for "Ferries".
In an item of another language it also has that language's stem, as in `pl/ukrain`. A stop word, a number or a sign is
kept behind an underscore, and a stop word's capitals make a second key, since nothing else tells "WHO" from "who".
Keys have no accents. In a script without spaces each character is a position of its own, so a query is found wherever
a dictionary would have cut the sentence.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from streams.text.affixes import HEBREW_START, bare, readings
from streams.text.lexicon import stop_words
from streams.text.segmentation import split, starts_unspaced
from streams.text.terms import folded, has_stemmer, stem

NO_TERM = "_"

Keys = tuple[str, ...]  # of one position

# After Latin and Greek letters, and in ё. Elsewhere a mark makes another letter, as in й.
_ACCENTS = re.compile("(?<=[a-z\u00e6-\u024f\u03b1-\u03c9\u0435])[\u0300-\u036f]+")
_VARIANTS = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | {"أ": "ا", "إ": "ا", "آ": "ا", "ى": "ي", "ی": "ي", "ک": "ك"}
)


def positions(word: str) -> Sequence[str]:
    """One result of `split`, as the positions that it takes."""
    if not starts_unspaced(word):
        return (word,)
    characters: list[str] = []
    for character in word:
        if characters and unicodedata.category(character) == "Mn":
            characters[-1] += character
        else:
            characters.append(character)
    return characters


def query_words(text: str) -> list[str]:
    """A query's text, position by position, as typed."""
    return [position for word in split(text) for position in positions(word)]


def word_keys(word: str, language: str) -> tuple[Keys, ...]:
    """The keys at each position of one result of `split`."""
    # Most different words are only letters and no stop words, so they need none of the other rules.
    if word.isalpha() and word < HEBREW_START and len(word) > 1:
        lower = folded(word)
        if lower not in stop_words("en") and lower not in stop_words(language):
            return (_stems(lower, word, language),)
    return tuple([item_keys(position, language) for position in positions(word)])


@lru_cache(maxsize=1 << 13)  # a character of Chinese is a position in many words, which then share its keys
def item_keys(word: str, language: str) -> Keys:
    """The keys of one position in an item."""
    if word.isascii() and word.isalnum():
        keys = list(_keys(word, language))
    else:
        keys = [key for reading in readings(word, language) for key in _keys(reading, language)]
    if not word.islower():
        written = _undotted(bare(word, language))
        if (lower := folded(written)) != written and (lower in stop_words("en") or lower in stop_words(language)):
            keys.append(NO_TERM + written)
    return tuple(dict.fromkeys(keys))


def query_keys(word: str, language: str) -> Keys:
    """The keys that find one position of a query in the items of a language, the English reading first.

    The word is folded, unless it is a stop word whose capitals matter.
    """
    return (NO_TERM + word,) if word != folded(word) else _keys(word, language)


def plain_form(word: str) -> str:
    """A word with its capitals, but without 's or the dots of initials."""
    return _undotted(bare(word, "en")) if "'" in word else _undotted(word)


def _keys(word: str, language: str) -> Keys:
    lower = folded(word)
    if lower not in stop_words("en"):
        lower = plain_form(lower)
    if lower in stop_words("en") or (lower.isascii() and (len(lower) < 2 or not any(map(str.isalpha, lower)))):
        return (NO_TERM + lower,)
    if starts_unspaced(lower) or lower.endswith(("+", "#")):
        return (lower,)
    return _stems(lower, bare(word, language), language)


def _stems(lower: str, written: str, language: str) -> Keys:
    english = stem(_unaccented(lower), "en")
    if language != "en" and has_stemmer(language):
        own = folded(written, language)
        if own and own not in stop_words(language):
            return english, f"{language}/{_unaccented(stem(own, language))}"
    return (english,)


def _undotted(word: str) -> str:
    return word.replace(".", "") if word[:1].isalpha() else word


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word))).translate(_VARIANTS)
