"""A feed's record as it is stored."""

import cramjam
import msgspec
import pytest

from streams.analysis.shard import Shard
from streams.records import Batch, Document, Item, Poll
from streams.store import state

FEED, NOW = "https://harbour.example/feed", 1_700_000_000


class Title(msgspec.Struct):
    title: str


@pytest.fixture
def record():
    items = [Item(title=f"Ferry {n}", link=f"{FEED}/{n}", published=NOW - 9000 * n) for n in range(30)]
    shard, document = Shard(0), Document(items=items, title="Harbour News")
    shard.apply(Batch(polls=[Poll(feed=FEED, time=NOW, outcome="changed", document=document)]))
    return shard.feeds[FEED].record


def test_it_is_messagepack_in_a_zstandard_frame(record):
    stored, plain = state.encode_feed(record), msgspec.msgpack.encode(record)
    assert bytes(cramjam.zstd.decompress(stored)) == plain
    assert len(stored) < 0.75 * len(plain)


@pytest.mark.parametrize("encode", [state.encode_feed, msgspec.msgpack.encode], ids=["compressed", "format 1"])
def test_it_is_read_whole_or_in_part(record, encode):
    assert state.decode_feed(encode(record)) == record
    assert state.feed_decoder(Title)(encode(record)) == Title("Harbour News")


def test_one_that_is_cut_off_fails_like_any_damaged_value(record):
    stored = state.encode_feed(record)
    for length in range(len(stored)):
        with pytest.raises(msgspec.DecodeError):
            state.decode_feed(stored[:length])
