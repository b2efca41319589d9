import pytest

from streams.feeds.parsing.cache import cached


def counting():
    calls = []

    def length(key):
        calls.append(key)
        return len(key)

    return cached(length), calls


@pytest.mark.parametrize(
    ("key", "computed"),
    [("title", 1), (("rss", "title"), 1), ("x" * 5000, 2), (("x" * 50,) * 100, 2)],
    ids=["name", "tags", "long name", "many tags"],
)
def test_only_short_keys_are_kept(key, computed):
    length, calls = counting()
    assert length(key) == length(key) == len(key)
    assert len(calls) == computed


def test_endless_new_keys_push_out_the_old():
    length, calls = counting()
    for key in ("first", *map(str, range(5000)), "first"):
        length(key)
    assert calls.count("first") == 2
