"""`feedpulse history`."""

import itertools
import sys
import time
from datetime import UTC, datetime
from typing import Annotated

import typer

from streams.cli import archive_options as reading
from streams.cli.app import FILES, app
from streams.cli.controls import FeedLists, opening_controls
from streams.cli.subscription_lists import SubscriptionLists, subscription_controls
from streams.errors import Refusal


@app.command(rich_help_panel=FILES, epilog="Example: feedpulse history items.jsonl.gz > history.om")
def history(
    files: reading.Files,
    since: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The first day to print; earlier items count."),
    ] = None,
    job: Annotated[str, typer.Option(metavar="NAME", help="The job under which Prometheus scrapes.")] = "feedpulse",
    instance: Annotated[str, typer.Option(metavar="HOST:PORT", help="The target that it scrapes.")] = "serve:8750",
    feed_lists: FeedLists = None,
    subscriptions: SubscriptionLists = None,
    dates: reading.Dates = None,
    encoding: reading.Encoding = None,
    columns: reading.Columns = None,
    feed: reading.Feed = None,
) -> None:
    """Print an archive's past as OpenMetrics, for promtool to back-fill into Prometheus."""
    from streams.analysis.options import Options
    from streams.archives.archive import Archive
    from streams.cli.progress import progress_bar
    from streams.runtime.history import daily_views
    from streams.serve.metrics.past import timeline_of
    from streams.serve.metrics.selection import MetricSettings
    from streams.settings import load

    options, settings = load(Options), load(MetricSettings)
    controls = [*opening_controls(feed_lists), *subscription_controls(subscriptions)]
    start = int(since.replace(tzinfo=UTC).timestamp()) if since else 0
    with progress_bar("Reading") as progress:
        archive = Archive(
            files,
            now=int(time.time()),
            dates=dates,
            encoding=encoding,
            columns=columns,
            feed=feed,
            on_progress=progress,
        )
        views = daily_views(archive.batches(), options, controls, start)
        if (first := next(views, None)) is None:
            raise Refusal(f"the archive has no items{f' since {since:%Y-%m-%d}' if since else ''}")
        timeline = timeline_of(itertools.chain([first], views), settings)
    try:
        sys.stdout.buffer.writelines(map(str.encode, timeline.open_metrics({"job": job, "instance": instance})))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader has had enough, and typer ends quietly
    except OSError as error:
        raise Refusal(f"cannot write to standard output: {error.strerror}") from error
