"""Reading the figures out of a store, without writing to it."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from streams.analysis.aggregator import Aggregator
from streams.analysis.options import Options
from streams.analysis.report import View, episodes
from streams.store import state
from streams.store.base import Store, Table
from streams.store.standings import StandingsReader
from streams.times import week_start

T = TypeVar("T")


class _Decoded(Generic[T]):
    """A table's values, each decoded again only when its bytes change."""

    def __init__(self, decode: Callable[[bytes], T]) -> None:
        self._decode = decode
        self._cache: dict[str, tuple[int, T]] = {}

    def of(self, table: Table) -> dict[str, T]:
        cache = {}
        for key, stored in table.items():
            cached = self._cache.get(key)
            cache[key] = cached if cached and cached[0] == hash(stored) else (hash(stored), self._decode(stored))
        self._cache = cache
        return {key: value for key, (_, value) in cache.items()}


class Reader:
    """Keep one and call `view` again: it redoes only what has changed."""

    def __init__(self, store: Store, options: Options) -> None:
        self._store, self._options = store, options
        self._feeds, self._alerts = _Decoded(state.decode_feed), _Decoded(state.decode_alert)
        self._standings = StandingsReader(store)
        self._measured: tuple[object, Aggregator, dict[str, Any]] | None = None

    def view(self) -> View:
        manifest = state.read_manifest(self._store)
        partitions = manifest.partitions if manifest else 1
        positions = state.read_positions(self._store, partitions)
        stored = self._store.get(state.SUMMARIES, [state.PROGRESS])
        sealed = min(position.watermark for position in positions)
        # The measures change only with new items, a step, or the end of a week.
        stamp = [position.items for position in positions], state.decode_progress(stored).folds, week_start(sealed)
        if self._measured is None or self._measured[0] != stamp:
            aggregator = self._with_open_panes(sealed)
            self._measured = stamp, aggregator, aggregator.report()
        records = self._feeds.of(self._store.scan(state.FEEDS))
        alerts = episodes(self._alerts.of(self._store.scan(state.ALERTS)).values())
        return View(self._options, positions, records, alerts, *self._measured[1:], self._standings.read())

    def _with_open_panes(self, sealed: int) -> Aggregator:
        """A copy of the aggregator that has also taken the items still on their way to it."""
        tables = self._store.snapshot([state.SUMMARIES, state.PENDING, state.PANES])
        summaries = tables[state.SUMMARIES]
        aggregator = Aggregator(self._options, state.decode_progress(summaries), summaries)
        aggregator.finish(state.join_panes(tables[state.PENDING] | tables[state.PANES]), sealed)
        return aggregator
