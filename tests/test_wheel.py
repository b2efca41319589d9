import json
import subprocess
import sys
from pathlib import Path

from tests.support.needs import ROOT, missing


def test_the_wheel_works_outside_the_checkout(tmp_path):
    uv = Path(sys.executable).with_name("uv")
    if not uv.exists():
        missing("uv", "make install")

    def call(*command, **options):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, **options).stdout

    call(uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT)
    call(uv, "venv", "--quiet", "--python", sys.executable, "venv")
    call(uv, "pip", "install", "--quiet", "--python", "venv", next(tmp_path.glob("*.whl")))
    feedpulse = tmp_path / "venv" / "bin" / "feedpulse"
    rows = call(feedpulse, "generate", "--items", "300")
    report = json.loads(call(feedpulse, "analyze", "-", "--json", "--html", "report.html", input=rows))
    assert report["items"]["count"] == 300
    assert report["vocabulary"]["wordnet"]["size"]["estimate"] > 100
    assert "<script" in (tmp_path / "report.html").read_text(encoding="utf-8")
