"""Documents made to be costly to parse, at any size."""

from collections.abc import Callable

from streams.feeds.parsing import NotAFeed, parse
from streams.text.markup import plain_text

ITEM = b"<rss><channel><item><link>x</link>%s</item></channel></rss>"
CHANNEL = b"<rss><channel><link>http://a/</link>%s</channel></rss>"
HTML = ITEM % b"<description><![CDATA[%s]]></description>"
JSON = b'{"version": "https://jsonfeed.org/version/1", "items": [%s]}'


def filled(frame: bytes, piece: bytes) -> Callable[[int], bytes]:
    return lambda size: frame % (piece * ((size - len(frame)) // len(piece)))


def numbered(frame: bytes, piece: bytes, most: int) -> Callable[[int], bytes]:
    """Each piece has its own number in place of "#", so that no cache helps."""

    def make(size: int) -> bytes:
        count = min(most, (size - len(frame)) // len(piece.replace(b"#", b"%d" % most)))
        return frame % b"".join(piece.replace(b"#", b"%d" % number) for number in range(count))

    return make


def items(children: bytes) -> Callable[[int], bytes]:
    return numbered(CHANNEL, b"<item>%s</item>" % children, 50_000)


SHAPES = {
    "elements": filled(ITEM, b"<a/>"),
    "elements after an error": filled(ITEM % b"&%s", b"<a/>"),
    "attributes": filled(ITEM % b"<title %s/>", b"a='' "),
    "nesting": filled(ITEM, b"<a>"),
    "stray end tags": filled(ITEM, b"x</a>"),
    "open brackets": filled(ITEM, b"<a "),
    "open quotes": filled(ITEM, b'<a b="<c> '),
    "open CDATA": filled(ITEM, b"<![CDATA["),
    "open comments": filled(ITEM, b"<!--"),
    "items": filled(b"<rss><channel>%s</channel></rss>", b"<item><link>x</link></item>"),
    "open items": filled(b"<rss><channel>%s", b"<item><title><![CDATA["),
    "categories": filled(ITEM, b"<category>x</category>"),
    "titles": filled(ITEM, b"<title/>"),
    "entities": filled(ITEM % b"<title>%s</title>", b"&eacute;"),
    "long namespace": lambda size: (ITEM % (b"<a/>" * (size // 8))).replace(
        b"<rss", b"<rss xmlns='%s'" % (b"x" * (size // 3))
    ),
    "long base": lambda size: (
        b"<rss><channel><link>http://a/%s/</link>%s</channel></rss>"
        % (b"x" * 280, b"<item><link>x</link></item>" * min(size // 40, 50_000))
    ),
    "stray bytes": filled(ITEM % b"<title>%s</title>", b"\xc3\xa9\xc3\xa9 \xff"),
    "HTML tags": filled(HTML, b"<p>x"),
    "HTML open quotes": filled(HTML, b'<a " x="'),
    "HTML open scripts": filled(HTML, b"<script <style/>"),
    "HTML relative links": filled(HTML, b"<a href='x'>"),
    "JSON nesting": filled(JSON, b"["),
    "JSON values": filled(JSON % b'{"tags": [%s0]}', b"[],"),
    "JSON open strings": filled(JSON, b'"\\'),
    "distinct attributes": numbered(ITEM % b"<enclosure %s/>", b"a#='' ", 400_000),
    "free-form dates": items(b"<date>3 mars 2024 25h#</date>" * 9),
    "relative links": items(b"<description>%s</description>" % (b"href='x#'" * 200)),
    "relative media": items(b"<media:content url='x#'/>" * 6),
    "titles encoded twice": items(("<title># %s</title>" % ("Ã© " * 100)).encode()),
    # The encoding of these is guessed, from every byte.
    "unlabelled Chinese": filled(ITEM % b"<title>%s</title>", b"\xb0\xc1"),
    "unlabelled HTML": filled(HTML % b"\xff%s", b'<a " x="'),
}


def outcome(body: bytes) -> str:
    try:
        return f"read {len([plain_text(item.description) for item in parse(body).items])}"
    except NotAFeed as error:
        return f"refused: {error}"
