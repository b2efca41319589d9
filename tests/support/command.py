"""Running `feedpulse` as a user does."""

import contextlib
import json
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

FEEDPULSE = str(Path(sys.executable).with_name("feedpulse"))


def run(*arguments, check=True, **options):
    result = subprocess.run(
        [FEEDPULSE, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False, **options
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


@contextlib.contextmanager
def running(*arguments, program=FEEDPULSE, **options):
    """A process in the background, killed on the way out."""
    with subprocess.Popen([program, *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def fetch(url):
    with urllib.request.urlopen(url, timeout=30) as response:
        return response.read().decode()


def eventually(condition, seconds=90):
    """The condition's first true value. A server that is not up yet counts as false."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            last = condition()
        except OSError as error:
            last = error
        else:
            if last:
                return last
        assert time.monotonic() < deadline, f"still {last!r} after {seconds} s"
        time.sleep(0.1)
