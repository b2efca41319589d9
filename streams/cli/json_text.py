"""JSON that is readable in any script and safe in a terminal."""

import json
import re

# JSON escapes the ASCII controls itself. These also steer a terminal, or end a line for some readers.
_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def json_text(value: object, indent: int | None = None) -> str:
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False, indent=indent))
