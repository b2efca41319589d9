import json

from streams.records import Batch, Row
from tests.support import command


def findings(result):
    return {(finding["verdict"], finding["subject"]): finding["text"] for finding in json.loads(result.stdout)}


def test_doctor_describes_a_sound_namespace_and_creates_nothing(cluster):
    assert "will create" in findings(cluster.run("doctor", "--json"))["note", "Kafka"]
    assert cluster.store.tables() == []

    cluster.send([Batch(rows=[Row(feed="f", time=1)], tick=2)])
    assert "(4 messages unread)" in findings(cluster.run("doctor", "--json"))["note", "workers"]


def test_doctor_reports_every_problem_at_once(cluster):
    cluster.variables["POLLING_BUDGET"] = "plenty"
    cluster.at_both = ["--broker", "no port", "--redis", f"redis://{command.free_address()}"]
    result = cluster.run("doctor", "--json", check=False)
    found = findings(result)
    assert result.returncode == 1
    assert found.keys() == {("fix", "settings"), ("fix", "Redis"), ("fix", "Kafka")}
    assert "FEEDPULSE_POLLING_BUDGET" in found["fix", "settings"]


def test_doctor_needs_no_service_for_embedded_state(tmp_path):
    command.run("feeds", "add", "https://example.org/feed", "--state", tmp_path)
    found = findings(command.run("doctor", "--state", tmp_path, "--json"))
    assert found["ok", "state"].endswith("has counted 0 items and lists 1 feed")
