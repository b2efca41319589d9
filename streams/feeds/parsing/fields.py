"""What every format shares: the limits, and the normalisation of fields."""

import re
from collections.abc import Iterable
from functools import lru_cache
from html import escape
from urllib.parse import urljoin

from streams.feeds import budget
from streams.feeds.parsing.cache import cached
from streams.field_limits import MAX_ADDRESS, MAX_CATEGORIES, MAX_FILES, MAX_LABEL, MAX_LANGUAGE, File
from streams.text.markup import decode_entities, plain_title

MAX_BYTES = 32 * 1024 * 1024
MAX_ITEMS = 50_000
MAX_DEPTH = 256  # also libxml2's own limit
MAX_NODES = 1_000_000  # elements and attributes, or JSON values: each takes far more memory than its bytes

WEB = ("https://", "http://")

_SCRIPT = re.compile(r"(?:javascript|vbscript|data):", re.IGNORECASE)
_USER_AND_QUERY = re.compile(r"(?<=//)[^/?#]*@|[?#].*", re.DOTALL)
_RELATIVE_HREF = re.compile(r"""href=(["'])(?![a-zA-Z]{2,10}:|#)([^"'<>]{1,2000})\1""")
_MAILBOX_THEN_NAME = re.compile(r"[^\s@]+@[^\s@]+ ?\((.+)\)")
_NAME_THEN_MAILBOX = re.compile(r"([^<(]+)[<(][^\s@]+@[^\s@]+[>)]")
# How a character of two bytes or more in UTF-8 looks when read as Windows-1252.
_DOUBLE_ENCODED = re.compile("[Â-ð][\x80-\xbfŒ-˜–-™](?:[\x80-\xbfŒ-˜–-™]|(?<=[Â-ß].))")
_AMOUNT = re.compile(r"([0-9]{1,15})(?:\.[0-9]*)?")
_MEDIA = {name: name for name in ("image", "audio", "video", "document", "executable")}  # Media RSS's
# A base is copied into every relative link, which could make a small document large.
_MAX_BASE_LENGTH = 300
_MAX_RELATIVE_LINKS = 200


class NotAFeed(Exception):
    """The message says what the document is instead, without quoting it."""


class PastLimit(NotAFeed):
    """The document may be a feed, but reading it would take too much."""


def check_items(count: int) -> None:
    if count > MAX_ITEMS:
        raise PastLimit(f"more than {MAX_ITEMS:,} items")


def fetch_base(url: str) -> str:
    """A feed's address as a base for links, which must not inherit its password or token."""
    return _USER_AND_QUERY.sub("", url[:MAX_ADDRESS])


def absolute(link: str, base: str) -> str:
    """The link resolved against the base, as written if there is none, or "" if it is no address."""
    link = link.strip()
    if link.startswith(WEB) and len(link) <= MAX_ADDRESS and "\n" not in link and ";" not in link:
        return link
    if len(link) > MAX_ADDRESS:
        return ""
    if not link.isprintable():
        link = "".join(map(str.strip, link.replace("\t", "\n").splitlines()))
    if "&amp;" in link or "&#" in link:
        link = decode_entities(link)
    if not link or link.startswith(WEB):
        return link
    if link.startswith("www.") or (link.startswith("//") and not base):
        return f"https://{link.removeprefix('//')}"
    budget.spend(20, "relative links")
    try:
        link = urljoin(base if len(base) <= _MAX_BASE_LENGTH else "", link)
    except ValueError:
        return ""
    return "" if _SCRIPT.match(link) else link


def with_absolute_links(html: str, base: str) -> str:
    if not base or "href=" not in html:
        return html
    return _RELATIVE_HREF.sub(lambda match: f'href="{escape(absolute(match[2], base))}"', html, _MAX_RELATIVE_LINKS)


def undo_double_encoding(text: str) -> str:
    """Repair "cafÃ©", which a publisher's own software or a wrong label made of UTF-8."""
    if text.isascii() or not _DOUBLE_ENCODED.search(text) or not budget.spend_if_spare(20 + len(text)):
        return text
    from ftfy import fix_encoding  # slow to import, and seldom needed

    return fix_encoding(text, decode_inconsistent_utf8=False)  # repairing parts of a text would spoil «IRMÃ»


def as_html(text: str) -> str:
    return escape(text.strip(), quote=False)


def label(text: str) -> str:
    return _label(text[:MAX_LABEL])


def person(text: str) -> str:
    """The name in "desk@example.org (Harbour Desk)" or "Harbour Desk <desk@example.org>"."""
    text = _label(text[:MAX_LABEL])
    if "@" in text and (match := _MAILBOX_THEN_NAME.fullmatch(text) or _NAME_THEN_MAILBOX.fullmatch(text)):
        return match[1].strip()
    return text


def categories(names: list[str]) -> tuple[str, ...]:
    return tuple({found: None for name in names[:MAX_CATEGORIES] if (found := _label(name[:MAX_LABEL]))})


@lru_cache(maxsize=4096)
def _label(text: str) -> str:
    """Cached, because a feed's authors and categories recur."""
    return plain_title(undo_double_encoding(text))


@cached
def media_type(text: str) -> str | None:
    return text.strip()[:MAX_LABEL] or None


def medium(declared: str, media_type: str | None) -> str | None:
    return _MEDIA.get(declared.strip().lower()) or _MEDIA.get((media_type or "").partition("/")[0].lower())


@cached
def amount(text: str) -> int | None:
    """Of bytes, pixels or seconds."""
    match = _AMOUNT.fullmatch(text.strip().replace(",", ""))
    return int(match[1]) if match else None


def distinct_files(files: Iterable[File]) -> tuple[File, ...]:
    """The first mention of each address. One more than the limit is kept, so that the item is marked as truncated."""
    found: dict[str, File] = {}
    for file in files:
        if file.url:
            found.setdefault(file.url, file)
        if len(found) > MAX_FILES:
            break
    return tuple(found.values())


def language(text: str) -> str:
    return text.strip()[:MAX_LANGUAGE]
