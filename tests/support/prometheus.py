"""A real Prometheus with the shipped rules, and a real Alertmanager with the shipped routes, on free loopback ports.

with Alertmanager(receiver.url) as alertmanager, Prometheus(exporter_address, alertmanager) as prometheus:
    eventually(lambda: prometheus.query("feedpulse_items_total"))
"""

import json
import urllib.parse

import yaml

from tests.support.command import fetch
from tests.support.needs import program
from tests.support.services import DEPLOY, Server

RULES = DEPLOY / "prometheus" / "rules"


class Prometheus(Server):
    """Scrapes `target` (HOST:PORT), if there is one. Blocks made with promtool go in `data` before the start."""

    def __init__(self, target=None, alertmanager=None, *, interval="1s"):
        self.program = program("prometheus")
        super().__init__()
        self.url, self.data = f"http://{self.address}", self.folder / "data"
        config = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": [str(RULES / "*.yml")],
            "alerting": {"alertmanagers": [_static(alertmanager.address)] if alertmanager else []},
            "scrape_configs": [{"job_name": "feedpulse", **_static(target)}] if target else [],
        }
        (self.folder / "config.yml").write_text(yaml.safe_dump(config))

    def command(self):
        return [
            self.program,
            f"--config.file={self.folder / 'config.yml'}",
            f"--storage.tsdb.path={self.data}",
            "--storage.tsdb.retention.time=10y",
            f"--web.listen-address={self.address}",
        ]

    def answers(self):
        return fetch(f"{self.url}/-/ready")

    def api(self, path, **parameters):
        """The `data` of an answer from /api/v1/."""
        return json.loads(fetch(f"{self.url}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"))["data"]

    def query(self, expression, **parameters):
        """A list of {"metric": labels, "value": [time, text]}."""
        return self.api("query", query=expression, **parameters)["result"]


class Alertmanager(Server):
    """Posts to `webhook` whatever the shipped routes send to their default receiver, with the waits cut to a second."""

    def __init__(self, webhook):
        self.program = program("prometheus-alertmanager")
        super().__init__()
        self.url = f"http://{self.address}"
        config = yaml.safe_load((DEPLOY / "alertmanager" / "alertmanager.yml").read_text())
        for route in [config["route"], *config["route"].get("routes", ())]:
            route.update(group_wait="1s", group_interval="1s")
        for receiver in config["receivers"]:
            if receiver["name"] == config["route"]["receiver"]:
                receiver["webhook_configs"] = [{"url": webhook}]
        (self.folder / "config.yml").write_text(yaml.safe_dump(config))

    def command(self):
        return [
            self.program,
            f"--config.file={self.folder / 'config.yml'}",
            f"--storage.path={self.folder / 'data'}",
            f"--web.listen-address={self.address}",
            "--cluster.listen-address=",
        ]

    def answers(self):
        return fetch(f"{self.url}/-/ready")


def _static(address):
    return {"static_configs": [{"targets": [address]}]}
