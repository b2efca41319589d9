import shlex
import subprocess

import pytest

from tests.support.needs import ROOT, program


@pytest.mark.parametrize(
    ("has_state", "feeds", "sources"),
    [
        (False, None, ["examples/feeds.opml"]),
        (True, None, []),
        (False, "", []),
        (True, "my feeds.opml", ["my feeds.opml"]),
        (False, "http://a.example/?a&b http://b.example/", ["http://a.example/?a&b", "http://b.example/"]),
    ],
)
def test_make_run_adds_the_examples_only_for_those_with_no_feeds(tmp_path, has_state, feeds, sources):
    (tmp_path / "my feeds.opml").touch()
    if has_state:
        (tmp_path / "feedpulse-state").mkdir()
    rehearse = [program("make"), "--dry-run", "-f", ROOT / "Makefile", "-I", ROOT, "-o", ".venv/product", "run"]
    variables = [] if feeds is None else [f"FEEDS={feeds}"]
    printed = subprocess.check_output([*rehearse, *variables], cwd=tmp_path, env={"PATH": "/usr/bin:/bin"}, text=True)
    assert shlex.split(printed) == [".venv/bin/feedpulse", "watch", *sources]
