import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.command import FEEDPULSE
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_archive_example_runs_as_shown(tmp_path):
    page = (ROOT / "docs" / "getting-started.md").read_text(encoding="utf-8")
    commands = re.search(r"## Study an archive.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    path = {"PATH": f"{Path(FEEDPULSE).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-ec", commands], cwd=tmp_path, env=os.environ | path, text=True)
    assert printed.startswith("5,000 items from ")
    assert (tmp_path / "report.html").exists()
