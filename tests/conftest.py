"""A developer's own settings must not reach the tests, which would alert their channels and write to their Redis."""

import os
from pathlib import Path

for name in list(os.environ):
    if name.startswith("FEEDPULSE_") and not name.startswith(("FEEDPULSE_DATA", "FEEDPULSE_TEST_")):
        del os.environ[name]

if Path("feedpulse.toml").exists():
    os.environ["FEEDPULSE_CONFIG"] = os.devnull
