"""`feedpulse analyze`."""

import time
from typing import Annotated

import typer

from streams.cli import archive_options as reading
from streams.cli.app import FILES, Csv, Html, Json, app
from streams.cli.controls import FeedLists, opening_controls
from streams.cli.subscription_lists import SubscriptionLists, subscription_controls


@app.command(rich_help_panel=FILES, epilog="Example: feedpulse analyze items.jsonl.gz --html report.html")
def analyze(
    files: reading.Files,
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
    dates: reading.Dates = None,
    encoding: reading.Encoding = None,
    columns: reading.Columns = None,
    feed: reading.Feed = None,
) -> None:
    """Measure an archive of items."""
    from streams.analysis.options import Options
    from streams.archives.archive import Archive
    from streams.cli.output import give_report
    from streams.cli.progress import progress_bar
    from streams.runtime.analyze import analyze
    from streams.settings import load

    options, controls = load(Options), [*opening_controls(feed_lists), *subscription_controls(subscriptions)]
    with progress_bar("Analysing") as progress:
        archive = Archive(
            files,
            now=int(time.time()),
            dates=dates,
            encoding=encoding,
            columns=columns,
            feed=feed,
            on_progress=progress,
        )
        view = analyze(archive, options, controls, partitions=partitions, exact=exact)
    give_report(view.report(brief=True), as_json=as_json, html=html, csv=csv, subscriptions=view.subscriptions.every())
