"""From words to terms, which are what the vocabulary and stories count."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from Stemmer import Stemmer
from xxhash import xxh3_64_intdigest

from streams.text.affixes import HEBREW_START, bare
from streams.text.lexicon import CAPITAL_NAMES, base_form, is_uninflected_name, lemmas, stop_words
from streams.text.segmentation import HIRAGANA, split

LONGEST_TERM = 40

_VOWEL_POINTS = re.compile("[\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670]")  # optional in Hebrew and Arabic
# Japanese writes its grammar in hiragana, and the dictionary cuts it into short pieces.
_JAPANESE_ENDING = re.compile(
    f"[{HIRAGANA}]{{1,2}}|[っんぁぃぅぇぉゃゅょ].*|.*っ|(?:[しりきいれえ]?ま[しすせ]|でし)[{HIRAGANA}]*"
)

_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish",
    "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian",
    "it": "italian", "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil",
    "tr": "turkish", "yi": "yiddish",
}  # fmt: skip


def words(text: str) -> list[str]:
    """The case-folded words of a plain text, without its signs and its web and e-mail addresses."""
    return [part for word in split(text) if word[0] not in "+&." for part in folded(word).split(".")]


def terms(text: str, language: str = "en") -> list[str]:
    """A plain text's terms, in reading order."""
    return [term for word in split(text) if (term := term_of(word, language))]


def term_of(word: str, language: str = "en") -> str | None:
    """A word's base form or stem; None for a stop word, a number, a sign or a single letter."""
    return spelling_and_term(word, language)[1]


def spelling_and_term(word: str, language: str) -> tuple[str, str | None]:
    """A word as it would be shown, and its term."""
    if word.isalnum() and word < HEBREW_START:
        spelling, lower = word, folded(word, language)
    else:
        if folded(word, language) in stop_words(language) or word == "IT'S":
            return word, None
        spelling = bare(word, language)
        lower = folded(spelling, language)
        if "." in spelling and spelling.isupper():  # U.S. is US
            word, spelling, lower = spelling.replace(".", ""), f"{spelling}.", lower.replace(".", "")
        elif "." in lower or lower.endswith(("+", "#")) or _JAPANESE_ENDING.fullmatch(lower):
            return spelling, None
        else:
            word = spelling
    if word in CAPITAL_NAMES:
        return spelling, lower
    if lower in stop_words(language) or not 1 < len(lower) <= LONGEST_TERM or lower.isnumeric():
        return spelling, None
    return spelling, stem(lower, language)


def folded(word: str, language: str = "en") -> str:
    """A word without its capitals: Straße and STRASSE are one, and so are İstanbul and istanbul."""
    if language == "tr":
        word = word.replace("I", "ı")
    return word.lower() if word.isascii() else _VOWEL_POINTS.sub("", word.replace("İ", "i").casefold())


@lru_cache(maxsize=1 << 16)  # a word comes in several spellings, and for both terms and keys
def stem(word: str, language: str) -> str:
    """The base form or stem of a folded word. It is the word itself in a language that has no stemmer."""
    if language == "en" and (base := word if is_uninflected_name(word) else base_form(word)):
        return base
    return _stemmer(language)(word) or word


def has_stemmer(language: str) -> bool:
    return language in _STEMMERS


def term_hash(term: str) -> int:
    """64 bits, of which the lowest says whether WordNet knows the term."""
    return xxh3_64_intdigest(term.encode()) & ~1 | (term in lemmas())


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    if language not in _STEMMERS:
        return str
    stemmer = Stemmer(_STEMMERS[language], maxCacheSize=0)  # callers stem each distinct word once
    stem_word: Callable[[str], str] = stemmer.stemWord
    return stem_word
