"""Giving the user a report, in the form they asked for."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from streams.cli.long_report import print_long_report
from streams.cli.terminal import printable
from streams.errors import Refusal


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")


def give_report(
    report: dict[str, Any],
    *,
    as_json: bool,
    html: Path | None = None,
    csv: Path | None = None,
    subscriptions: Iterable[tuple[str, int]] | None = None,  # all of them, for the JSON of a brief report
) -> None:
    """Print it, and write any files asked for; `csv` is a folder. Printing comes first, so a bad path loses nothing."""
    try:
        if as_json and subscriptions is not None:
            print_long_report(report, subscriptions)
        else:
            _print(report, as_json=as_json)
    finally:  # also when standard output has been closed, as by `head`
        if html:
            _write_html(report, html)
        if csv:
            _write_csv(report, csv)


def _print(report: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print_json(report)
    else:
        from rich.console import Console

        from streams.cli.tables import print_report

        console = Console(highlight=False, width=None if sys.stdout.isatty() else 120)
        print_report(report, console)


def _write_html(report: dict[str, Any], path: Path) -> None:
    from streams.serve.report_file import report_html

    _write(path, report_html(report))
    print(f"Wrote the report to {printable(str(path))}", file=sys.stderr)


def _write_csv(report: dict[str, Any], folder: Path) -> None:
    from streams.serve.spreadsheets import csv_text, sheets

    tables = list(sheets(report))
    for name, rows in tables:
        _write(folder / f"{name}.csv", csv_text(rows))
    print(f"Wrote {len(tables)} tables to {printable(str(folder))}", file=sys.stderr)


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except FileExistsError as error:
        raise Refusal(f"cannot write {path}: {path.parent} is not a folder") from error
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror}") from error
