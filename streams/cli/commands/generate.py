"""feedpulse generate"""

import json
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streams.cli.app import FILES, app
from streams.errors import Refusal

if TYPE_CHECKING:
    from streams.archives.workload import Burst


@app.command(rich_help_panel=FILES, epilog="Example: feedpulse generate --items 100000 | feedpulse analyze -")
def generate(
    items: Annotated[int | None, typer.Option(metavar="N", min=0, max=10**10, help="How many items.")] = None,
    feeds: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1_000_000, help="How many feeds (default: to suit the items)."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same stream.")] = 0,
    bursts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add bursts, and list them in this file as JSON Lines.")
    ] = None,
    subscriptions: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=10**7, help="Print so many queries instead, one a line.")
    ] = None,
) -> None:
    """Print a synthetic stream with the shape of real feeds, as JSON Lines."""
    from streams.archives.workload import plan, queries
    from streams.archives.writing import json_lines

    if subscriptions is not None:
        if items is not None or feeds or bursts:
            raise Refusal("--subscriptions prints queries in place of items, so it goes only with --seed")
        return _print(f"{query}\n".encode() for query in queries.subscriptions(subscriptions, seed % 2**64))
    if items is None:
        raise Refusal("say how many to generate, with --items N or --subscriptions N")
    if feeds and 0 < items < feeds:
        typer.echo(f"feedpulse: {items:,} items are enough for only {items:,} of the {feeds:,} feeds", err=True)
    stream = plan(items, feeds=feeds, seed=seed % 2**64, bursts=bursts is not None)
    if bursts:
        try:
            bursts.write_text("".join(map(_label, stream.bursts)))
        except OSError as error:
            raise Refusal(f"cannot write {bursts}: {error.strerror}") from error
    return _print(json_lines(stream.rows()))


def _print(lines: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(lines)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader has had enough, and typer ends quietly
    except OSError as error:
        raise Refusal(f"cannot write to standard output: {error.strerror}") from error


def _label(burst: "Burst") -> str:
    start, end = (f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}" for time in (burst.start, burst.end))
    return json.dumps(burst._asdict() | {"start": start, "end": end}) + "\n"
