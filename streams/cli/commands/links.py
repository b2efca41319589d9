"""`feedpulse links`."""

import logging
import sys
import time
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from streams.cli import archive_options as reading
from streams.cli.app import FILES, Json, app
from streams.errors import Refusal

log = logging.getLogger(__name__)


class Period(StrEnum):
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


@app.command(rich_help_panel=FILES, epilog="Example: feedpulse links crawl.warc.gz --period year --export graphs")
def links(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Item archives, WARC files or CDX and CDXJ indexes; folders; or - for standard input.",
            show_default=False,
        ),
    ],
    as_json: Json = False,
    period: Annotated[Period, typer.Option(help="Build a graph for each.")] = Period.MONTH,
    export_to: Annotated[
        Path | None, typer.Option("--export", metavar="DIR", help="Also write the graphs here, as GraphML and CSV.")
    ] = None,
    entities: Annotated[
        bool | None,
        typer.Option(
            "--entities/--no-entities",
            help="Find places and people in addresses (default: if the extra is installed).",
            show_default=False,
        ),
    ] = None,
    categories: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The sites' categories, in lines such as example.org,News.")
    ] = None,
    sample: Annotated[
        int, typer.Option(metavar="N", min=1, help="Analyse at most this many addresses. Graphs are never sampled.")
    ] = 400_000,
    dates: reading.Dates = None,
    encoding: reading.Encoding = None,
    columns: reading.Columns = None,
    feed: reading.Feed = None,
) -> None:
    """Measure who cites whom, and what addresses reveal."""
    from functools import partial

    from streams.archives.columns import read_choices
    from streams.archives.lines import check_encoding
    from streams.archives.reading import Reading
    from streams.archives.sources import find_sources
    from streams.cli.links_tables import print_links
    from streams.cli.output import print_json
    from streams.cli.progress import progress_bar
    from streams.cli.terminal import printable
    from streams.links import gazetteer
    from streams.links.categories import read_categories
    from streams.links.collection import Collection
    from streams.links.export import export
    from streams.links.report import links_report

    if entities is not False and not gazetteer.installed():
        if entities:
            raise Refusal(gazetteer.INSTALL)
        log.warning("%s", gazetteer.INSTALL)
        entities = False
    sources, by_site = find_sources(files), read_categories(categories) if categories else {}
    item_reading = partial(
        Reading,
        now=int(time.time()),
        dates=dates,
        encoding=check_encoding(encoding) if encoding else None,
        columns=read_choices(columns or ()),
        feed=(feed or "").strip(),
    )
    with closing(Collection(period.value, sample)) as collection:
        with progress_bar("Reading") as progress:
            collection.read(sources, item_reading, progress)
        report = links_report(collection, {} if entities is False else gazetteer.load(), by_site)
        try:
            (print_json if as_json else print_links)(report)
        finally:  # also when standard output has been closed, as by `head`
            if export_to:
                export(collection.web, export_to)
                print(f"Wrote the graphs to {printable(str(export_to))}", file=sys.stderr)
