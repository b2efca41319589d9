"""From keys back to words as people write them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from streams.analysis.trends.titles import key_of
from streams.text.terms import term_hash, terms

_MOST_PHRASES = 4
_TOKEN = re.compile(r"[^\s,;:!?\"“”()\[\]|/—–]+|\S")
_TRIMMINGS = re.compile(r"^\W+|['’][sS]\W*$|[.'‘’…»-]+$")
_HAN = re.compile("[\u3400-\u9fff]{3,}")

Phrase = tuple[int, ...]


def phrases(titles: Sequence[tuple[str, str]], keys: Sequence[int]) -> tuple[str, ...]:
    """The phrases that these titles, each with its language, make of the terms; the first term's phrase first."""
    spellings: dict[Phrase, list[tuple[bool, str]]] = defaultdict(list)
    for title, language in titles:
        is_title_case = not any(word.islower() and len(word) > 4 for word in title.split())
        for phrase, (is_first, text) in dict(_runs(title, language, keys)).items():
            spellings[phrase].append((is_title_case or is_first, text))
    chosen: list[str] = []
    said: set[int] = set()
    for key in keys:
        if key not in said and (options := [phrase for phrase in spellings if key in phrase]):
            commonest = max(len(spellings[phrase]) for phrase in options)
            usual = [phrase for phrase in options if 2 * len(spellings[phrase]) > commonest]
            best = max(usual, key=lambda phrase: (said.isdisjoint(phrase), len(phrase), len(spellings[phrase])))
            said.update(best)
            chosen.append(_plainest(spellings[best]))
    return tuple(chosen[:_MOST_PHRASES])


def _plainest(spellings: list[tuple[bool, str]]) -> str:
    """The commonest spelling, from places where a capital means a name if there are any."""
    telling = [text for is_forced, text in spellings if not is_forced]
    return Counter(telling or [text for _, text in spellings]).most_common(1)[0][0]


def _runs(title: str, language: str, keys: Collection[int]) -> Iterator[tuple[Phrase, tuple[bool, str]]]:
    """Every stretch of neighbouring words that have these keys, and whether it begins the title."""
    run: list[tuple[Phrase, str]] = []
    for place, token in enumerate(_TOKEN.findall(title)):
        found, word = _read(token, language)
        if not found or not any(key in keys for key in found):
            run = []
        elif _HAN.search(word):
            run = []
            yield from _runs_without_spaces(word, language, keys)
        else:
            run.append((found, word))
            phrase: Phrase = ()
            for length, (part, _) in enumerate(reversed(run), 1):
                phrase = part + phrase
                yield phrase, (place < length, " ".join(word for _, word in run[-length:]))
            if not token.endswith(word):
                run = []


def _runs_without_spaces(text: str, language: str, keys: Collection[int]) -> Iterator[tuple[Phrase, tuple[bool, str]]]:
    """Chinese terms are overlapping pairs of characters."""
    run: Phrase = ()
    for end in range(2, len(text) + 1):
        found, _ = _read(text[end - 2 : end], language)
        run = run + found if len(found) == 1 and found[0] in keys else ()
        for length in range(1, len(run) + 1):
            yield run[-length:], (False, text[end - length - 1 : end])


@lru_cache(maxsize=1 << 14)
def _read(token: str, language: str) -> tuple[Phrase, str]:
    return tuple(key_of(term_hash(term)) for term in terms(token, language)), _TRIMMINGS.sub("", token)
