"""Rows from CSV and TSV, as spreadsheets, databases and scripts write them."""

import csv
import io
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from streams.archives.columns import Layout, layout_of
from streams.archives.lines import LONGEST_ROW, TOO_LONG, Reject
from streams.archives.rows import RowMaker
from streams.records import Row

_SEPARATORS = ",\t;|"
_TITLE_LINES = 50
_GROUP = 1_000
_PADDING = " \t\r\n\xa0\ufeff\x1a"
_QUOTED_CELL = re.compile(r'^\s*"(.*)"\s*$')
_MISSING = frozenset(("NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None", "<NA>", "-"))


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]
    layout: Layout


def find_header(head: str, columns: Mapping[str, str]) -> Header | None:
    """Among the first lines, the one that names the most fields, with the separator that makes it so."""
    best = None
    for number, line in enumerate(itertools.islice(io.StringIO(head, newline=""), _TITLE_LINES), 1):
        for separator in _SEPARATORS:
            names = next(csv.reader([line[:10_000].replace("\0", "")], delimiter=separator, skipinitialspace=True), [])
            layout = layout_of(names, columns)
            if len(layout.keys() - {"clock"}) > (len(best.layout) if best else 1):
                best = Header(number, separator, names, layout)
    return best


def from_table(texts: Iterable[str], header: Header, maker: RowMaker, reject: Reject) -> Iterator[list[Row]]:
    width = len(header.names)
    names = [name.strip() for name in header.names]
    titles = header.layout.get("title", [])
    rows = []
    for line, cells in _records(texts, header, reject):
        cells = [cell.strip(_PADDING) for cell in cells] + [""] * (width - len(cells))
        if not any(cells) or cells[:width] == names:  # files that were joined repeat the header
            continue
        if any(cells[width:]):
            reject(line, f"it has {len(cells)} cells under {width} column names")
            continue
        cells = ["" if cell in _MISSING and place not in titles else cell for place, cell in enumerate(cells)]
        try:
            rows.append(maker.from_cells(cells, header.layout))
        except ValueError as error:
            reject(line, str(error))
        if len(rows) >= _GROUP:
            yield rows
            rows = []
    yield rows


class _Lines:
    """Lines, of which those of the current record can be read again."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._fresh = itertools.chain.from_iterable(io.StringIO(text, newline="") for text in texts)
        self._returned: deque[str] = deque()
        self.taken: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        self.taken.append(self._returned.popleft() if self._returned else next(self._fresh))
        return self.taken[-1]

    def rewind(self) -> None:
        self._returned.extendleft(reversed(self.taken))
        self.taken.clear()


def _records(texts: Iterable[str], header: Header, reject: Reject) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line. A stray quote must not swallow the records after it."""
    csv.field_size_limit(LONGEST_ROW)
    lines = _Lines(texts)
    number = 1 + sum(1 for _ in itertools.islice(lines, header.line))
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    tabs = len(header.names) - 1
    while True:
        lines.taken.clear()
        try:
            cells = next(reader)
            swallowed = len(lines.taken) > 1 and all(line.count("\t") == tabs for line in lines.taken)
        except StopIteration:
            return
        except csv.Error:
            swallowed = True
        if swallowed and not (cells := _loosely(lines, header)):
            reject(number, TOO_LONG if len(lines.taken[0]) > LONGEST_ROW else "its quotes do not pair up")
        yield number, cells
        number += len(lines.taken)


def _loosely(lines: _Lines, header: Header) -> list[str]:
    """A record whose quotes are not CSV's: escaped with a backslash, part of the text, or followed by spaces."""
    separator, width = header.separator, len(header.names)
    if any('\\"' in line for line in lines.taken):
        lines.rewind()
        with suppress(csv.Error):
            cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, escapechar="\\", strict=True))
            if len(cells) == width:
                return cells
    lines.rewind()
    line = next(lines).rstrip("\r\n")
    with suppress(csv.Error):
        unpaired = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        bare = [_QUOTED_CELL.sub(r"\1", cell) for cell in line.split(separator)]
        for cells in (bare, unpaired):
            if len(cells) == width:
                return cells
    return []
