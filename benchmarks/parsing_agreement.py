"""Agreement with feedparser on wild feeds and on its own suite: python -m benchmarks.parsing_agreement [--list]."""

import calendar
import sys
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import feedparser
from bs4 import BeautifulSoup

from streams.feeds.parsing import NotAFeed, parse
from tests.support.needs import DATA

FIELDS = ("count", "title", "link", "date")
Values = tuple[str, str, int | None]
Comparison = tuple[str, str, object, object]  # document, field, ours, theirs


def wild() -> Iterator[tuple[str, bytes]]:
    """The XML documents: feedparser 6.0 does not read JSON Feed."""
    for path in sorted((DATA / "wild").glob("*/*")):
        body = path.read_bytes()
        if not body.lstrip().startswith(b"{"):
            yield f"{path.parent.name}/{path.name}", body


def suite() -> Iterator[tuple[str, bytes]]:
    with tarfile.open(DATA / "feedparser-suite.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".xml") and (file := archive.extractfile(member)):
                yield member.name, file.read()


def ours(body: bytes) -> list[Values]:
    try:
        return [(item.title, item.link, item.published) for item in parse(body).items]
    except NotAFeed:
        return []


def theirs(body: bytes) -> list[Values]:
    return [(_title(entry), entry.get("link", ""), _date(entry)) for entry in feedparser.parse(body).entries]


def _title(entry: Any) -> str:
    """feedparser leaves HTML titles as HTML; a third party turns them into text."""
    title = entry.get("title", "")
    if "html" in entry.get("title_detail", {}).get("type", ""):
        title = BeautifulSoup(f"<div>{title}</div>", "html.parser").get_text()
    return " ".join(title.split())


def _date(entry: Any) -> int | None:
    dates = (dict.get(entry, f"{kind}_parsed") for kind in ("published", "updated", "created"))
    return next((calendar.timegm(date) for date in dates if date), None)


def compare(documents: Iterable[tuple[str, bytes]]) -> Iterator[Comparison]:
    """Each document's item count, then each item's fields, paired by position."""
    for name, body in documents:
        mine, other = ours(body), theirs(body)
        yield name, "count", len(mine), len(other)
        for left, right in zip(mine, other, strict=False):
            for field, one, another in zip(FIELDS[1:], left, right, strict=True):
                yield name, field, one, another


def main() -> None:
    if not (DATA / "wild").exists():
        sys.exit(f"no feeds in {DATA / 'wild'}: set FEEDPULSE_DATA")
    for label, documents in (("wild", wild()), ("suite", suite())):
        comparisons = list(compare(documents))
        compared = Counter(field for _, field, _, _ in comparisons)
        differences = [comparison for comparison in comparisons if comparison[2] != comparison[3]]
        differing = Counter(field for _, field, _, _ in differences)
        for field in FIELDS:
            same = compared[field] - differing[field]
            print(f"{label:6}{field:6}{same:7,} of {compared[field]:5,}{same / compared[field]:9.2%}")
        if "--list" in sys.argv:
            for name, field, one, another in differences:
                print(f"  {name} {field}: ours {one!r}, feedparser's {another!r}")


if __name__ == "__main__":
    main()
