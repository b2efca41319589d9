"""The compose file is valid and asks only for what the product accepts; `make stack` really runs."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml

from streams import settings
from streams.cli.app import app
from streams.runtime.cluster.settings import KafkaSettings
from tests.support import command
from tests.support.feed_server import FeedServer, rss
from tests.support.needs import ROOT, missing, program
from tests.support.services import DEPLOY, Kafka, free_port

COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
ROLES = ("poll", "worker", "serve")


def test_compose_accepts_the_file():
    for candidate in (["docker-compose"], ["docker", "compose"]):
        try:
            subprocess.run([*candidate, "version"], check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            continue
        resolved = subprocess.check_output(
            [*candidate, "--file", DEPLOY / "compose.yaml", "config", "--format", "json"]
        )
        services = json.loads(resolved)["services"]
        assert services.keys() == {*ROLES, "kafka", "redis", "prometheus", "alertmanager", "grafana"}
        mounted = {v["source"] for service in services.values() for v in service["volumes"] if v["type"] == "bind"}
        assert [path for path in mounted if not Path(path).exists()] == []
        return
    missing("Docker Compose", "install docker-compose, version 2 or later")


@pytest.mark.parametrize("name", COMPOSE["services"])
def test_a_service_is_pinned_watched_and_private(name):
    service = COMPOSE["services"][name]
    assert re.search(r":v?\d+\.\d+\.\d+$", service["image"])
    assert service["healthcheck"]["test"]
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    if name not in ROLES:
        assert any(volume.startswith(f"{name}:") for volume in service["volumes"])


@pytest.mark.parametrize("role", ROLES)
def test_the_product_accepts_a_roles_command_and_settings(role, monkeypatch):
    service = COMPOSE["services"][role]
    name, *arguments = service["command"]
    typer.main.get_command(app).commands[name].make_context(name, arguments)

    variables = dict(service["environment"])
    assert f"./feedpulse.toml:{variables.pop('FEEDPULSE_CONFIG')}:ro" in service["volumes"]
    monkeypatch.setenv("FEEDPULSE_CONFIG", str(DEPLOY / "feedpulse.toml"))
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    general = settings.load(settings.General)
    assert {name: getattr(general, name.removeprefix("FEEDPULSE_").lower()) for name in variables} == variables
    assert settings.load(KafkaSettings).partitions


def test_the_image_is_built_from_what_exists_and_does_not_run_as_root():
    lines = [line.split() for line in (DEPLOY / "Dockerfile").read_text().splitlines() if line]
    copied = [
        source for word, *sources, _ in lines if word == "COPY" and "--from" not in sources[0] for source in sources
    ]
    assert all((ROOT / source).exists() for source in copied)
    assert {f"!{source}" for source in copied} <= set((DEPLOY / "Dockerfile.dockerignore").read_text().split())
    assert [line[1] for line in lines if line[0] == "USER"] == ["10001"]


def test_make_stack_carries_a_feed_through_to_prometheus(tmp_path):
    Kafka.require()
    for name in ("make", "redis-server", "prometheus", "prometheus-alertmanager"):
        program(name)
    ports = {name: free_port() for name in ("KAFKA", "CONTROLLER", "REDIS", "PROMETHEUS", "ALERTMANAGER")}
    listen = command.free_address()
    variables = [f"{name}_PORT={port}" for name, port in ports.items()]
    variables += [f"RUN={tmp_path}", f"LISTEN={listen}", f"BIN={Path(sys.executable).parent}"]
    variables += [f"FEEDPULSE_CONFIG={DEPLOY / 'feedpulse.toml'}"]

    def make(*arguments):
        # `install` is taken as done: the tests run in the environment that it makes.
        result = subprocess.run(
            ["make", "-o", "install", *arguments, *variables], cwd=ROOT, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stderr

    def prometheus(path):
        return json.loads(command.fetch(f"http://127.0.0.1:{ports['PROMETHEUS']}/api/v1/{path}"))["data"]

    with FeedServer() as server:
        try:
            make("stack", f"FEEDS={server.serve('/feed', rss(['One', 'Two', 'Three']))}")
            assert command.fetch(f"http://{listen}/readyz")
            command.eventually(
                lambda: (
                    [found["value"][1] for found in prometheus("query?query=feedpulse_items_total")["result"]] == ["3"]
                )
            )
            assert prometheus("alertmanagers")["activeAlertmanagers"]
            assert prometheus("rules")["groups"]
        finally:
            make("stack-down")
    lines = (tmp_path / "logs" / "worker-0.log").read_text().splitlines()
    assert lines
    assert all(isinstance(json.loads(line), dict) for line in lines)
    for port in ports.values():
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
