"""From keys back to words as people write them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from streams.analysis.trends.titles import key_of
from streams.text.terms import term_hash, terms

_MOST_PHRASES = 4
_LONGEST_BRIDGE = 2  # other words inside a phrase, as in Fiddler on the Roof
# Chinese terms are overlapping pairs of characters, hence the look-ahead.
_WORD = re.compile(
    r"(?=([\u3400-\u9fff]{2})).|((?:[^\W\u3400-\u9fff]|[\u0300-\u036f\u0591-\u065f\u0900-\u0e4e]|\b[-.&]\b|\b['’](?![sS]\b)\b)+)"
)
_PAUSE = re.compile(r"[,;:!?|()\[\]\"“”—–]|\s[-'‘]|[.'’]\s")


def phrases(titles: Sequence[str], language: str, keys: Sequence[int]) -> tuple[str, ...]:
    """The terms as the first title has them, joined where half of the titles join them, in the order of `keys`."""
    lowered = [title.lower() for title in titles]
    found = sorted(_stretches(titles[0], language, {key: rank for rank, key in enumerate(keys)}, lowered))
    spelled = {text.lower(): text for _, text in found}.values()
    plain = [title for title in titles if any(len(word) > 4 and word.islower() for word in title.split())]
    return tuple(_recased(text, plain) for text in list(spelled)[:_MOST_PHRASES])


def acronyms(phrases: Sequence[str]) -> list[int]:
    """The keys under which long names may come back, as Silicon Valley Bank does as SVB."""
    names = [words for words in map(str.split, phrases) if len(words) >= 3 and all(word.istitle() for word in words)]
    return [key_of(term_hash("".join(word[0] for word in words).lower())) for words in names]


def _stretches(title: str, language: str, ranks: dict[int, int], lowered: list[str]) -> Iterator[tuple[int, str]]:
    """The title's phrases, each with the rank of its best term."""
    start = end = best = gap = 0
    for match in _WORD.finditer(title):
        left, right = match.span(match.lastindex or 0)
        word = title[left:right].lower()
        own = [ranks[key] for key in _keys(word, language) if key in ranks]
        if end and gap <= _LONGEST_BRIDGE and (own or (word.isdigit() and not gap)):
            longer = title[start:right].lower()
            if 2 * sum(longer in other for other in lowered) >= len(lowered) and not _PAUSE.search(longer):
                end, best, gap = right, min([best, *own]), 0
                continue
        gap += 1
        if own:
            if end:
                yield best, title[start:end]
            start, end, best, gap = left, right, min(own), 0
    if end:
        yield best, title[start:end]


def _recased(phrase: str, plain_titles: list[str]) -> str:
    """The spelling inside a title that is not in title case, where a capital means a name."""
    for title in plain_titles:
        start = title.lower().find(phrase.lower(), 1)
        text = title[start : start + len(phrase)]
        if start > 0 and text.lower() == phrase.lower() and (phrase.isupper() or not text.isupper()):
            return text
    return phrase


@lru_cache(maxsize=1 << 14)
def _keys(word: str, language: str) -> tuple[int, ...]:
    return tuple(key_of(term_hash(term)) for term in terms(word, language))
