"""Feeds on a loopback server, through poll, Kafka, worker, Redis and serve."""

import json
import os
import re
import tarfile
from collections import Counter
from urllib.error import HTTPError

import pytest

from tests.support import command, needs
from tests.support.feed_server import FeedServer, rss

SNAPSHOTS = int(os.environ.get("FEEDPULSE_TEST_SNAPSHOTS", 20))  # of each feed, which has several hundred


def serve_in_turn(cluster, server, documents, readers=1):
    """Move each path on to its next document once every reader has fetched the present one."""
    for turn in range(max(map(len, documents.values()))):
        current = {path: versions[turn] for path, versions in documents.items() if turn < len(versions)}
        for path, body in current.items():
            for reader in range(readers):
                server.serve(f"/{reader}{path}", body)
        seen = len(server.requests)

        def fetched(seen=seen, current=current):
            # Twice: the first request may have been under way.
            counts = Counter(request.path for request in server.requests[seen:])
            return all(counts[f"/{reader}{path}"] >= 2 for path in current for reader in range(readers))

        cluster.until(fetched)


def served_counts(listen):
    report = json.loads(command.fetch(f"http://{listen}/api/v1/report"))
    return {feed["feed"].rpartition("/")[2]: feed["items"] for feed in report["feeds"]}


def test_a_killed_poller_loses_and_doubles_nothing(cluster):
    cluster.variables["POLLING_DOMAIN_RATE"] = 1000
    documents = {
        f"/{feed}": [rss([f"{feed} {n}" for n in range(turn * 3, turn * 3 + 10)]) for turn in range(6)]
        for feed in "abcdef"
    }
    documents["/large"] = [
        rss([{"guid": n, "title": f"Item {n}", "description": "word " * 200} for n in range(1, 3001)])
    ]
    listen = command.free_address()
    worker = cluster.start("worker")
    cluster.start("serve", "--listen", listen)
    with FeedServer() as server:
        urls = [server.serve(f"/0{path}", versions[0]) for path, versions in documents.items()]
        for first in (0, 2, 4):
            poller = cluster.start("poll", *([] if first else urls), "--interval", 0.2)
            serve_in_turn(cluster, server, {path: versions[first : first + 2] for path, versions in documents.items()})
            if first < 4:
                # It dies between fetching a document and making sure of it.
                seen = len(server.requests)
                for path, versions in documents.items():
                    server.serve(f"/0{path}", versions[min(first + 2, len(versions) - 1)])
                cluster.until(lambda seen=seen: len(server.requests) > seen)
                poller.kill()
        cluster.until(lambda: cluster.items() >= 3150)
        poller.terminate()
        assert poller.wait(10) == 0
    cluster.wait_until_drained()
    cluster.until(lambda: served_counts(listen) == {**dict.fromkeys("abcdef", 25), "large": 3000})
    assert len(cluster.consume("items")) == 3150
    assert command.fetch(f"http://{listen}/readyz")

    worker.terminate()
    assert worker.wait(10) == 0
    cluster.start("poll")
    cluster.until(lambda: re.search(r'lag_messages{partition="0"} [1-9]', command.fetch(f"http://{listen}/metrics")))
    with pytest.raises(HTTPError, match="503"):
        command.fetch(f"http://{listen}/readyz")


def test_pollers_share_a_list_by_domain(cluster):
    with FeedServer("127.0.0.1") as one, FeedServer("127.0.0.2") as two, FeedServer("127.0.0.4") as three:
        servers = one, two, three
        urls = [server.serve(path, rss([path])) for server in servers for path in ("/a", "/b")]
        cluster.start("worker")
        for share in ("1/2", "2/2"):
            cluster.variables["POLLING_CONTACT"] = f"poller-{share[0]}@example.org"
            cluster.start("poll", *urls, "--share", share, "--interval", 1)
        cluster.until(lambda: cluster.items() == len(urls))
        agents = [{request.headers["User-Agent"] for request in server.requests} for server in servers]
    assert list(map(len, agents)) == [1, 1, 1]
    assert len(set.union(*agents)) == 2


def test_real_snapshots_count_alike_embedded_and_in_a_cluster(cluster, tmp_path):
    documents = {}
    for path in sorted(needs.data("polls").glob("*.tar.xz")):
        with tarfile.open(path) as archive:
            files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
        documents[f"/{path.name}"] = [files[name] for name in sorted(files)[:SNAPSHOTS]]
    cluster.variables["POLLING_DOMAIN_RATE"] = 1000
    with FeedServer() as server:
        urls = [[server.serve(f"/{n}{path}", versions[0]) for path, versions in documents.items()] for n in (0, 1)]
        embedded, served = command.free_address(), command.free_address()
        cluster.start("worker")
        cluster.start("serve", "--listen", served)
        cluster.start("poll", *urls[0], "--interval", 0.1)
        watch = ["watch", *urls[1], "--state", tmp_path, "--listen", embedded, "--interval", 0.1]
        with command.running(*watch, env=cluster.environment):
            serve_in_turn(cluster, server, documents, readers=2)
            cluster.wait_until_drained()
            cluster.until(lambda: served_counts(embedded) == served_counts(served))
            assert served_counts(served).keys() == {path[1:] for path in documents}
            assert sum(served_counts(served).values()) > 1000
