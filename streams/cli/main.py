"""The entry point: a refusal becomes one line and a non-zero exit."""

import importlib
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from streams.cli.app import app
from streams.cli.logs import start_logging
from streams.cli.terminal import printable
from streams.errors import Refusal
from streams.settings import CONFIG_VARIABLE, General, load

# In the order of the help. Each module registers itself.
COMMANDS = (
    "watch", "demo",
    "analyze", "links", "queries", "parse", "generate", "history",
    "poll", "worker", "serve", "replay", "migrate",
    "report", "doctor", "feeds", "subscriptions", "alerts",
)  # fmt: skip
EXAMPLES = """Try it with no network: feedpulse demo

Watch your feeds: feedpulse watch feeds.opml

Study an archive: feedpulse analyze items.jsonl.gz --html report.html"""

for name in COMMANDS:
    importlib.import_module(f"streams.cli.commands.{name}")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"feedpulse {version('feedpulse')}")
        raise typer.Exit


@app.callback(epilog=EXAMPLES)
def root(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings file (default: feedpulse.toml, if there is one).")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Streaming analytics for RSS, Atom and JSON feeds."""
    if config:
        os.environ[CONFIG_VARIABLE] = str(config)
    general = load(General)
    start_logging(general.log_format, general.log_level)


def main() -> None:
    # Our arrays are small: BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for terminals that are not UTF-8
    try:
        app()
    except Refusal as refusal:
        sys.exit(f"feedpulse: {printable(str(refusal))}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"feedpulse: {printable(f'{place}{error.strerror or error}')}")
    except msgspec.DecodeError as error:
        sys.exit(f"feedpulse: the stored state is damaged ({printable(str(error))}); restore a backup")
