"""Dates as publishers write them. What is partial, ambiguous or a placeholder is no date, and never the present."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from math import floor

from dateutil import parser

from streams.feeds import budget
from streams.feeds.date_names import MONTHS, THAI_MONTHS, find_zone, without_accents
from streams.times import DAY

_MAX_LENGTH = 100
# Software's "no date" is year 1, 1601, 1753, 1899, 1900, 1904 or 9999, an end of 32-bit time, or the epoch in any zone.
_EARLIEST = int(datetime(1905, 1, 1, tzinfo=UTC).timestamp())
_LATEST = int(datetime(2200, 1, 1, tzinfo=UTC).timestamp())
_ENDS_OF_TIME = (2**31 - 1, 2**32 - 1)

_RFC_822 = re.compile(r"(?:\w{3}, )?(\d\d? \w{3} (?:19|20)\d\d) ([\d:]{5,8}) ([+-]\d\d[0-5]\d|[A-Z]{3})")
_RFC_822_ZONES = {"GMT": "Z", "UTC": "Z", "EST": "-05", "EDT": "-04", "PST": "-08", "PDT": "-07"}
_UNIX = re.compile(r"(\d{9,10})(?:\.\d+)?|(\d{10})(?:\d{3}){1,3}")
_DAY_AND_MONTH = re.compile(r"(?<![\d:+./-])(\d\d?) ?([/. -]) ?(\d\d?) ?\2 ?(?:\d{4}|\d\d)(?![\d:])")
_HOUR_24 = re.compile(r"(?<![\d:+-])24(?=:\d\d)")
_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH_MONTHS = [names[0] for names in parser.parserinfo.MONTHS]
_THAI_MONTH = re.compile("|".join(map(re.escape, THAI_MONTHS)))
# Spellings that dateutil refuses or misreads, and what it needs instead.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\d) ?[h时時시分분] ?(?=\d)", ":"),
        (r"(?:上午|午前|오전) ?([\d:]+)", r" \1 am"),
        (r"(?:下午|午後|오후) ?([\d:]+)", r" \1 pm"),
        (r"(?<![^\W\d])([ap])\.? ?m\b\.?", r" \1m "),
        (r"(?<![\d:])(\d\d?) +(?=[ap]m )", r"\1:00 "),
        (r"(?<![\d:])((?:1[3-9]|2\d):[\d:]+) +pm ", r"\1 "),
        (r"(?<=/\d{4}):", " "),  # 05/Mar/2024:16:30:00
        (r"^([^:]*\d\d[^:]*(?:[^.] |\dt)\d\d?)\.(\d\d)\.(\d\d)(?![\d.])", r"\1:\2:\3"),
        (r"^([^:]*\d[^:]*[ t]\d\d?)\.(\d\d)(?![\d.])", r"\1:\2"),
        (r"(?<=:\d\d) ?([+-]) ?(\d\d:?\d\d)(?::00)?$", r" \1\2"),
        (r"(?<=:\d\d:\d\d)[,:](?=\d)", "."),
        (r"(?<=\D)\.| - |,", " "),
        (r"(?<=\d)\. (?=\d\d?\.|\d{4})", "."),
        (r"(?:gmt|utc?) ?(?=[+-])", ""),  # dateutil takes GMT+1 for west of Greenwich, as POSIX does
        (r"(?<=[+-])(?=\d:?\d\d$)", "0"),
        (r"^([^:]*[\d.]) ?(\+[\d:]{4,5}| -\d{4})$", r"\1 00:00 \2"),  # an offset needs a time before it
    )
]


class _Years(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Independent of today's date. Thai feeds count from the Buddhist era."""
        if year < 100 and not century_specified:
            return year + (2000 if year < 69 else 1900)
        return year - 543 if 2500 <= year < 2700 else year


_parse = parser.parser(_Years()).parse


def parse_date(text: str, day_first: bool | None = None, *, language: str = "") -> int | None:
    """Unix seconds. A date without a zone is in UTC. 05/03/2024 needs `day_first`, or a `language` that settles it."""
    text = text.strip()
    if not 0 < len(text) <= _MAX_LENGTH:
        return None
    try:
        moment = _standard(text) or _free_form(text, day_first, language.lower().replace("_", "-"))
        time = floor((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
    except (ValueError, ArithmeticError):
        return None
    return time if (DAY < time < _LATEST or _EARLIEST <= time < -DAY) and time not in _ENDS_OF_TIME else None


def _standard(text: str) -> datetime | None:
    """ISO 8601 and RFC 822 are nearly all dates, and the standard library reads them many times faster."""
    try:
        if text[4:5] == "-" and text[10:11] in "T ":
            return datetime.fromisoformat(text)
        if match := _RFC_822.fullmatch(text):  # email.utils would add a quarter to the cost of parsing a feed
            day, clock, zone = match.groups()
            return datetime.fromisoformat(f"{_iso_day(day)}T{clock}{_RFC_822_ZONES.get(zone, zone)}")
    except (ValueError, KeyError):
        pass
    return None


@lru_cache(maxsize=1024)
def _iso_day(text: str) -> str:
    """2024-03-05 for "5 Mar 2024". Cached, because most items are from the same few days."""
    day, month, year = text.split()
    return f"{year}-{MONTHS[month.lower()]:02}-{day:0>2}"


def _free_form(text: str, day_first: bool | None, language: str) -> datetime:
    text = unicodedata.normalize("NFKC", text)
    budget.spend(100 + 4 * len(text), "dates in no standard form")
    text = " ".join(text.lower().replace("−", "-").split())
    if match := _UNIX.fullmatch(text):
        return datetime.fromtimestamp(int(match[1] or match[2]), UTC)
    english, days_later = _HOUR_24.subn("00", _in_english(text), 1)  # 24:00 is the next day's 00:00
    if re.search(r"[a-z] +-?00\d\d ", english):
        raise ValueError("a placeholder year, which dateutil would move to this century")
    day_first = _is_day_first(english, day_first, language) if not re.search("[A-Z]", english) else False
    moment = _parse(english, datetime(1, 1, 1), dayfirst=day_first)
    # dateutil fills what is missing from its default, so a second default shows whether it did.
    if 1 in (moment.day, moment.month) and moment != _parse(english, datetime(1, 3, 3), dayfirst=day_first):
        raise ValueError("a partial date")
    moment += timedelta(days=days_later)
    # A zone is looked for only after the time, since short words before it are weekdays.
    tail = text.partition(":")[2] or re.sub(r".*\d", "", text)
    return moment if moment.tzinfo else moment.replace(tzinfo=find_zone(tail, language))


def _in_english(text: str) -> str:
    """The numbers, the month, and am or pm. Weekdays, zones and other words are left out."""
    text = _THAI_MONTH.sub(lambda name: f" {_ENGLISH_MONTHS[THAI_MONTHS[name[0]] - 1].lower()} ", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = text if text.isascii() else without_accents(text)
    # The last name, because a weekday comes first and "mar" is Tuesday in several languages.
    month = max((word.start() for word in _WORD.finditer(text) if word[0] in MONTHS), default=None)

    def translate(word: re.Match[str]) -> str:
        if word.start() == month:
            return _ENGLISH_MONTHS[MONTHS[word[0]] - 1]
        return word[0] if word[0] in ("am", "pm") and text[: word.start()].rstrip()[-1:].isdigit() else " "

    return re.sub(r"[^\w:+./-]|_", " ", _WORD.sub(translate, text)).strip(" ./-")


def _is_day_first(text: str, day_first: bool | None, language: str) -> bool:
    """For a date in numbers alone. English without a country does not say, but nobody puts dots after a month."""
    found = _DAY_AND_MONTH.search(text)
    if not found or re.match(r"\d{4}", text):
        return False
    first, second = int(found[1]), int(found[3])
    if first > 12 or second > 12 or first == second:
        return first > 12
    if day_first is not None:
        return day_first
    if language not in ("", "en", "en-ca"):
        return language != "en-us"
    if found[2] != ".":
        raise ValueError("day or month first")
    return True
