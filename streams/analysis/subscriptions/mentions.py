"""Bursts in the mentions of those subscriptions that ask for them."""

from msgspec.structs import replace

from streams.analysis.alert import Alert, alert_id
from streams.analysis.pace import Pace
from streams.analysis.subscriptions.events import Sighting
from streams.times import DAY

_FALSE_ALERTS_PER_YEAR = 1.0


class Mentions:
    """A Pace for each such query. `changed` gathers the queries whose Pace must be saved or deleted."""

    def __init__(self) -> None:
        self.paces: dict[str, Pace] = {}
        self.changed: set[str] = set()
        self._unstarted: set[str] = set()
        self._bursting: set[str] = set()

    def follow(self, query: str, pace: Pace | None = None) -> None:
        self.paces[query] = pace = pace or Pace()
        if pace.detector.latest is None:
            self._unstarted.add(query)
        if pace.bursting:
            self._bursting.add(query)

    def drop(self, query: str, now: int) -> list[Alert]:
        if (pace := self.paces.pop(query, None)) is None:
            return []
        self._unstarted.discard(query)
        self._bursting.discard(query)
        self.changed.add(query)
        return _retold(query, pace.stop(query, now))

    def observe(self, previous: int, now: int) -> None:
        """An item has come, whether or not it matches. A day without any was not observed."""
        if now - previous > DAY:
            for query, pace in self.paces.items():
                pace.unobserved(previous, now)
                self.changed.add(query)
        while self._unstarted:
            # The time before a first mention counts too, or a name that nobody had heard of could never burst.
            self.changed.add(query := self._unstarted.pop())
            self.paces[query].detector.learn([], now)
            self.paces[query].detector.armed = now + DAY

    def add(self, query: str, sighting: Sighting) -> list[Alert]:
        pace = self.paces[query]
        alerts = pace.arrive(sighting.source.feed, [sighting.item], [sighting.time], _FALSE_ALERTS_PER_YEAR)
        self.changed.add(query)
        if pace.bursting:
            self._bursting.add(query)
        return _retold(query, alerts)

    def advance(self, now: int) -> list[Alert]:
        alerts = []
        for query in sorted(self._bursting):
            if ended := self.paces[query].advance(query, now):
                alerts += _retold(query, ended)
                self.changed.add(query)
            if not self.paces[query].bursting:
                self._bursting.remove(query)
        return alerts


def _retold(query: str, alerts: list[Alert]) -> list[Alert]:
    return [
        replace(
            alert,
            id=alert_id("mentions", query, alert.at),
            kind="mentions",
            feed=None,
            terms=(query,),
            summary=f"Mentions of {query}: {alert.summary}",
        )
        for alert in alerts
        if alert.kind == "burst"
    ]
