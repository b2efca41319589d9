"""Text from feeds and users stays text in a terminal."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with no escape sequences or direction overrides."""
    return _CONTROLS.sub(" ", text)
