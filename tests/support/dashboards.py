"""The committed dashboards, and their queries as Grafana would send them to Prometheus."""

import json
import re
from typing import NamedTuple

from tests.support.needs import ROOT

FOLDER = ROOT / "grafana" / "dashboards"
DASHBOARDS = {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in sorted(FOLDER.glob("*.json"))}

# Addresses that break a query or a regular expression when they are pasted into one, and near misses of them.
AWKWARD_PATHS = ["/rss?q=c++&page=(1)", "/rss?q=c&page=1", '/it\'s"quoted"', "/a.b$c|d*", "/aXb", "/back\\slash[1]{2}"]


class Query(NamedTuple):
    dashboard: str
    title: str  # of its panel or annotation
    expression: str
    instant: bool
    legend: str = ""

    @property
    def panel(self):
        return f"{self.dashboard}: {self.title}"


def panels(dashboard):
    return [panel for panel in dashboard["panels"] if panel["type"] != "row"]


def queries():
    for name, dashboard in DASHBOARDS.items():
        for panel in panels(dashboard):
            for target in panel["targets"]:
                yield Query(name, panel["title"], target["expr"], target["instant"], target.get("legendFormat", ""))
        for annotation in dashboard["annotations"].get("list", ()):
            yield Query(name, annotation["name"], annotation["expr"], instant=False)


class Viewer:
    """Someone who has the dashboards open on the time from `start` to `end`."""

    def __init__(self, prometheus, start, end, step=15, **chosen):
        self.prometheus, self.step = prometheus, step
        self.period = {"start": start, "end": end}
        # As Grafana works them out for a scrape interval of 15 s.
        interval = max(step, 15)
        self.values = {"__interval": f"{interval}s", "__rate_interval": f"{max(interval + 15, 60)}s", **chosen}
        self.options = {}
        for dashboard in DASHBOARDS.values():
            for variable in dashboard["templating"]["list"]:
                if variable["type"] == "query":
                    self._choose(variable)

    def _choose(self, variable):
        """Grafana takes the first option, unless the address names another."""
        series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", self.expand(variable["query"])).groups()
        options = self.prometheus.api(f"label/{label}/values", **{"match[]": series}, **self.period)
        self.options[variable["name"]] = options
        self.values.setdefault(variable["name"], options[0] if options else "")

    def expand(self, text):
        def value(match):
            if match["regex"]:
                return re.sub(r"[\\^$*+?.()|[\]{}/]", r"\\\g<0>", self.values[match["regex"]])
            return self.values[match["plain"]]

        return re.sub(r"\$\{(?P<regex>\w+):regex\}|\$(?P<plain>\w+)", value, text)

    def series(self, query):
        """Each series that has a number, as its labels and its {time: value}."""
        expression = self.expand(query.expression)
        if query.instant:
            result = self.prometheus.query(expression, time=self.period["end"])
        else:
            result = self.prometheus.api("query_range", query=expression, step=self.step, **self.period)["result"]
        found = [(each["metric"], each.get("values") or [each["value"]]) for each in result]
        numbers = [(labels, {time: float(text) for time, text in pairs if text != "NaN"}) for labels, pairs in found]
        return [(labels, values) for labels, values in numbers if values]

    def blank(self, wanted):
        """The panels with a query that gives nothing, or that lacks a label its legend names."""

        def shows(query):
            series, named = self.series(query), set(re.findall(r"\{\{(\w+)\}\}", query.legend))
            return series and all(named <= labels.keys() for labels, _ in series)

        return sorted({query.panel for query in wanted if not shows(query)})

    def first_series(self, panel):
        """Those of a panel's first query."""
        return self.series(next(query for query in queries() if query.panel == panel))
