"""What `serve` costs with many mature feeds: its start, its memory, its answers, and keeping up with changes.

It needs Linux, for /proc. It uses only what release 1 has too, so that release's Python can run it as a baseline.
"""

import argparse
import math
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from streams.analysis.options import Options
from streams.analysis.shard import Shard
from streams.records import Batch, Document, Item, Listing, Poll
from streams.runtime.embedded import Embedded
from streams.store import state
from streams.store.sqlite import SqliteStore
from streams.times import DAY, HOUR

MODELS, DAYS = 200, 120
MEASURED_DAYS = 3  # for the measures over all feeds, whose size does not depend on the number of feeds
END = 1_709_510_400 - HOUR  # an hour before midnight
RATES = ((0.72, 0.02, 1), (0.2, 1, 10), (0.08, 10, 40))  # the study's classes: share of feeds, items a day
TITLE = "T" * 24  # each copy has its own, of this length
CHANGED = 900
REPEATS = 5
TABLE = "api/v1/feeds?limit=50"
REQUESTS = (
    "metrics",
    "api/v1/page/overview",
    "api/v1/feed?feed=https://www.site-{last:07}.example/news/feed/rss.xml",
    TABLE,
    *(f"{TABLE}&sort={name}" for name in ("title", "status", "rate", "last_item")),
    f"{TABLE}&sort=excess_gini&offset={{half}}",
    f"{TABLE}&sort=title&order=desc&offset={{half}}",
    f"{TABLE}&group=g3&class=slow&status=ok",
    f"{TABLE}&q=site-0004242",
    f"{TABLE}&q=example&sort=title",
    f"{TABLE}&q=example+news+rss",
)
SLOW_REQUESTS = ("api/v1/page/sections/activity", "api/v1/report")


def feed_id(number):
    return f"https://www.site-{number:07}.example/news/feed/rss.xml"


def new_words(chance):
    return ["".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(3, 9))) for _ in range(20_000)]


def poll(number, now, times, chance, words):
    def text(length):
        return " ".join(words[int(len(words) ** chance.random()) - 1] for _ in range(length))

    items = [Item(title=text(9), link=f"https://www.site-{number:07}.example/{at}", published=at) for at in times]
    return Poll(
        feed=feed_id(number),
        time=now,
        outcome="changed" if items else "unchanged",
        document=Document(items=items, title=TITLE, language="en") if items else None,
        listing=Listing(url=feed_id(number), groups=(f"g{number % 20}",)),
        next_poll=now + DAY,
    )


def history(chance, words):
    """The models, each polled daily."""
    classes = chance.choices(RATES, [share for share, _, _ in RATES], k=MODELS)
    rates = [math.exp(chance.uniform(math.log(low), math.log(high))) for _, low, high in classes]
    for now in range(END - DAYS * DAY, END + 1, DAY):
        counts = [int(rate * chance.uniform(0.5, 1.5) + chance.random()) for rate in rates]
        times = [sorted(chance.sample(range(now - DAY, now), count)) for count in counts]
        yield Batch(polls=[poll(number, now, each, chance, words) for number, each in enumerate(times)], tick=now)


def as_stored(packed):
    """Release 1 does not compress its records."""
    return state.encode_feed(state.decode_feed(packed)) if hasattr(state, "encode_feed") else packed


def fill(store, batches, feeds, chance, words):
    """Copy the models' records under other ids and titles."""
    shard = Shard(0)
    for batch in batches:
        shard.apply(batch)
        shard.collect()
    models = [msgspec.msgpack.encode(shard.feeds[feed_id(number)].record) for number in range(MODELS)]
    for first in range(MODELS, feeds, 10_000):
        copies = {}
        for number in range(first, min(first + 10_000, feeds)):
            title = " ".join(chance.choices(words, k=7)).title()[: len(TITLE)]
            stored = models[number % MODELS].replace(b"site-%07d" % (number % MODELS), b"site-%07d" % number)
            copies[feed_id(number)] = as_stored(stored.replace(TITLE.encode(), title.encode()))
        store.write({state.FEEDS: copies})
    return statistics.mean(map(len, models))


class Server:
    def __init__(self, process, port):
        self.process, self.address = process, f"http://127.0.0.1:{port}/"

    def cpu(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def memory(self):
        status = dict(line.split(":") for line in Path(f"/proc/{self.process.pid}/status").read_text().splitlines())
        now, peak = (int(status[name].split()[0]) * 1024 / 1e6 for name in ("VmRSS", "VmHWM"))
        return f"RSS {now:,.0f} MB, peak {peak:,.0f} MB"

    def ask(self, request):
        """Seconds, the whole server's CPU seconds meanwhile, and bytes."""
        began, cpu, size = time.monotonic(), self.cpu(), 0
        with urllib.request.urlopen(self.address + request) as response:
            while piece := response.read(1 << 20):
                size += len(piece)
        return time.monotonic() - began, self.cpu() - cpu, size

    def wait_for(self, request, text):
        while self.process.poll() is None:
            try:
                with urllib.request.urlopen(self.address + request) as response:
                    if text in response.read():
                        return
            except OSError:
                pass
            time.sleep(0.2)
        sys.exit("the server has stopped")


@contextmanager
def serving(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("feedpulse"), "serve", "--state", folder, "--listen", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield Server(process, port)
        finally:
            process.terminate()


def show(server, request, repeats):
    first, *again = (server.ask(request) for _ in range(1 + repeats))
    wall, cpu, size = map(statistics.median, zip(*again or [first], strict=True))
    figures = "".join(f"{1000 * seconds:9,.0f}" for seconds in (*first[:2], wall, cpu))
    print(f"{request.removeprefix('api/v1/')[:56]:56}{figures}{size / 1000:10,.0f}", flush=True)


def measure(server, core, arguments, chance, words):
    feeds, began = arguments.feeds, time.monotonic()
    server.wait_for("healthz", b"ok")
    print(f"start: {time.monotonic() - began:,.1f} s, {server.cpu():,.1f} s of CPU; {server.memory()}")
    print(f"{'ms':56}{'first':>9}{'its CPU':>9}{'again':>9}{'its CPU':>9}{'kB':>10}")
    for request in REQUESTS:
        show(server, request.format(half=feeds // 2, last=feeds - 1), REPEATS)
    for name, now, numbers in (
        (
            f"{CHANGED} changed feeds and a new one",
            END + 60,
            [*chance.sample(range(feeds), min(CHANGED, feeds)), feeds],
        ),
        ("midnight and a new feed", END + 2 * HOUR, [feeds + 1]),
    ):
        core.take(Batch(polls=[poll(number, now, [now - 1], chance, words) for number in numbers], tick=now))
        began, cpu = time.monotonic(), server.cpu()
        server.wait_for(f"api/v1/feed?feed={feed_id(numbers[-1])}", b"timeline")
        print(f"{name}: shown after {time.monotonic() - began:.1f} s, {server.cpu() - cpu:.2f} s of CPU")
    print(server.memory(), flush=True)
    for request in SLOW_REQUESTS[: 1 if arguments.no_report else None]:
        show(server, request, 0)
    print(server.memory())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("feeds", type=int, nargs="?", default=100_000)
    parser.add_argument("--no-report", action="store_true", help="do not fetch the whole report")
    arguments, chance = parser.parse_args(), random.Random(1)
    words = new_words(chance)
    with tempfile.TemporaryDirectory() as folder, closing(SqliteStore(folder)) as store:
        core, batches = Embedded(store, Options()), list(history(chance, words))
        core.load(batches[-MEASURED_DAYS:])
        size = fill(store, batches, arguments.feeds, chance, words)
        print(f"{arguments.feeds:,} feeds, whose records have {size:,.0f} bytes on average, uncompressed", flush=True)
        with serving(folder) as server:
            measure(server, core, arguments, chance, words)


if __name__ == "__main__":
    main()
