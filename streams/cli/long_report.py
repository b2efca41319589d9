"""The JSON report, with its subscriptions written as they come: a million at once would double the memory."""

import sys
from collections.abc import Iterable
from typing import Any

import msgspec


def print_long_report(report: dict[str, Any], subscriptions: Iterable[tuple[str, int]]) -> None:
    write, encode = sys.stdout.buffer.write, msgspec.json.encode
    others = {key: value for key, value in report.items() if key != "subscriptions"}
    write(msgspec.json.format(encode(others), indent=2).removesuffix(b"\n}") + b',\n  "subscriptions": [')
    before = b""
    for query, matches in subscriptions:
        write(b'%b\n    {"query": %b, "matches": %d}' % (before, encode(query), matches))
        before = b","
    write(b"\n  ]\n}\n" if before else b"]\n}\n")
