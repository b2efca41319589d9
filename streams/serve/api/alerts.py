"""Alerts, newest first."""

from typing import Any, Literal

from streams.analysis.alert import Alert, Kind
from streams.analysis.report import View, alert_as_json
from streams.serve.api.overview import headline_as_json, title_of
from streams.serve.api.route import Paged, Route, Text


class AlertsQuery(Paged):
    kind: Kind | None = None
    not_kind: Kind | None = None
    feed: Text = ""
    group: Text = ""
    state: Literal["open", "ended"] | None = None
    sort: Literal["at", "open"] = "at"


def _alerts(view: View, query: AlertsQuery) -> dict[str, Any]:
    alerts = [alert for alert in reversed(view.alerts) if _wanted(alert, query)]
    if query.sort == "open":
        alerts.sort(key=lambda alert: alert.ended is not None)

    def show(alert: Alert) -> dict[str, Any]:
        headlines = [headline_as_json(view, headline) for headline in alert.headlines]
        return {**alert_as_json(alert), "feed_title": title_of(view, alert.feed), "headlines": headlines}

    return query.page(alerts, show)


def _wanted(alert: Alert, query: AlertsQuery) -> bool:
    return (
        query.kind in (None, alert.kind)
        and query.not_kind != alert.kind
        and query.feed in ("", alert.feed)
        and (not query.group or query.group in alert.groups)
        and query.state in (None, "open" if alert.ended is None else "ended")
    )


ROUTES = (Route("/alerts", _alerts, AlertsQuery),)
