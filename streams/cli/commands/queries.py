"""`feedpulse queries`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streams.cli.app import FILES, Json, Namespace, app, place

if TYPE_CHECKING:
    from streams.analysis.report import View

_SHOWN = 10


@app.command(rich_help_panel=FILES, epilog="Example: feedpulse queries searches.txt --items archive.jsonl.gz")
def queries(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="One query a line, or a table with a column named query; - is standard input.",
            show_default=False,
        ),
    ],
    as_json: Json = False,
    items: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Compare with the vocabulary of this archive.")
    ] = None,
    state: Annotated[str | None, typer.Option(metavar="DIR", help="Or with that of an embedded state.")] = None,
    redis: Annotated[str | None, typer.Option(metavar="URL", help="Or with that of a cluster.")] = None,
    namespace: Namespace = None,
) -> None:
    """Measure a query log or a list of subscriptions."""
    import msgspec

    from streams.analysis.subscriptions.query_log import QueryLog
    from streams.archives.queries import read_queries
    from streams.cli.json_text import json_text

    view = _view(items, state, redis, namespace)
    log = QueryLog(view.aggregator.vocabulary.counts if view else None)
    log.read(line.text for line in read_queries(files))
    report = msgspec.to_builtins(log.report())
    if as_json:
        sys.stdout.buffer.write(f"{json_text(report)}\n".encode())
    else:
        _print(report)


def _view(items: list[str] | None, state: str | None, redis: str | None, namespace: str | None) -> "View | None":
    if not (items or state or redis):
        return None
    from streams.analysis.options import Options
    from streams.archives.archive import Archive
    from streams.errors import Refusal
    from streams.runtime.analyze import analyze
    from streams.settings import load
    from streams.store.opening import open_store
    from streams.store.reader import Reader

    if items and (state or redis):
        raise Refusal("give only one of --items, --state and --redis")
    if items:
        return analyze(Archive(items, now=int(time.time())), load(Options))
    return Reader(open_store(place(state, redis, namespace)), load(Options)).view()


def _print(report: dict[str, Any]) -> None:
    from rich.console import Console

    from streams.cli.tables import estimate, number, percent, table

    asked, vocabulary, overlap = report["queries"], report["vocabulary"], report["overlap"]
    count, heaps, once, rare = asked["count"], vocabulary["heaps"], vocabulary["hapax_share"], asked["rare_share"]
    law = "needs more queries" if heaps["beta"] is None else f"{heaps['k']:,.2f} n^{heaps['beta']:.2f}"
    measures = [
        ("Queries", f"{count:,}", "11,636,347"),
        ("Left out, having no term", f"{asked['without_terms']:,}", "12,539"),
        ("Different queries", estimate(asked["distinct"]), ""),
        ("  asked up to 3 times", percent(rare and rare["estimate"]), ""),
        ("Terms a query", number(report["length"]["mean"]), "2.52"),
        ("Different terms", estimate(vocabulary["size"]), "994,860"),
        ("  in one query only", percent(once and once["estimate"]), "52.7%"),
        ("Heaps' law", law, "6.63 n^0.69"),
    ]
    if overlap:
        measures += [
            ("Terms that items have", percent(overlap["terms"]["estimate"]), ""),
            ("Queries made only of those", percent(overlap["queries"]), ""),
        ]
    counted = {
        ("Lengths", "Terms"): [(row["terms"], row["queries"]) for row in report["length"]["distribution"]],
        ("Commonest terms", "Term"): [(row["term"], row["count"]["estimate"]) for row in vocabulary["top"][:_SHOWN]],
        ("Commonest queries", "Terms"): [(row["query"], row["count"]["estimate"]) for row in asked["top"][:_SHOWN]],
    }
    console = Console()
    console.print(table("Queries", ("Measure", "Here", "RoSeS logs"), measures))
    for (title, heading), rows in counted.items():
        if rows:
            cells = [(name, f"{some:,}", percent(some / count)) for name, some in rows]
            console.print(table(title, (heading, "Queries", "Share"), cells))
