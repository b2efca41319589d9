"""The report as tables for a terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from streams.cli.terminal import printable

Report = dict[str, Any]

_FEEDS_SHOWN = 15
_ALERTS_SHOWN = 10
_WEEKS_SHOWN = 8
_TERMS_SHOWN = 30


def number(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:,.{digits}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{value:.{digits}%}"


def estimate(figure: dict[str, float] | None, digits: int = 0) -> str:
    """With half the width of its interval, unless it is exact."""
    if figure is None:
        return "–"
    margin = (figure["high"] - figure["low"]) / 2
    return number(figure["estimate"], digits) + (f" ± {number(margin, digits)}" if margin else "")


def table(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[object]], *, words: Sequence[int] = (0,)
) -> Table:
    """The columns numbered in `words` are text, and the rest figures. No cell is read as markup."""
    made = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, pad_edge=False)
    for index, column in enumerate(columns):
        if index in words:
            made.add_column(column, overflow="fold")
        else:
            made.add_column(column, justify="right", no_wrap=True)
    for row in rows:
        made.add_row(*(cell if isinstance(cell, Text) else Text(printable(str(cell))) for cell in row))
    return made


def print_report(report: Report, console: Console) -> None:
    period = report["period"]
    span = f", collected {period['from'][:10]} to {period['until'][:10]}" if period else ""
    items, feeds = counted(report["items"]["count"], "item"), counted(len(report["feeds"]), "feed")
    console.print(Text(f"{items} from {feeds}{span}\n", "bold"))
    for section in (_feeds, _classes, _items, _vocabulary, _ranks, _subscriptions, _alerts):
        if (made := section(report)).row_count:
            console.print(made)


def _feeds(report: Report) -> Table:
    feeds = report["feeds"]
    rows = [
        (
            feed["feed"] + (f" ({feed['status']}: {feed['reason']})" if feed["reason"] else ""),
            f"{feed['items']:,}",
            number(feed["rate"]),
            number(feed["gini"]),
            number(feed["poisson_gini"]),
            feed["class"] or "–",
        )
        for feed in feeds[:_FEEDS_SHOWN]
    ]
    title = "Feeds" if len(feeds) <= _FEEDS_SHOWN else f"The {_FEEDS_SHOWN} largest feeds (--json has them all)"
    return table(title, ("Feed", "Items", "A day", "Gini", "If steady", "Class"), rows)


def _classes(report: Report) -> Table:
    rows = [
        (
            row["class"],
            f"{row['feeds']:,}",
            percent(row["item_share"]),
            number(row["mean_rate"]),
            number(row["mean_gini"]),
            number(row["mean_poisson_gini"]),
        )
        for row in report["activity"]["classes"]
        if row["feeds"]
    ]
    return table("Activity classes", ("Class", "Feeds", "Share of items", "A day", "Gini", "If steady"), rows)


def _items(report: Report) -> Table:
    items, replication, rows = report["items"], report["replication"], []
    if items["count"]:
        lengths = items["lengths"]
        languages = [f"{row['language']} {row['items'] / items['count']:.1%}" for row in items["languages"][:6]]
        rows += [
            ("Mean words", ", ".join(f"{part} {lengths[part]['mean']:.1f}" for part in ("title", "description"))),
            ("Fields", ", ".join(f"{name} {share:.0%}" for name, share in items["fields"].items())),
            ("Languages", ", ".join(languages)),
        ]
    if replication:
        within, across = (percent(replication[key]["estimate"], 2) for key in ("within_hosts", "across_hosts"))
        rows.append(("Replication", f"{within} within hosts, {across} across hosts"))
    return table("Items", ("Measure", "Value"), rows, words=(0, 1))


def _vocabulary(report: Report) -> Table:
    vocabulary, rows = report["vocabulary"], []
    if vocabulary["top"]:
        heaps, once = vocabulary["heaps"], vocabulary["hapax_share"]
        fitted = heaps and heaps["beta"] is not None
        rows = [
            ("Terms", estimate(vocabulary["size"])),
            ("Used once", percent(once and once["estimate"])),
            ("Heaps' law", f"V = {heaps['k']:,.1f} n^{heaps['beta']:.3f}" if fitted else "needs more items"),
            ("Most used", ", ".join(row["term"] for row in vocabulary["top"][:_TERMS_SHOWN])),
        ]
    return table("English vocabulary", ("Measure", "Value"), rows, words=(0, 1))


def _ranks(report: Report) -> Table:
    footrules = {(row["week"], tuple(row["band"])): row["footrule"] for row in report["ranks"] if row["footrule"]}
    weeks = sorted({week for week, _ in footrules})[-_WEEKS_SHOWN:]
    bands = sorted({band for _, band in footrules})
    rows = [(week, *(estimate(footrules.get((week, band))) for band in bands)) for week in weeks]
    return table("Rank variation (footrule)", ("Week", *(f"Ranks {first:,}–{last:,}" for first, last in bands)), rows)


def _subscriptions(report: Report) -> Table:
    busiest = sorted(report["subscriptions"], key=lambda row: -row["matches"])[:_TERMS_SHOWN]
    return table("Subscriptions", ("Query", "Matches"), [(row["query"], f"{row['matches']:,}") for row in busiest])


def _alerts(report: Report) -> Table:
    alerts = report["alerts"]
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(alert["kind"] for alert in alerts).most_common())
    rows = [
        (alert["at"][:16].replace("T", " "), alert["kind"], f"{alert['feed'] or ''} {alert['summary']}".strip())
        for alert in alerts[-_ALERTS_SHOWN:]
    ]
    return table(f"Latest alerts (of {kinds})", ("UTC", "Kind", "What"), rows, words=(0, 1, 2))
