"""The command line's root, its help panels, and the options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streams.errors import Refusal

if TYPE_CHECKING:
    from streams.settings import General

ONE_MACHINE = "On one machine"
FILES = "Files"
CLUSTER = "On a cluster"
MANAGE = "Manage"

app = typer.Typer(
    name="feedpulse",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _text_option(metavar: str, about: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help=about, show_default=False)
    return option


State = Annotated[str | None, _text_option("DIR", "Folder of the embedded state (default: feedpulse-state).")]
Listen = Annotated[str | None, _text_option("HOST:PORT", "Where to serve (default: 127.0.0.1:8750).")]
Broker = Annotated[str | None, _text_option("HOST:PORT", "Kafka broker (default: 127.0.0.1:9092).")]
Redis = Annotated[str | None, _text_option("URL", "Redis that holds a cluster's state, as redis://HOST:PORT.")]
Namespace = Annotated[str | None, _text_option("NAME", "Prefix of the topics and keys (default: feedpulse).")]
Interval = Annotated[
    float | None, typer.Option(metavar="SECONDS", min=0.01, help="Poll at this fixed period instead of adaptively.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as one self-contained page.")]
Csv = Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the report's tables here, as CSV files.")]


def place(state: str | None, redis: str | None, namespace: str | None) -> "General":
    """The settings of a command that works on either store. `--state` outranks a Redis from a variable or file."""
    from streams.settings import General, load

    if state and redis:
        raise Refusal("give --state or --redis, not both")
    return load(General, state=state, redis="" if state else redis, namespace=namespace)
