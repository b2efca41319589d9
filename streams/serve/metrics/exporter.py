"""Answers scrapes."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import Metric

from streams.analysis.report import View
from streams.errors import Refusal
from streams.serve.lookout import Lookout
from streams.serve.metrics.catalogue import OF_FIGURES, OF_RUNNING
from streams.serve.metrics.selection import MetricSettings, Selection
from streams.serve.metrics.sources import Figures, Notifying, Running
from streams.settings import load
from streams.store.state import read_positions
from streams.times import MINUTE

_MISSED_BURST_SHOWN = 5 * MINUTE


@dataclass
class _Collected:
    metrics: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


class Exporter:
    """What follows from a view is worked out once for it; the rest is read at each scrape."""

    def __init__(self, lookout: Lookout, settings: MetricSettings | None = None) -> None:
        self._lookout = lookout
        self._selection = Selection(settings or load(MetricSettings))
        self._lock = threading.Lock()
        self._rendered: tuple[Figures, bytes] | None = None
        self._notifying = Notifying()
        self._shown_bursts: set[str] = set()

    def scrape(self) -> bytes:
        with self._lock:
            view = self._lookout.view
            if self._rendered is None or self._rendered[0].view is not view:
                figures = Figures(view, self._selection, self._missed_bursts(view))
                self._rendered = figures, generate_latest(_Collected(each.collect(figures) for each in OF_FIGURES))
            figures, text = self._rendered
            running = self._running(figures)
            return text + generate_latest(_Collected(family.collect(running) for family in OF_RUNNING))

    def _running(self, figures: Figures) -> Running:
        """While the store is down the last mutes hold, and no scrape waits for it."""
        lookout, positions = self._lookout, figures.view.positions
        store_up = lookout.trouble is None
        if store_up:
            try:
                self._notifying = Notifying.read(lookout.store)
                positions = read_positions(lookout.store, len(positions))
            except Refusal:
                store_up = False
        return Running(figures, lookout, self._notifying, positions, store_up)

    def _missed_bursts(self, view: View) -> frozenset[str]:
        """The feeds whose burst was over before any scrape showed it, as when a worker catches up."""
        since = view.time - _MISSED_BURST_SHOWN
        bursts = [each for each in view.alerts if each.kind == "burst" and (each.ended is None or each.ended > since)]
        self._shown_bursts = {each.id for each in bursts if each.ended is None or each.id in self._shown_bursts}
        return frozenset(
            each.feed for each in bursts if each.feed and not each.replayed and each.id not in self._shown_bursts
        )
