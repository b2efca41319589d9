"""Matching real items against many subscriptions: `python -m benchmarks.subscriptions [SIZE...]`.

Each index is built and timed in a process of its own, so that its memory can be told. All must find the same matches.

The queries are the generator's, with the terms of earlier items. The commonest in items are the commonest in queries,
which makes for many matches. The counted lists and the ordered trie are the designs of the RoSeS slides.
"""

import gc
import multiprocessing
import random
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import psutil

from streams.analysis.extract import extract
from streams.analysis.item_batch import Mark, Source
from streams.analysis.item_text import text_without_feed
from streams.analysis.shard import Shard
from streams.analysis.subscriptions.events import Edit, ItemEvent, edits_of, item_events
from streams.analysis.subscriptions.index import Index
from streams.analysis.subscriptions.keyed_items import keyed_items
from streams.analysis.subscriptions.match_counts import InMemoryWatchlist
from streams.analysis.subscriptions.watchlist import Watchlist
from streams.archives.archive import Archive
from streams.records import Subscribed
from streams.runtime.processes import tuned_for_batches
from streams.synthetic.queries import subscriptions
from streams.text.terms import terms
from tests.support.needs import DATA
from tests.support.reference_indexes import CountedArrays, CountedLists, OrderedTrie, TrieOfLists, match_each

SIZES = 10_000, 100_000, 1_000_000
EARLIER = 30_000  # items, whose term counts rank the subscriptions' terms and order the indexes
TIMED = 2000  # items after those
CHECKED = 200  # of them: all that the slowest index is given when there are a million subscriptions
CHANGES = 500
AT_ONCE = 200  # items that are given together
WITH_ARCHIVE = 1000  # subscriptions
INDEXES = {
    "counted lists": CountedLists,
    "counted lists in numpy": CountedArrays,
    "ordered trie": OrderedTrie,
    "trie of counted lists": TrieOfLists,
    "feedpulse's index": Index,
}


def real_items():
    batches = Archive([str(DATA / "stream/link-database-2023.jsonl.gz")], now=2**31).batches(presume_sorted=True)
    rows = islice((row for batch in batches for row in batch.rows), EARLIER + TIMED)
    return [
        ItemEvent(row.time, 0, key, Source(row.feed, "", ""), row, int(Mark.REPLAYED), text_without_feed(row))
        for key, row in enumerate(rows)
    ]


def keys_of(items):
    keyed = keyed_items([item.read() for item in items], metadata=False)
    return [{key for text in item.texts("") for keys in text for key in keys} for item in keyed]


def load(folder):
    items, counts = msgspec.msgpack.decode((folder / "items").read_bytes(), type=tuple[list[ItemEvent], dict[str, int]])
    gc.disable()
    return items, counts


def lines(folder, size):
    with (folder / "queries").open() as file:
        yield from islice((line.rstrip() for line in file), size)


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


def timed(work, things):
    """The results, and each one's CPU seconds."""
    results, seconds = [], []
    for thing in things:
        began = time.thread_time()
        results.append(work(thing))
        seconds.append(time.thread_time() - began)
    return results, np.array(seconds)


def measure_index(name, folder, size):
    items, counts = load(folder)
    keys = keys_of(items)
    index, chosen, again = INDEXES[name](), set(random.Random(0).sample(range(size), CHANGES)), {}
    before = megabytes()
    for number, line in enumerate(lines(folder, size)):
        wanted = list(map(sys.intern, line.split()))
        index.add(wanted, counts)
        if number in chosen:
            again[number] = wanted
    memory = megabytes() - before
    keys = keys[:CHECKED] if name == "counted lists" and size > 100_000 else keys
    groups = [keys[start : start + AT_ONCE] for start in range(0, len(keys), AT_ONCE)]
    found, seconds = timed(lambda group: match_each(index, group), groups)
    found, seconds = [numbers for group in found for numbers in group], seconds / AT_ONCE
    _, removes = timed(index.remove, again)
    _, adds = timed(lambda wanted: index.add(wanted, counts), again.values())
    answer = hash(tuple(tuple(sorted(map(int, numbers))) for numbers in found[:CHECKED]))
    return answer, seconds, sum(map(len, found)) / len(found), memory, adds, removes


def measure_watchlist(folder, size):
    """From query text and item text, with no counts given in advance. Memory is the whole process's."""
    items, _ = load(folder)
    watchlist = Watchlist()
    for edit in edits_of(lines(folder, size)):
        watchlist.take([Edit(0, edit)], 0)
    watchlist.take(items[:-TIMED], 0)
    groups = [items[start : start + AT_ONCE] for start in range(len(items) - TIMED, len(items), AT_ONCE)]
    found, seconds = timed(lambda group: watchlist.take(group, 0).found, groups)
    seconds /= AT_ONCE
    matches = sum(len(numbers) for each in found for _, numbers in each) / TIMED
    chosen = list(enumerate(random.Random(0).sample(watchlist.queries, CHANGES), 10**6))
    _, removes = timed(lambda one: watchlist.take([Edit(0, Subscribed(one[0], removed=[one[1]]))], 0), chosen)
    _, adds = timed(lambda one: watchlist.take([Edit(0, Subscribed(2 * one[0], added=[one[1]]))], 0), chosen)
    return None, seconds, matches, megabytes(), adds, removes


def measure_archive(folder):
    """The CPU seconds that subscriptions add to an item of the held-out archive, after the work that `analyze` does."""
    shard, watchlist, seconds = Shard(0), InMemoryWatchlist(edits_of(lines(folder, WITH_ARCHIVE))), 0
    with tuned_for_batches():
        for batch in Archive([str(DATA / "stream/link-database-2022.jsonl.gz")], now=2**31).batches():
            shard.apply(batch)
            extract(arrivals := shard.collect().arrivals)
            began = time.thread_time()
            watchlist.take([event for each in arrivals for event in item_events(each, 1)], shard.position.watermark)
            seconds += time.thread_time() - began
    return seconds / shard.position.items


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main():
    sizes = [int(size) for size in sys.argv[1:]] or SIZES
    items = real_items()
    counts = Counter(key for keys in keys_of(items[:EARLIER]) for key in keys if key.isalnum())
    ranked = sorted(counts, key=lambda term: (-counts[term], term))
    words = [term for term in ranked if terms(term) == [term] and term.isascii()]
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        queries = (" ".join(dict.fromkeys(terms(query))) for query in subscriptions(max(sizes), 0, words))
        (folder / "queries").write_text("\n".join(queries))
        for size in sizes:
            (folder / "items").write_bytes(msgspec.msgpack.encode((items[-TIMED:], counts)))
            results = {name: apart(measure_index, name, folder, size) for name in INDEXES}
            assert len({result[0] for result in results.values()}) == 1, "the indexes disagree"
            (folder / "items").write_bytes(msgspec.msgpack.encode((items[-3 * TIMED :], {})))
            results["feedpulse, from text"] = apart(measure_watchlist, folder, size)
            show(size, results)
        added, count = apart(measure_archive, folder), min(WITH_ARCHIVE, max(sizes))
        print(f"\n{count:,} subscriptions add {added * 1e6:.0f} µs to an item of 2022")


def show(size, results):
    print(f"\n{size:,} subscriptions")
    print(f"{'':24}{'items/s':>9}{'x lists':>9}{'x numpy':>9}{'matches':>9}{'MB':>6}  add, remove: mean (99%) µs")
    for name, (_, seconds, matches, memory, *changes) in results.items():
        ratios = ""
        for baseline in (results["counted lists"][1], results["counted lists in numpy"][1]):
            shared = min(len(baseline), len(seconds))
            ratios += f"{baseline[:shared].sum() / seconds[:shared].sum():9.1f}"
        costs = ", ".join(f"{each.mean() * 1e6:,.0f} ({np.percentile(each, 99) * 1e6:,.0f})" for each in changes)
        print(f"{name:24}{1 / seconds.mean():9,.0f}{ratios}{matches:9.1f}{memory:6.0f}  {costs}", flush=True)


if __name__ == "__main__":
    main()
