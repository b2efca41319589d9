"""Dates as publishers write them. What is partial, ambiguous or a placeholder is no date, and never the present."""

import re
import unicodedata
from datetime import UTC, date, datetime
from functools import lru_cache

from streams.feeds.date_names import MONTHS, OFFSETS, SPELLED_OUT, named_zone

_DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_LONGEST = 100
# Software's "no date" is year 1, 1601, 1753, 1899, 1900, 1904 or 9999, an end of 32-bit time, or the epoch in any zone.
_EARLIEST = int(datetime(1905, 1, 1, tzinfo=UTC).timestamp())
_LATEST = int(datetime(2200, 1, 1, tzinfo=UTC).timestamp())
_ENDS_OF_TIME = (2**31 - 1, 2**32 - 1)

_RFC_822_DAY = re.compile(r"(?:\w\w\w, )?(\d\d?) (\w\w\w) ([12][089]\d\d)")
_RFC_822_ZONE = re.compile(r"([+-])(\d\d)(\d\d)|([A-Z]{1,4})")
_MINUTES = {f"{hour:02}:{minute:02}": hour * 3600 + minute * 60 for hour in range(24) for minute in range(60)}
_SECONDS = {f":{second:02}": second for second in range(60)} | {"": 0}
_UNIX = re.compile(r"(\d{9,10})(?:\.\d+)?|(\d{10})(?:\d{3}){1,3}")
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)(?:[t ]?(\d\d)(\d\d)(\d\d)?)?(?![\d:])")
_SERVER_LOG = re.compile(r"(?<=/\d{4}):")  # 05/Mar/2024:16:30:00
_CLOCK = re.compile(
    r"(?<![\d:+])(\d\d?)(?:(?: ?[:h时時시] ?)(\d\d?)(?:[:分분] ?(\d\d?)(?:[.,:]\d+)?)?(?!\d)|(?= ?[ap]\.?m\b))"
    r"(?: ?([ap])\.? ?m\b\.?)?"
)
_DOTTED_CLOCK = re.compile(r"(?<=[ t])(\d\d?)\.(\d\d)(?:\.(\d\d))?(?![\d.])")
_OFFSET = re.compile(r"(?:^ ?|(?<=[a-z ]))([+-])(?: (?=\d\d:?\d\d))?(\d\d?):?(\d\d)?(?::00)?(?![\d/.-])")
_FINAL_ZONE = re.compile(r" [+-]\d{4}$|\+[\d:]{4,5}$| [a-z]+$")
_WORD = re.compile(r"[^\W\d_]+")
_ZONE_WORD = re.compile(r"[^\W\d]+(?:/[a-z_-]+){0,2}")
_NUMBER = re.compile(r"\d+")
_EAST_ASIAN_HALVES = {"上午": "a", "午前": "a", "오전": "a", "下午": "p", "午後": "p", "오후": "p"}


def parse_date(text: str, day_first: bool | None = None) -> int | None:
    """Unix seconds. A date without a zone is in UTC. `day_first` settles 05/03/2024, which is otherwise no date."""
    text = text.strip()
    if len(text) > _LONGEST:
        return None
    try:
        # ISO 8601 and RFC 822 are nearly all dates.
        if text[4:5] == "-" and text[10:11] in "T ":
            moment = datetime.fromisoformat(text)
            time = int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() // 1)
        else:
            day, clock, zone = text.rsplit(" ", 2)
            time = _rfc_822_midnight(day, zone) + _MINUTES[clock[:5]] + _SECONDS[clock[5:]]
    except (ValueError, KeyError):
        try:
            time = _unusual(text, day_first)
        except (ValueError, OverflowError):
            return None
    return time if (_DAY < time < _LATEST or _EARLIEST <= time < -_DAY) and time not in _ENDS_OF_TIME else None


@lru_cache(maxsize=8192)
def _rfc_822_midnight(before: str, after: str) -> int:
    """From what stands either side of the time of day, which few of a feed's items differ in."""
    day, zone = _RFC_822_DAY.fullmatch(before), _RFC_822_ZONE.fullmatch(after)
    if not day or not zone:
        raise ValueError("not RFC 822")
    offset = OFFSETS[zone[4].lower()] if zone[4] else _offset(zone[1], zone[2], zone[3])
    return (date(int(day[3]), MONTHS[day[2].lower()], int(day[1])).toordinal() - _EPOCH) * _DAY - offset


def _unusual(text: str, day_first: bool | None) -> int:
    """Take out the time of day, then the zone; what remains is the day. Raises ValueError."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().replace("−", "-").split())
    text = _COMPACT.sub(lambda match: "{}-{}-{} {}:{}:{}".format(*match.groups("00")), text, count=1)
    text = _SERVER_LOG.sub(" ", text)
    if match := _UNIX.fullmatch(text):
        return int(match[1] or match[2])
    clock = _CLOCK.search(text)
    if not clock or text[: clock.start()].endswith(("gmt-", "utc-")):
        text = _DOTTED_CLOCK.sub(lambda match: "{}:{}:{}".format(*match.groups("00")), text, count=1)
        clock = _CLOCK.search(text)
    if clock:
        before, after, seconds = text[: clock.start()], text[clock.end() :], _time_of_day(clock)
    else:
        cut = zone.start() if (zone := _FINAL_ZONE.search(text)) else len(text)
        before, after, seconds = text[:cut], text[cut:], 0

    offset = None
    if match := _OFFSET.search(after):
        offset = _offset(*match.groups("0"))
        after = f"{after[: match.start()]} {after[match.end() :]}"
    day = _calendar_day(f"{before} {after}", day_first)
    if offset is None:
        offset = _named_offset(after, day, seconds)
    return (day.toordinal() - _EPOCH) * _DAY + seconds - offset


def _time_of_day(clock: re.Match[str]) -> int:
    hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
    half = clock[4] or next((half for word, half in _EAST_ASIAN_HALVES.items() if word in clock.string), None)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError("no such time")
    return hour * 3600 + minute * 60 + second


def _offset(sign: str, hours: str, minutes: str) -> int:
    if int(hours) > 23 or int(minutes) > 59:
        raise ValueError("no such offset")
    return (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)


def _named_offset(text: str, day: date, seconds: int) -> int:
    spelled = [short for name, short in SPELLED_OUT.items() if name in text]
    for word in spelled + _ZONE_WORD.findall(text):
        if word in OFFSETS:
            return OFFSETS[word]
        if zone := named_zone(word):
            offset = zone.utcoffset(datetime(day.year, day.month, day.day, min(seconds // 3600, 23)))
            return int(offset.total_seconds()) if offset else 0
    return 0


def _calendar_day(text: str, day_first: bool | None) -> date:
    numbers = _NUMBER.findall(text)
    bare = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    months = [MONTHS[word] for word in _WORD.findall(bare) if word in MONTHS]
    if months and len(numbers) == 2:
        # The last name, because a weekday comes first and "mar" is Tuesday in several languages.
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return date(_year(year), months[-1], int(day))
    first, second, third = numbers
    if len(first) == 4:
        return date(int(first), int(second), int(third))
    if int(first) > 12 or int(second) > 12 or int(first) == int(second):
        day_first = int(first) > 12
    elif day_first is None:
        if f"{first}.{second}." not in text.replace(" ", ""):
            raise ValueError("day or month first")
        day_first = True  # nobody writes the month first with dots
    day, month = (first, second) if day_first else (second, first)
    return date(_year(third), int(month), int(day))


def _year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) < 69 else 1900)
    # Thai feeds count years from the Buddhist era.
    return int(digits) - 543 if 2500 <= int(digits) < 2700 else int(digits)
