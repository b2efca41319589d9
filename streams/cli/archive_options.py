"""The arguments that `analyze` and `replay` share. Each is passed on to `Archive` under its own name."""

from typing import Annotated

import typer

from streams.archives.times import DateOrder

_PANEL = "Reading files"

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="JSON Lines, JSON, CSV, TSV or feed files, plain or compressed; folders; or - for standard input.",
        show_default=False,
    ),
]
Dates = Annotated[
    DateOrder | None,
    typer.Option("--dates", help="How to read 01/02/2024, when no other date tells.", rich_help_panel=_PANEL),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The files' encoding (default: detected).", rich_help_panel=_PANEL),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=NAME",
        help="Take a field from this column, as in published=when. Repeat it for others.",
        rich_help_panel=_PANEL,
    ),
]
Feed = Annotated[
    str | None,
    typer.Option("--feed", metavar="NAME", help="The feed of the rows that name none.", rich_help_panel=_PANEL),
]
