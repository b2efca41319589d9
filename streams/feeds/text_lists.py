"""Feed lists in plain text: an address a line, or a table."""

import csv
import io
import re
from collections.abc import Iterator

from streams.records import Listing
from streams.text.markup import collapse

_ADDRESS = re.compile(r"""(?<![\w:/=])(?:feed:)?https?://(?:(?![,;]https?://)[^\s"<>|])+""", re.IGNORECASE)
# Alone on its line, a search feed's address keeps the quotes and bars of its query.
_SEARCH = re.compile(r"""https?://[^\s"<>|?]+\?(?!.*[,;|]https?://)(?=.*["<>|])\S*""", re.IGNORECASE)
# In a table without a header. Addresses have commas too, so one ends an address only where a feed's usually ends.
_FURTHER_CELLS = re.compile(r"(/|[./](?:xml|rss|atom|json|feed))[,;](?!.*\.(?:xml|rss))[^/?=]*$")
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # lines
# Each column's usual headings, the best first, in lower case and without spaces or punctuation.
_COLUMNS = {
    "url": ("feedurl", "xmlurl", "rssurl", "feedaddress", "feedlink", "url", "address", "rss", "feed", "link", "uri"),
    "title": ("title", "name", "feedtitle", "feedname", "feed"),
    "groups": ("groups", "group", "folders", "folder", "categories", "category"),
    "source_type": ("sourcetype", "type"),
    "labels": ("labels",),
}

Placed = tuple[str, Listing]  # where in the file, and what stands there with its address unchecked


def read_text_list(text: str) -> Iterator[Placed]:
    """As a table if one of the first lines is a header that names the column of addresses."""
    lines = io.StringIO(text, newline=None).readlines()
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        if "://" in line or (line.startswith("#") and not any(separator in line for separator in _SEPARATORS)):
            continue
        separator = max(_SEPARATORS, key=line.count)
        headings = [collapse(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
        columns = _columns(headings)
        if "url" in columns and len(headings) > 1:
            return _read_table(lines, number + 1, separator, headings, columns)
        if "url" in columns:
            lines[number] = ""
    return _read_addresses(lines)


def _columns(headings: list[str]) -> dict[str, int]:
    keys = [re.sub(r"[\W_]", "", heading.lower()) for heading in headings]
    columns: dict[str, int] = {}
    for column, usual in _COLUMNS.items():
        if found := [keys.index(key) for key in usual if key in keys and keys.index(key) not in columns.values()]:
            columns[column] = found[0]
    return columns


def _read_table(
    lines: list[str], start: int, separator: str, headings: list[str], columns: dict[str, int]
) -> Iterator[Placed]:
    """Any column without a meaning of its own is a label."""
    labelled = {index: name for index, name in enumerate(headings) if name and index not in columns.values()}
    rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    for row in rows:
        cells = [collapse(cell) for cell in row]
        if not any(cells) or cells == headings or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        cells += [""] * (len(headings) - len(cells))
        values = dict.fromkeys(_COLUMNS, "") | {column: cells[index] for column, index in columns.items()}
        if values["url"].startswith("#"):
            continue
        pairs = (part.partition("=") for part in _parts(values["labels"]))
        labels = {name.strip(): value.strip() or "true" for name, _, value in pairs}
        yield (
            f"line {start + rows.line_num}",
            Listing(
                url=values["url"],
                title=values["title"],
                groups=_parts(values["groups"]),
                source_type=values["source_type"].lower(),
                labels=labels | {name: cells[index] for index, name in labelled.items() if cells[index]},
            ),
        )


def _parts(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, re.split("[;|]", cell)))))


def _read_addresses(lines: list[str]) -> Iterator[Placed]:
    """An address a line. Words beside it, such as a bullet, a name or a comment, are passed over."""
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if not line.strip(_SEPARATORS + '"[]{} ') or line.startswith(("#", "//")):
            continue
        for address in _addresses(line) or [line.partition(" #")[0]]:
            yield f"line {number}", Listing(url=address)


def _addresses(line: str) -> list[str]:
    line = re.split(r"\s#", line, maxsplit=1)[0]
    if _SEARCH.fullmatch(line):
        return [line]
    found = []
    for match in _ADDRESS.finditer(line):
        address = _FURTHER_CELLS.sub(r"\1", match[0].rstrip(",;")) if len(match[0]) < 2000 else match[0]
        found.append(address.removesuffix(")") if line.endswith("(", 0, match.start()) else address)
    return found
