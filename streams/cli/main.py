"""The entry point: a refusal becomes one line and a non-zero exit."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from streams.cli import commands
from streams.cli.app import app
from streams.cli.logs import start_logging
from streams.cli.terminal import printable
from streams.errors import Refusal
from streams.settings import CONFIG_VARIABLE, General, load

for module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{module.name}")


@app.callback()
def root(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings file (default: feedpulse.toml, if there is one).")
    ] = None,
) -> None:
    """Streaming analytics for RSS, Atom and JSON feeds."""
    if config:
        os.environ[CONFIG_VARIABLE] = str(config)
    general = load(General)
    start_logging(general.log_format, general.log_level)


def main() -> None:
    # Our arrays are small: BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except Refusal as refusal:
        sys.exit(f"feedpulse: {printable(str(refusal))}")
