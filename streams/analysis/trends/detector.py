"""The stream's titles in, one alert for each story out."""

import math
import zlib

import msgspec
import numpy as np

from streams.analysis.alert import Alert
from streams.analysis.pane import Mark, Pane
from streams.analysis.trends.baseline import Baseline, StoredBaseline
from streams.analysis.trends.coverage import MOST_NEW_TITLES, Coverage, Surge
from streams.analysis.trends.evidence import Evidence
from streams.analysis.trends.spelling import acronyms
from streams.analysis.trends.stories import Stories
from streams.analysis.trends.titles import StoredTitles, Titles
from streams.times import DAY

_MARGIN = 6.0  # the least score, beyond the logarithm of the titles a day, each of which is a chance for a fluke


class Today(msgspec.Struct):
    day: int | None = None
    hosts: list[int] = []  # two at most: all that matters is whether there are several
    by_feed: bool = False  # the day before had one host, which must then be a proxy or a bridge


class _Stored(msgspec.Struct):
    today: Today
    baseline: StoredBaseline
    window: StoredTitles
    stories: Stories


class Trends:
    """Every title is judged as it comes, from the titles before it, so how the stream is cut never shows."""

    def __init__(self, saved: bytes | None = None) -> None:
        try:
            stored = msgspec.msgpack.decode(saved, type=_Stored) if saved else None
            self._baseline = Baseline(stored.baseline if stored else None)
        except (msgspec.DecodeError, zlib.error) as error:
            raise ValueError(f"the saved trends are damaged: {error}") from error
        self._today = stored.today if stored else Today()
        self._window = Titles.restored(stored.window) if stored else Titles()
        self._stories = stored.stories if stored else Stories()

    def observe(self, pane: Pane, until: int) -> list[Alert]:
        """Take, in order, all items that remain before a time. Returns the alerts that open or end, in order."""
        titles, alerts = Titles.of(pane), []
        days = titles.rows["time"] // DAY
        start = 0
        while start < len(titles):
            stop = min(int(np.searchsorted(days, days[start], "right")), start + MOST_NEW_TITLES)
            self._turn_to(int(days[start]))
            alerts += self._stories.end(int(titles.rows["time"][start]))
            alerts += self._take(titles[start:stop])
            start = stop
        alerts += self._stories.end(until)
        # A story that ends in the second in which another opens comes first, wherever the stream is cut.
        return sorted(alerts, key=lambda alert: (alert.ended or alert.at, alert.ended is None))

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(
            _Stored(self._today, self._baseline.stored(), self._window.stored(), self._stories)
        )

    def _turn_to(self, day: int) -> None:
        if self._today.day is None:
            self._today.day = day
        elif day > self._today.day:
            self._baseline.end_day()
            self._stories.forget(day * DAY)
            self._today = Today(day, by_feed=len(self._today.hosts) == 1)

    def _take(self, titles: Titles) -> list[Alert]:
        """Some titles of one day."""
        hosts = [*self._today.hosts, int(titles.rows["host"].min()), int(titles.rows["host"].max())]
        self._today.hosts = sorted({min(hosts), max(hosts)})
        news = titles
        if (is_history := titles.rows["marks"] & int(Mark.HISTORY) > 0).any():
            self._baseline.add(titles.where(is_history))
            news = titles.where(~is_history)
        if not len(news):
            return []
        coverage = Coverage(self._window, news, by_feed=self._today.by_feed)
        self._window = coverage.last_window()
        self._baseline.add(coverage.before_last_window())
        if not self._baseline.is_ready:
            return []
        floor = math.log(self._baseline.titles_a_day) + _MARGIN
        lowest = floor * self._stories.strictness(int(news.rows["time"][-1]))
        alerts = []
        for surge in coverage.surges(self._baseline, lowest):
            bar = floor * self._stories.strictness(surge.time)
            if surge.score >= bar and (alert := self._judge(surge, coverage, bar)):
                alerts.append(alert)
        return alerts

    def _judge(self, surge: Surge, coverage: Coverage, bar: float) -> Alert | None:
        """The alert, if the surge is a new story."""
        stories = self._stories
        if story := stories.owner(surge.key, surge.time):
            stories.extend(story, surge.key, surge.time)
            return None
        evidence = Evidence(coverage, surge)
        if evidence.score() < bar:
            return None
        topic = evidence.topic(self._baseline)
        if story := stories.teller(evidence.keys, topic, surge.time):
            stories.extend(story, surge.key, surge.time)
            return None
        alert = evidence.alert(topic)
        stories.begin(alert, topic, [surge.key, *acronyms(alert.terms)])
        return alert
