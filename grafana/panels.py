"""The few kinds of panel that the dashboards are made of. Units are Grafana's ids for them."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple, TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, statetimeline, timeseries
from grafana_foundation_sdk.builders import table as tables
from grafana_foundation_sdk.models import common as choice
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATASOURCE = choice.DataSourceRef(type_val="prometheus", uid="${datasource}")
OUTCOME_COLOURS = {"changed": "green", "unchanged": "blue", "failed": "red"}

Panel = stat.Panel | timeseries.Panel | bargauge.Panel | statetimeline.Panel | tables.Panel
P = TypeVar("P", stat.Panel, timeseries.Panel, bargauge.Panel, statetimeline.Panel, tables.Panel)

_CARRIED = "${__url_time_range}&${datasource:queryparam}&${job:queryparam}&${instance:queryparam}"


class Column(NamedTuple):
    title: str
    expression: str
    unit: str = "short"


def figure(title: str, about: str, expression: str, unit: str = "short", *, alarm: str | None = None) -> stat.Panel:
    """One number. It turns the colour `alarm` from 1 up."""
    panel = _described(stat.Panel(), title, about, unit, [_query(expression).instant()])
    panel.reduce_options(_latest()).graph_mode(choice.BigValueGraphMode.NONE)
    return panel.thresholds(_steps("green", alarm) if alarm else _steps("text"))


def yes_or_no(title: str, about: str, expression: str) -> stat.Panel:
    words = {"0": model.ValueMappingResult(text="no"), "1": model.ValueMappingResult(text="yes")}
    panel = figure(title, about, expression, "none")
    return panel.mappings([model.ValueMap(options=words)]).thresholds(_steps("red", "green"))


def word(title: str, about: str, expression: str, label: str) -> stat.Panel:
    """The value of a label."""
    panel = figure(title, about, f"topk(1, {expression})", "none")
    return panel.display_name(f"${{__field.labels.{label}}}").text_mode(choice.BigValueTextMode.NAME)


def graph(
    title: str,
    about: str,
    series: Mapping[str, str],
    unit: str = "short",
    *,
    stacked: bool = False,
    logarithmic: bool = False,
    colours: Mapping[str, str] | None = None,
) -> timeseries.Panel:
    """`series` holds expressions by their legend. The space between two called "low" and "high" is shaded."""
    queries = [_query(expression).range().legend_format(legend) for legend, expression in series.items()]
    panel = _described(timeseries.Panel(), title, about, unit, queries).line_width(2)
    panel.legend(common.VizLegendOptions().show_legend(True).placement(choice.LegendPlacement.BOTTOM))
    panel.tooltip(common.VizTooltipOptions().mode(choice.TooltipDisplayMode.MULTI).sort(choice.SortOrder.DESCENDING))
    if stacked:
        panel.stacking(common.StackingConfig().mode(choice.StackingMode.NORMAL)).fill_opacity(30).line_width(1)
    if logarithmic:
        panel.scale_distribution(common.ScaleDistributionConfig().type(choice.ScaleDistribution.LOG).log(10))
    else:
        panel.axis_soft_min(0)
    for name, colour in (colours or {}).items():
        panel.override_by_name(name, [_colour(colour)])
    if "high" in series:
        edge = [_colour("gray"), model.DynamicConfigValue("custom.lineWidth", 0)]
        fill = [
            model.DynamicConfigValue("custom.fillBelowTo", "low"),
            model.DynamicConfigValue("custom.fillOpacity", 20),
        ]
        panel.override_by_name("low", edge).override_by_name("high", [*edge, *fill])
    return panel


def bars(title: str, about: str, expression: str, label: str, unit: str = "short") -> bargauge.Panel:
    """A bar for each value of a label, the longest first."""
    query = _query(f"sort_desc(max by ({label}) ({expression}))").instant().legend_format(f"{{{{{label}}}}}")
    # Without a display name, a lone bar has no caption.
    return _bars(title, about, query, unit, choice.VizOrientation.HORIZONTAL).display_name(
        f"${{__field.labels.{label}}}"
    )


def distribution(title: str, about: str, buckets: str) -> bargauge.Panel:
    """A histogram. The heatmap format turns its cumulative buckets into separate ones."""
    query = _query(f"max by (le) ({buckets})").instant().legend_format("{{le}}").format(PromQueryFormat.HEATMAP)
    return _bars(title, about, query, "short", choice.VizOrientation.VERTICAL)


def episodes(title: str, about: str, expression: str, label: str, colour: str, empty: str) -> statetimeline.Panel:
    """A lane for each value of a label, filled while the expression is above zero."""
    query = _query(f"max by ({label}) ({expression}) > 0").range().legend_format(f"{{{{{label}}}}}")
    panel = _described(statetimeline.Panel(), title, about, "none", [query]).no_value(empty)
    panel.color_scheme(_fixed(colour)).show_value(choice.VisibilityMode.NEVER)
    panel.legend(common.VizLegendOptions().show_legend(False))
    return panel.data_links([_feed_link("__field.labels.feed")]) if label == "feed" else panel


def table(
    title: str, about: str, rows: str, labels: Sequence[str], columns: Sequence[Column] = (), empty: str = "None"
) -> tables.Panel:
    """A row for each series of `rows`: its labels, then columns that are matched on the first label.

    The first column orders the rows.
    """
    key = labels[0]
    expressions = [f"max by ({', '.join(labels)}) ({rows})"]
    expressions += [f"max by ({key}) ({column.expression}) and on ({key}) ({rows})" for column in columns]
    queries = [_query(expression).instant().format(PromQueryFormat.TABLE) for expression in expressions]
    names = {label: label.capitalize() for label in labels}
    names |= {f"Value #{ref}": column.title for ref, column in zip(ascii_uppercase[1:], columns, strict=False)}
    organised = {
        "excludeByName": {"Time": True, "Value": True, "Value #A": True},
        "indexByName": {name: place for place, name in enumerate(names)},
        "renameByName": names,
    }
    panel = _described(tables.Panel(), title, about, "none", queries).no_value(empty)
    panel.with_transformation(model.DataTransformerConfig(id_val="merge", options={}))
    panel.with_transformation(model.DataTransformerConfig(id_val="organize", options=organised))
    for column in columns:
        settings = {"unit": column.unit, "noValue": "–", "custom.width": 110}
        panel.override_by_name(column.title, [model.DynamicConfigValue(*pair) for pair in settings.items()])
    if columns:
        panel.sort_by([common.TableSortByFieldState().display_name(columns[0].title).desc(True)])
    if key == "feed":
        panel.override_by_name("Feed", [model.DynamicConfigValue("links", [_feed_link("__value.raw").build()])])
    return panel


def _described(panel: P, title: str, about: str, unit: str, queries: Sequence[prometheus.Dataquery]) -> P:
    for ref, query in zip(ascii_uppercase, queries, strict=False):
        panel.with_target(query.ref_id(ref))
    return panel.title(title).description(about).unit(unit).datasource(DATASOURCE)


def _query(expression: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(DATASOURCE).expr(expression)


def _bars(title: str, about: str, query: prometheus.Dataquery, unit: str, way: choice.VizOrientation) -> bargauge.Panel:
    panel = _described(bargauge.Panel(), title, about, unit, [query]).reduce_options(_latest()).min(0)
    panel.orientation(way).display_mode(choice.BarGaugeDisplayMode.BASIC).color_scheme(_fixed("blue"))
    return panel.value_mode(choice.BarGaugeValueMode.TEXT)


def _latest() -> common.ReduceDataOptions:
    return common.ReduceDataOptions().calcs(["lastNotNull"])


def _steps(below_one: str, from_one: str | None = None) -> dashboard.ThresholdsConfig:
    steps = [model.Threshold(color=below_one), *([model.Threshold(value=1, color=from_one)] if from_one else [])]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps)


def _fixed(colour: str) -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(colour)


def _colour(colour: str) -> model.DynamicConfigValue:
    return model.DynamicConfigValue("color", _fixed(colour).build())


def _feed_link(source: str) -> dashboard.DashboardLink:
    return dashboard.DashboardLink("Open this feed").url(
        f"/d/feedpulse-feed?var-feed=${{{source}:percentencode}}&{_CARRIED}"
    )
