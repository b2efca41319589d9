"""A short cut for the ordinary RSS 2.0 item, which is most of all items: one pattern, and no tree.

Building and walking a tree is over half of the cost of parsing. An item is taken here only when the tree reader
would give the same answer; any other stays in the document for that reader.
"""

import re

from streams.feeds.dates import parse_date
from streams.feeds.parsing import fields
from streams.feeds.parsing.encoding import undo_double_encoding
from streams.feeds.parsing.limits import MAX_ITEMS, check_items
from streams.records import Item
from streams.text.markup import decode_entities, plain_title

# Stands in the document for a run of items that were taken out of it.
PLACEHOLDER = "feedpulse-plain-items"

_CDATA = r"<!\[CDATA\[[^\]]*+(?:\](?!\]>)[^\]]*+)*+\]\]>"
_TEXT = rf"[^<]*+(?:{_CDATA}[^<]*+)*+"
# Children that the tree reader would look at even when the usual ones are all there.
_TELLING = r"atom|a10|[^ >:]*+:(?:language|subject|author|creator|category)"
_NOT_EXTENSIONS = (
    "title|link|description|guid|pubdate|author|category|comments|enclosure|source|language|item|entry"
    "|id|updated|published|summary|content|contributor|rights|issued|modified"
)


def _once(group: int, pattern: str = _TEXT) -> str:
    """A capturing group that fails the match if it has captured already."""
    return f"(?({group})(?!)|({pattern}))"


_CHILD = "|".join(
    (
        rf"title>{_once(1)}</title>",
        rf"link>{_once(2)}</link>",
        rf"description>{_once(3)}</description>",
        rf"guid(?: isPermaLink=[^>/]*+)?>{_once(4)}</guid>",
        rf"pubDate>{_once(5)}</pubDate>",
        rf"dc:creator>{_once(6)}</dc:creator>",
        rf"author>{_once(7)}</author>",
        rf"(c)ategory(?: domain=[^>]*+)?(?<!/)>{_TEXT}</category>",
        r"(?:enclosure [^>]*+(?<=/)>|(?:enclosure|comments|source)(?: [^>]*+)?(?<!/)>"
        rf"{_TEXT}</(?:enclosure|comments|source)>)",
        r"(?P<mixed>atom):link [^>]*+(?:(?<=/)>|></atom:link>)",
        rf"(?!{_TELLING}|(?i:{_NOT_EXTENSIONS})[\s/>])(?P<extension>[\w:-]++)[^>]*+"
        rf"(?:(?<=/)>|(?<!/)>[^<]*+(?:(?:{_CDATA}|<(?!/(?P=extension)>|!|item|category))[^<]*+)*+</(?P=extension)>)",
    )
)
_ITEM = re.compile(rf"<item>(?:\s*+<(?:{_CHILD})){{1,100}}\s*+</item>\s*+".encode())
_CATEGORY = re.compile(rf"<(?:category[^>]*+>({_TEXT})</category>|{_CDATA[1:]})".encode())
_SUBSTITUTE = re.compile(
    rb"<(?:[\w-]++:(?:title|description|encoded|summary|subtitle|body|date|issued|modified|created)|body|fullitem|date)",
    re.IGNORECASE,
)
_LONGEST_ITEM = 1 << 16
_MOST_MISSES = 8  # a feed with some odd items tends to have many
_SECTIONS = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)

Run = list[Item]


def take_plain_items(utf8: bytes) -> tuple[bytes, list[Run]]:
    """The document with a placeholder for each run of ordinary items, and those items, less what they inherit."""
    pieces: list[bytes] = []
    runs: list[Run] = []
    kept = misses = 0
    position = utf8.find(b"<item>")
    while position >= 0 and misses < _MOST_MISSES:
        run: Run = []
        start = position
        while (match := _ITEM.match(utf8, position, position + _LONGEST_ITEM)) and (item := _item(match)):
            run.append(item)
            position = match.end()
            if len(run) > MAX_ITEMS:
                check_items(len(run))
        if run:
            pieces += (utf8[kept:start], f'<item {PLACEHOLDER}=""/>'.encode())
            runs.append(run)
            kept = position
        misses += 1
        position = utf8.find(b"<item>", position + 1)
    return b"".join((*pieces, utf8[kept:])), runs


def _item(match: re.Match[bytes]) -> Item | None:
    """None when a field is lacking that another child may supply, or that depends on the rest of the document."""
    title, link, description, guid, date, creator, author, categories, mixed, extension = match.groups(b"")
    item = Item(
        guid=_text(guid),
        title=plain_title(_prose(title)),
        description=_prose(description),
        link=_text(link),
        published=parse_date(_text(date)),
        extended=bool(extension) or match.start(6) >= 0,
        mixed=bool(mixed),
    )
    if not item.link or (date and not item.published):
        return None
    complete = item.title and item.description and item.published
    if extension and not complete and _SUBSTITUTE.search(match[0]):
        return None
    if creator or author:
        item.author = fields.person(_text(creator)) or fields.person(_text(author))
    if categories:
        item.categories = fields.categories([_text(name) for name in _CATEGORY.findall(match[0]) if name])
    return item


def _prose(raw: bytes) -> str:
    text = _text(raw)
    return text if text.isascii() else undo_double_encoding(text)


def _text(raw: bytes) -> str:
    """Character data as an XML parser gives it, stripped."""
    text = raw.decode().strip()
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "<" not in text:
        return _unescaped(text).strip() if "&" in text else text
    if text.startswith("<") and text.find("]]>") == len(text) - 3:
        return text[9:-3].strip()
    return "".join(part if index % 2 else _unescaped(part) for index, part in enumerate(_SECTIONS.split(text))).strip()


def _unescaped(text: str) -> str:
    """Escaped HTML is dense with these four, and replacing them is far quicker than a call for each."""
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"')
    text = text.replace("&amp;", "\0")  # so that what it escapes is not decoded as well
    return (decode_entities(text) if "&" in text else text).replace("\0", "&")
