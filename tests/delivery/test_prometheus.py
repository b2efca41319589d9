"""The shipped rules, with the real promtool, Prometheus and Alertmanager."""

import re
import subprocess
import time

import yaml

from tests.support.command import eventually, fetch, free_address, run, running
from tests.support.feed_server import FeedServer, rss
from tests.support.needs import ROOT, program
from tests.support.prometheus import RULES, Alertmanager, Prometheus
from tests.support.receiver import Receiver

RULE_TESTS = sorted((RULES.parent / "tests").glob("*.yml"))
SHIPPED = [
    rule
    for file in RULES.glob("*.yml")
    for group in yaml.safe_load(file.read_text())["groups"]
    for rule in group["rules"]
]


def test_promtool_passes_the_rules():
    command = [program("promtool", "prometheus"), "test", "rules", *RULE_TESTS]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_rule_has_a_test_and_an_entry_in_the_runbook():
    tested = "".join(file.read_text() for file in RULE_TESTS)
    entries = re.findall(r"^### (\w+)$", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE)
    assert sorted(entries) == sorted(rule["alert"] for rule in SHIPPED)
    for rule in SHIPPED:
        assert rule["alert"] in tested
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}"


def test_a_burst_on_a_feed_reaches_receivers_through_alertmanager_and_directly(tmp_path, receiver):
    now, listen = int(time.time()), free_address()
    usual = [{"guid": f"old-{n}", "title": f"Story {n}", "published": now - 6 * 3600 * n} for n in range(1, 60)]
    with FeedServer() as server, Receiver() as direct:
        loud, muted, calm = (server.serve(path, rss(usual)) for path in ("/loud", "/muted", "/calm"))
        options = "--state", tmp_path, "--listen", listen, "--interval", 1, "--webhook", direct.url
        with (
            running("watch", loud, muted, calm, *options, stdout=subprocess.DEVNULL),
            Alertmanager(receiver.url) as alertmanager,
            Prometheus(listen, alertmanager) as prometheus,
        ):
            eventually(lambda: len(prometheus.query("feedpulse_feed_burst == 0")) == 3, seconds=180)
            run("alerts", "mute", muted, "--state", tmp_path)
            eventually(lambda: prometheus.query("feedpulse_feed_muted"))
            assert receiver.posts == direct.posts == []

            news = [{"guid": f"new-{n}", "title": f"Flood {n}", "published": int(time.time())} for n in range(40)]
            server.serve("/muted", rss(news + usual))
            eventually(lambda: prometheus.query("feedpulse_feed_burst == 1"))
            server.serve("/loud", rss(news + usual))
            eventually(lambda: receiver.alerts() and direct.alerts())

            assert {each["metric"]["feed"] for each in prometheus.query("feedpulse_feed_burst == 1")} == {loud, muted}
            assert {rule["health"] for group in prometheus.api("rules")["groups"] for rule in group["rules"]} == {"ok"}
            declared = re.findall(r"^# TYPE (\w+)", fetch(f"http://{listen}/metrics"), re.MULTILINE)
    routed = {(each["labels"]["alertname"], each["labels"]["feed"], each["status"]) for each in receiver.alerts()}
    assert routed == {("FeedBurst", loud, "firing")}
    assert [(each["kind"], each["feed"], each["observed"]) for each in direct.alerts()] == [("burst", loud, 40)]
    assert {name for rule in SHIPPED for name in re.findall(r"feedpulse_\w+", rule["expr"])} <= set(declared)
