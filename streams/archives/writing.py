"""Rows as the JSON Lines that `analyze` reads fastest."""

import itertools
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import msgspec

from streams.records import Row


class _Line(msgspec.Struct, omit_defaults=True, gc=False):
    feed: str
    guid: str = ""
    title: str = ""
    description: str = ""
    link: str = ""
    published: datetime | None = None
    seen: datetime | None = None
    author: str = ""
    categories: tuple[str, ...] = ()
    language: str = ""
    extended: bool = False
    mixed: bool = False


def json_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    """Many lines at a time."""
    encode = msgspec.json.Encoder().encode_lines
    lines = map(_line, rows)
    while block := encode(itertools.islice(lines, 1_000)):
        yield block


def _line(row: Row) -> _Line:
    published = None if row.published is None else datetime.fromtimestamp(row.published, UTC)
    seen = None if row.time == row.published else datetime.fromtimestamp(row.time, UTC)
    return _Line(
        row.feed, row.guid, row.title, row.description, row.link, published, seen, row.author, row.categories,
        row.language, row.extended, row.mixed,
    )  # fmt: skip
