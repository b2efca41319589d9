"""Giving the user a report, in the form they asked for."""

import sys
from typing import Any

import msgspec


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")


def give_report(report: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print_json(report)
    else:
        from rich.console import Console

        from streams.cli.tables import print_report

        console = Console(highlight=False, width=None if sys.stdout.isatty() else 120)
        print_report(report, console)
