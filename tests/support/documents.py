"""Small feeds for the parser's tests."""

from pathlib import Path

from streams.feeds.parsing import parse

CASES = Path(__file__).parents[1] / "cases"
NAMESPACES = (
    'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:atom="http://www.w3.org/2005/Atom"'
    ' xmlns:media="http://search.yahoo.com/mrss/" xmlns:content="http://purl.org/rss/1.0/modules/content/"'
    ' xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:sy="http://purl.org/rss/1.0/modules/syndication/"'
)


def rss(*items, head=""):
    body = "".join(f"<item>{item}</item>" for item in items)
    return f'<rss version="2.0" {NAMESPACES}><channel><title>Harbour Notes</title>{head}{body}</channel></rss>'


def atom(*entries, head=""):
    body = "".join(f"<entry>{entry}</entry>" for entry in entries)
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Harbour Notes</title>{head}{body}</feed>'


def only_item(text, **options):
    (item,) = parse(text.encode(), **options).items
    return item
