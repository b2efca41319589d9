"""A stream of everyday headlines, into which tests write stories."""

import itertools
import random
from functools import cache

from streams.addresses import domain_of, host_of
from streams.analysis.digest import Arrival, digest
from streams.analysis.pane import Pane, Source
from streams.analysis.trends import Trends
from streams.archives.workload.headline_words import ADJECTIVES, NOUNS, VERBS
from streams.records import Item
from streams.times import DAY, MINUTE

START = 19_800 * DAY
SITE = "https://www.site{}.example/feed"


def pane_of(lines, marks=0, language="en"):
    """Each line is a time, a feed and a title."""
    arrivals = []
    for time, feed, title in lines:
        source = Source(feed, host_of(feed), domain_of(host_of(feed)))
        item = Item(title=title, link=f"{feed}/{time}", language=language)
        arrivals.append(Arrival(source, [item], [time], int(marks)))
    return digest(arrivals)


@cache
def everyday(days=10, a_day=300, feeds=20, address=SITE):
    draw = random.Random(1)
    kinds = (ADJECTIVES, NOUNS, VERBS, NOUNS)
    return pane_of(
        (START + draw.randrange(days * DAY), address.format(draw.randrange(feeds)), " ".join(map(draw.choice, kinds)))
        for _ in range(days * a_day)
    )


def story(titles, time, address=SITE, every=5 * MINUTE, **options):
    """Each title from another feed."""
    return pane_of([(time + n * every, address.format(n), title) for n, title in enumerate(titles)], **options)


def pieces(pane, cuts):
    """A sorted pane cut at these times: each piece with the time that it reaches."""
    ends = pane.items["time"].searchsorted(cuts).tolist()
    return [(pane.take(slice(*span)), cut) for span, cut in zip(itertools.pairwise([0, *ends]), cuts, strict=True)]


def announced(*panes):
    return Trends().observe(Pane.join(panes).in_order(), START + 100 * DAY)


def opened(*panes):
    return [alert for alert in announced(*panes) if alert.ended is None]
