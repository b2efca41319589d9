"""What is written as part of a word and is no part of it: 's, l', Korean particles, Arabic and Hebrew prefixes.

A term takes off only what is surely attached. Matching also tries the doubtful readings, since there the query says
which word is meant.
"""

import re

HEBREW_START = "\u0590"  # in the scripts before it, only an apostrophe attaches something to a word

_ENGLISH_CLITIC = re.compile(r"\.?'(?:s|re|ve|ll|d|m)$", re.IGNORECASE)
_ELISION = re.compile(r"^(?:[cdjlmnstv]|\w*qu|un|[a-z]{1,3}ll|quest|anch)'", re.IGNORECASE)  # l'eau, dell'arte
_CASE_ENDING = re.compile(r"(?<=\w\w)'.*")  # İstanbul'da, Apple'a
_AROUND_APOSTROPHE = dict.fromkeys(("fr", "it", "ca"), _ELISION) | dict.fromkeys(("tr", "az", "pl"), _CASE_ENDING)

_ARABIC_ARTICLE = re.compile(r"^[وف]?(?:[بك]?ال|لل)(?=...)")
_ARABIC_PREFIXES = re.compile(r"[وف]?[بكل]?(?:ال|(?<=ل)ل)?")
_HEBREW_PREFIXES = re.compile(r"ו?(?:כ?ש)?[בכלמ]?ה?")

# Several Korean particles have one form after a consonant and another after a vowel, which tells them from a noun's
# own last syllable.
_AFTER_CONSONANT = (
    "이 은 을 과 과의 과는 으로 으로는 으로도 으로서 으로써 으로의 으로부터 이다 이라고 이라는 이며 이었다"
)
_AFTER_VOWEL = "가 는 를 와 와의 와는 로 로는 로도 로서 로써 로의 로부터 라고 라는 였다"
_AFTER_EITHER = """
의 에 에는 에도 에서 에서는 에서도 에서의 에게 에게는 에게도 에게서 께서 한테 까지 까지는 부터 부터는 보다 처럼 마다
조차 마저 입니다 들 들이 들은 들을 들의 들과 들도 들에게
하다 한다 했다 하는 하고 하며 하기 하여 해야 했던 합니다 했습니다 했다고 한다고 된다 됐다 되는 되고
"""
_DOUBTFUL = "도 만 만의 만을 만이 나 이나 랑 이랑 엔 선 서 뿐 요 야 다 란 이란 인 한 할 해 된 될 측 발 산"
_SURE_PARTICLES = {
    after_consonant: frozenset(f"{particles} {_AFTER_EITHER}".split())
    for after_consonant, particles in ((True, _AFTER_CONSONANT), (False, _AFTER_VOWEL))
}
_PARTICLES = frozenset(_DOUBTFUL.split()).union(*_SURE_PARTICLES.values())
_LONGEST_PARTICLE = max(map(len, _PARTICLES))
_NOUN_ENDINGS = ("주의", "회의", "협의", "합의", "논의", "어린이", "고양이", "마을")
_FINAL_L = 8  # after which 로 takes its form for vowels


def bare(word: str, language: str) -> str:
    """A word as written, less what is surely attached to it."""
    if "'" in word:
        word = _ENGLISH_CLITIC.sub("", _AROUND_APOSTROPHE.get(language, _ENGLISH_CLITIC).sub("", word))
    if word.isascii():
        return word
    if _is_hangul(word):
        return _without_particle(word)
    return _ARABIC_ARTICLE.sub("", word) if language == "ar" else word


def readings(word: str, language: str) -> list[str]:
    """The word itself, and every word that it may be with something attached."""
    if _is_hangul(word):
        cuts = range(max(1, len(word) - _LONGEST_PARTICLE), len(word))
        return [word, *(word[:cut] for cut in cuts if word[cut:] in _PARTICLES)]
    if language not in ("fa", "ur") and (prefixes := _ARABIC_PREFIXES.match(word)) and prefixes[0]:
        return [word[cut:] for cut in range(prefixes.end() + 1) if not cut or len(word) - cut >= 3]
    if (prefixes := _HEBREW_PREFIXES.match(word)) and prefixes[0]:
        return [word[cut:] for cut in range(prefixes.end() + 1) if not cut or len(word) - cut >= 3]
    return list(dict.fromkeys([word, bare(word, language)]))


def _is_hangul(word: str) -> bool:
    return "\uac00" <= word[:1] <= "\ud7a3"


def _without_particle(word: str) -> str:
    if word.endswith(_NOUN_ENDINGS):
        return word
    if word in _PARTICLES:  # of a name in Latin letters, or of a number
        return ""
    for cut in range(max(2, len(word) - _LONGEST_PARTICLE), len(word)):
        final = (ord(word[cut - 1]) - 0xAC00) % 28
        after_consonant = final != 0 and not (final == _FINAL_L and word[cut] == "로")
        if word[cut:] in _SURE_PARTICLES[after_consonant]:
            return word[:cut]
    return word
