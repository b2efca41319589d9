"""What all dashboards share: variables, links and layout."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models import dashboard as model

from grafana.panels import DATASOURCE, Panel

_TAG = "feedpulse"
_COLUMNS = 24


class Line:
    """Panels side by side, of equal width."""

    def __init__(self, *panels: Panel, height: int = 8) -> None:
        self.panels, self.height = panels, height


@dataclass
class Board:
    name: str  # of its file, and the end of its uid
    title: str
    about: str
    layout: Sequence[Line | str]  # a string is a heading
    span: str = "24h"
    variables: Sequence[dashboard.QueryVariable] = ()
    annotations: Sequence[dashboard.AnnotationQuery] = ()

    def build(self) -> model.Dashboard:
        others = dashboard.DashboardLink("Dashboards").type(model.DashboardLinkType.DASHBOARDS).tags([_TAG])
        board = (
            dashboard.Dashboard(f"feedpulse / {self.title}")
            .uid(f"feedpulse-{self.name}")
            .description(self.about)
            .tags([_TAG])
            .time(f"now-{self.span}", "now")
            .refresh("1m")
            .tooltip(model.DashboardCursorSync.CROSSHAIR)
            .link(others.include_vars(True).keep_time(True))
            .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
            .with_variable(label_variable("job", "feedpulse_items_total"))
            # One at a time: every `serve` of a cluster gives the same figures, so a sum would count them twice.
            .with_variable(label_variable("instance", 'feedpulse_items_total{job="$job"}'))
        )
        for variable in self.variables:
            board.with_variable(variable)
        for annotation in self.annotations:
            board.annotation(annotation)
        ids = itertools.count(1)
        for line in self.layout:
            if isinstance(line, str):
                board.with_row(dashboard.Row(line).id(next(ids)))
                continue
            if _COLUMNS % len(line.panels):
                raise ValueError(f"{self.name}: {len(line.panels)} panels cannot share {_COLUMNS} columns")
            for panel in line.panels:
                board.with_panel(panel.id(next(ids)).span(_COLUMNS // len(line.panels)).height(line.height))
        return board.build()


def label_variable(label: str, series: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .label(label.capitalize())
        .datasource(DATASOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def annotation(name: str, expression: str, colour: str) -> dashboard.AnnotationQuery:
    """Shades the graphs wherever the expression is above zero."""
    query = dashboard.AnnotationQuery().name(name).datasource(DATASOURCE)
    return query.expr(expression).title_format(name).icon_color(colour)
