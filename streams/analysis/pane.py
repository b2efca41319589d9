"""A pane: the new items of a stretch of stream time, reduced to columns.

The aggregator joins the panes of all partitions, sorts their items and cuts them anew, so where one pane ends and the
next begins never shows in a result.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntFlag

import msgspec
import numpy as np
from numpy.typing import NDArray

from streams.arrays import spans, strings


class Mark(IntFlag):
    """The fields an item has, and how it arrived."""

    TITLE = 1
    LINK = 2
    PUBLISHED = 4
    DESCRIPTION = 8
    LANGUAGE = 16
    AUTHOR = 32
    CATEGORY = 64
    GUID = 128
    EXTENDED = 256
    MIXED = 512
    HISTORY = 1024  # from a first document, a catch-up or a re-issue: counted, but never a trend
    REPLAYED = 2048  # an alert it causes notifies nobody


FIELDS = tuple(mark for mark in Mark if mark < Mark.HISTORY)

ITEM = np.dtype(
    [
        ("time", "<i8"),  # stream time
        ("key", "<u8"),  # a hash of feed and item, which orders the items of one second
        ("content", "<u8"),  # a hash of title and description; 0 when both are empty
        ("source", "<i4"),  # index into `sources`
        ("marks", "<u2"),
        ("language", "S3"),  # b"en", b"pl"; b"und" when unknown
        ("title_words", "<i4"),  # before stop words go
        ("description_words", "<i4"),
        ("title_terms", "<i4"),  # the first so many of its terms come from the title
        ("terms", "<i4"),
    ]
)


class Source(msgspec.Struct, frozen=True, order=True, array_like=True):
    """The feed that an item came from."""

    feed: str
    host: str
    domain: str  # registrable
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pane:
    """`occurrences` holds every item's terms in reading order, item after item, as indexes into the dictionary.

    The dictionary is `hashes` (ascending) with `names` beside it. It and `sources` may hold unused entries until
    `compact` drops them. The lowest bit of a hash is 1 for a term that WordNet knows.
    """

    items: NDArray[np.void] = field(default_factory=lambda: np.empty(0, ITEM))
    titles: NDArray[np.object_] = field(default_factory=strings)
    links: NDArray[np.object_] = field(default_factory=strings)
    cited: NDArray[np.object_] = field(default_factory=strings)  # addresses in the description, space-separated
    sources: Sequence[Source] = ()
    occurrences: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    hashes: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    names: NDArray[np.object_] = field(default_factory=strings)

    def __len__(self) -> int:
        return len(self.items)

    def starts(self) -> NDArray[np.int64]:
        """Where each item's terms begin in `occurrences`."""
        counts = self.items["terms"].astype(np.int64)
        starts: NDArray[np.int64] = np.cumsum(counts) - counts
        return starts

    def owners(self) -> NDArray[np.int32]:
        """For each occurrence, the index of its item."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.items["terms"])

    def groups(self, has_room_for: Callable[[str], bool]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        """Each group of a compact pane's sources that there is room for when its turn comes, and its items."""
        members = defaultdict(list)
        for number, source in enumerate(self.sources):
            for group in source.groups:
                members[group].append(number)
        for group, numbers in sorted(members.items()):
            if has_room_for(group):
                yield group, np.isin(self.items["source"], numbers)

    def take(self, which: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Pane":
        """Some of the items, in the order asked for."""
        items = self.items[which]
        starts = self.starts()[which]
        if isinstance(which, slice) and which.step is None and len(items):
            occurrences = self.occurrences[starts[0] : starts[-1] + items["terms"][-1]]
        else:
            occurrences = self.occurrences[spans(starts, items["terms"])]
        columns = self.titles[which], self.links[which], self.cited[which]
        return Pane(items, *columns, self.sources, occurrences, self.hashes, self.names)

    def in_order(self) -> "Pane":
        """Sorted in the one order that does not depend on partitions or batches."""
        return self.take(np.lexsort((self.items["key"], self.items["time"])))

    def cut(self, time: int) -> tuple["Pane", "Pane"]:
        """A sorted pane's items before a time, and the rest."""
        count = int(np.searchsorted(self.items["time"], time))
        return self.take(slice(count)), self.take(slice(count, None)).compact()

    def compact(self) -> "Pane":
        """The same items, with only the terms and sources that they use."""
        used = np.zeros(len(self.hashes), bool)
        used[self.occurrences] = True
        occurrences = (np.cumsum(used, dtype=np.int32) - 1)[self.occurrences]
        items = self.items.copy()
        kept, items["source"] = np.unique(items["source"], return_inverse=True)
        sources = [self.sources[index] for index in kept.tolist()]
        dictionary = self.hashes[used], self.names[used]
        return Pane(items, self.titles, self.links, self.cited, sources, occurrences, *dictionary)

    @staticmethod
    def join(panes: Sequence["Pane"]) -> "Pane":
        """One pane with the items of all, in the order given."""
        panes = [pane for pane in panes if len(pane)]
        if len(panes) < 2:
            return panes[0] if panes else Pane()
        hashes, first, places = np.unique(
            np.concatenate([pane.hashes for pane in panes]), return_index=True, return_inverse=True
        )
        renumbered = np.split(places.astype(np.int32), np.cumsum([len(pane.hashes) for pane in panes]))
        sources = sorted({source for pane in panes for source in pane.sources})
        number = {source: index for index, source in enumerate(sources)}
        items = np.concatenate([pane.items for pane in panes])
        items["source"] = np.concatenate(
            [np.array([number[source] for source in pane.sources])[pane.items["source"]] for pane in panes]
        )
        return Pane(
            items,
            np.concatenate([pane.titles for pane in panes]),
            np.concatenate([pane.links for pane in panes]),
            np.concatenate([pane.cited for pane in panes]),
            sources,
            np.concatenate([new[pane.occurrences] for pane, new in zip(panes, renumbered, strict=False)]),
            hashes,
            np.concatenate([pane.names for pane in panes])[first],
        )

    def to_bytes(self) -> bytes:
        """The stored form."""
        pane = self.compact()
        return msgspec.msgpack.encode(
            _Stored(
                pane.items.tobytes(),
                pane.titles.tolist(),
                pane.links.tolist(),
                pane.cited.tolist(),
                list(pane.sources),
                pane.occurrences.astype("<i4").tobytes(),
                pane.hashes.astype("<u8").tobytes(),
                pane.names.tolist(),
            )
        )

    @staticmethod
    def from_bytes(data: bytes) -> "Pane":
        """The inverse of `to_bytes`."""
        stored = msgspec.msgpack.decode(data, type=_Stored)
        return Pane(
            np.frombuffer(stored.items, ITEM),
            strings(stored.titles),
            strings(stored.links),
            strings(stored.cited),
            stored.sources,
            np.frombuffer(stored.occurrences, "<i4"),
            np.frombuffer(stored.hashes, "<u8"),
            strings(stored.names),
        )


class _Stored(msgspec.Struct):
    items: bytes
    titles: list[str]
    links: list[str]
    cited: list[str]
    sources: list[Source]
    occurrences: bytes
    hashes: bytes
    names: list[str]
