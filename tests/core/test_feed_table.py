"""The table's filters and pages, against plain lists of every feed's figures."""

import random
from collections import Counter

import numpy as np
import pytest

from streams.analysis.aggregator import Aggregator
from streams.analysis.feed_table.ranking import ranked
from streams.analysis.feed_table.rows import Feeds, class_numbers
from streams.analysis.feed_table.table import FeedTable
from streams.analysis.measures.activity import totals
from streams.analysis.options import Options
from streams.analysis.per_feed.figures import CLASSES, class_of, figures_of
from streams.analysis.per_feed.state import FeedRecord
from streams.analysis.shard import Position, Shard
from streams.analysis.view import View
from streams.records import Batch, Document, Item, Listing, Poll, Unlisted
from streams.serve.api.feeds import FeedsQuery, _feeds
from streams.times import DAY, HOUR

START = 19_800 * DAY
TITLES = [
    "",
    "",
    "News",
    "news",
    "Straße",
    "新闻 😀",
    "Release notes from",
    "Release notes from b",
    "release NOTES from a",
]
STATUSES = ["bursting", "gone", "unreadable", "blocked", "failing", "unobserved", "silent", "ok", "unlisted"]
KEYS = {
    "title": lambda feed: (feed.title or feed.feed.partition("://")[2].removeprefix("www.") or feed.feed).casefold(),
    "status": lambda feed: STATUSES.index(feed.status),
    "excess_gini": lambda feed: None if feed.gini is None else feed.gini - feed.poisson_gini,
}
FILTERS = [
    ({}, lambda feed: True),
    ({"status": "ok", "group": "x"}, lambda feed: feed.status == "ok" and "x" in feed.groups),
    ({"activity_class": "slow"}, lambda feed: feed.activity_class == "slow"),
    ({"source_type": "blog"}, lambda feed: feed.source_type == "blog"),
    ({"q": "STRASSE"}, lambda feed: feed.title == "Straße"),
    ({"q": "upper notes"}, lambda feed: "UPPER" in feed.feed and "notes" in feed.title.lower()),
    ({"q": "world"}, lambda feed: "The World" in feed.groups),
]


@pytest.fixture(scope="module")
def view_and_figures():
    chance, shard = random.Random(1), Shard(0)
    for number in range(150):
        feed = chance.choice(["https://www.{}.example", "http://{}.example/UPPER", "plain {}"]).format(number)
        groups, kind = tuple(chance.sample(["x", "y", "The World"], chance.randrange(3))), chance.choice(["", "blog"])
        listing = Listing(url=feed, title=chance.choice(TITLES), groups=groups, source_type=kind)
        times = [START - chance.randrange(3) * chance.choice([HOUR, DAY]) for _ in range(chance.choice([0, 1, 2, 40]))]
        document = Document(items=[Item(guid=str(at), title=str(at), published=time) for at, time in enumerate(times)])
        failed = chance.random() < 0.2
        outcome = {"outcome": "failed", "failure": "gone"} if failed else {"outcome": "changed", "document": document}
        shard.apply(Batch(polls=[Poll(feed=feed, time=START + HOUR, listing=listing, **outcome)]))
        shard.apply(Batch(controls=[Unlisted(feed)] * (number % 9 == 0), tick=START + HOUR))
    records = {name: feed.record for name, feed in shard.feeds.items()}
    figures = [figures_of(record, shard.position, Options().class_limits) for record in records.values()]
    view = View.from_records(Options(), [shard.position], records, [], Aggregator(Options()), None)
    return view, sorted(figures, key=lambda feed: (-feed.items, feed.feed))


@pytest.mark.parametrize("order", ["asc", "desc"])
@pytest.mark.parametrize("sort", [*KEYS, "items", "days", "rate", "recent_rate", "gini", "burst_days", "last_item"])
def test_pages_are_slices_of_the_sorted_list(view_and_figures, sort, order):
    view, figures = view_and_figures
    key = KEYS.get(sort, lambda feed: getattr(feed, sort))
    known = sorted((feed for feed in figures if key(feed) is not None), key=key, reverse=order == "desc")
    for given, fits in FILTERS:
        expected = [feed.feed for feed in known + [feed for feed in figures if key(feed) is None] if fits(feed)]
        assert expected
        for offset, limit in (0, 7), (3, 1), (40, 35), (140, 20), (0, 1000):
            page = _feeds(view, FeedsQuery(sort=sort, order=order, offset=offset, limit=limit, **given))
            assert (page.total, [row.feed for row in page.results]) == (len(expected), expected[offset:][:limit])


def test_a_search_finds_the_same_feeds_once_common_words_have_been_learnt():
    chance, words, records = random.Random(1), [f"w{number}x" for number in range(80)], {}
    table = FeedTable(lambda feeds: {feed: records[feed] for feed in feeds}, (1, 10), [Position()])
    # Too few to learn from; then more common words than there are bits; then new titles for some.
    for numbers in range(300), range(300, 2500), range(0, 2500, 3):
        feeds = [f"https://site{number}.example/{'rss' if number % 4 else 'Atom'}" for number in numbers]
        for feed in feeds:
            records[feed] = FeedRecord(feed, "polls", 0, title=" ".join(chance.sample(words, 15)))
        table.update(feeds, lambda _: records)
        for query in (*words, "w1", "x", "ample", "atom w7x", "rss e/r", "site12 https", "xw", "://", "/", "absent"):
            found, parts = Feeds.of(table), query.split()
            for part in parts:
                found = found.containing(part)
            expected = [
                feed for feed, each in records.items() if all(part in f"{each.title} {feed.lower()}" for part in parts)
            ]
            assert list(found.columns.ids(found.rows)) == sorted(expected)
    assert np.bitwise_or.reduce(table.columns["common_words"]) == 2**64 - 1


def test_the_metrics_totals_are_those_of_the_whole_report(view_and_figures):
    view, figures = view_and_figures
    found = {family.name: family.samples(view.feeds) for family in totals.METRICS}
    activity, groups = view.activity.activity, view.activity.groups
    for name, key in (
        ("feeds", "feeds"),
        ("items", "items"),
        ("gini", "mean_gini"),
        ("poisson_gini", "mean_poisson_gini"),
    ):
        assert found[f"class_{name}"] == {(row.activity_class,): getattr(row, key) for row in activity.classes}
    assert found["concentration_ratio"] == {(): activity.feed_share_for_97_percent}
    assert found["group_items"] == {(row.group,): row.items for row in groups}
    assert found["group_feeds"] == Counter((group,) for feed in figures if feed.days for group in feed.groups)


def test_any_slice_of_rows_with_many_ties_is_that_of_a_stable_sort():
    chance = np.random.default_rng(1)
    for _ in range(300):
        size = int(chance.integers(0, 30))
        columns = chance.integers(0, chance.integers(1, 6), (3, size))
        start, stop = sorted(chance.integers(0, size + 3, 2).tolist())
        expected = sorted(range(size), key=lambda row, columns=columns: columns[:, row].tolist())[start:stop]
        assert ranked(np.arange(size), [column.take for column in columns], start, stop).tolist() == expected


def test_a_rate_at_a_limit_has_the_same_class_in_a_column():
    rates = [0, 0.99, 1, 5, 10, 10.01]
    expected = [CLASSES.index(class_of(rate, (1, 10))) for rate in rates]
    assert class_numbers(np.array([*rates, np.nan]), (1, 10)).tolist() == [*expected, len(CLASSES)]
