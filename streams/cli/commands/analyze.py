"""`feedpulse analyze`."""

from typing import Annotated

import typer

from streams.cli import archives
from streams.cli.controls import FeedLists, SubscriptionLists, opening_controls
from streams.cli.flags import Json
from streams.cli.output import Csv, Html, give_report
from streams.settings import load


def analyze(
    files: archives.Files,
    as_json: Json = False,
    html: Html = None,
    csv: Csv = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Count everything, with no sketches and no memory bound.")
    ] = False,
    partitions: Annotated[
        int,
        typer.Option(metavar="N", min=1, max=1024, help="Divide the feeds as a cluster would; the report is the same."),
    ] = 1,
    feed_lists: FeedLists = None,
    subscriptions: SubscriptionLists = None,
    dates: archives.Dates = None,
    encoding: archives.Encoding = None,
    columns: archives.Columns = None,
    feed: archives.Feed = None,
) -> None:
    """Measure an archive of items.

    $ feedpulse analyze items.jsonl.gz --html report.html
    $ feedpulse analyze items.jsonl.gz --subscriptions watchlist.txt --json
    """
    from streams.analysis.options import Options
    from streams.runtime.analyze import analyze

    options, controls = load(Options), opening_controls(feed_lists, subscriptions)
    with archives.reading(files, dates, encoding, columns, feed) as archive:
        view = analyze(archive, options, controls, partitions=partitions, exact=exact)
    give_report(view.report(brief=True), as_json=as_json, html=html, csv=csv, subscriptions=view.subscriptions.every())
