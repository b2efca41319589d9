import secrets
from contextlib import closing
from dataclasses import replace

import pytest

from streams.store.base import Fenced
from streams.store.redis import RedisStore
from streams.store.sqlite import SqliteStore
from tests.support.services import redis_url


@pytest.fixture(scope="module")
def redis():
    with redis_url() as url:
        yield url


@pytest.fixture(params=["sqlite", "redis"])
def store(request, tmp_path):
    on_redis = request.param == "redis"
    opened = RedisStore(request.getfixturevalue("redis"), secrets.token_hex(4)) if on_redis else SqliteStore(tmp_path)
    with closing(opened):
        yield opened


def test_writes_are_read_back_in_every_way(store):
    store.write({"a": {"é?": b"\0\xff", "b": b"", "gone": b"1"}, "other": {"b": b"2"}})
    store.write({"a": {"gone": None, "never": None}})
    assert store.scan("a") == store.get("a", ["é?", "b", "gone"]) == {"é?": b"\0\xff", "b": b""}
    assert store.keys("a") == ["b", "é?"]
    assert store.snapshot(["other", "empty"]) == {"other": {"b": b"2"}, "empty": {}}
    assert store.get("a", []) == {}


def test_a_large_commit_is_whole(store):
    table = {str(number): b"x" for number in range(20_000)}
    store.commit(store.claim("role"), {"a": table})
    assert store.scan("a") == store.get("a", table) == table


def test_a_former_owner_is_fenced(store):
    former, bystander, owner = store.claim("role"), store.claim("other"), store.claim("role")
    with pytest.raises(Fenced):
        store.commit(former, {"a": {"former": b""}})
    store.commit(owner, {"a": {"owner": b""}})
    store.commit(bystander, {"a": {"bystander": b""}})
    assert store.keys("a") == ["bystander", "owner"]


def test_a_retried_commit_does_not_bring_back_what_was_consumed(store):
    lease = store.claim("role")
    store.commit(replace(lease), {"panes": {"first": b""}})  # applied, but the answer was lost
    store.write({"panes": {"first": None}})
    store.commit(lease, {"panes": {"first": b""}})
    store.commit(lease, {"panes": {"second": b""}})
    assert store.keys("panes") == ["second"]
