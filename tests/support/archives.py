"""Small archives, and what is read from them."""

import json
from datetime import UTC, datetime

from streams.archives.archive import Archive

DAY = 86_400
MONDAY = 1_709_510_400  # 2024-03-04
NOW = MONDAY + 1_000 * DAY


def record(number, time=None, feed="https://a.example/feed", **fields):
    published = datetime.fromtimestamp(MONDAY + number * 60 if time is None else time, UTC)
    return {"feed": feed, "title": f"Item {number}", "published": f"{published:%Y-%m-%dT%H:%M:%SZ}", **fields}


def as_lines(records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def saved(folder, content, name="archive", **options):
    """An archive of one file, from its bytes, its text or its records."""
    content = as_lines(content) if isinstance(content, list) else content
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Archive([str(folder / name)], now=NOW, **options)


def rows_of(archive, **options):
    return [row for batch in archive.batches(**options) for row in batch.rows]
