"""Messages that could not be read: counted once each, and queued for NAME.rejected."""

import base64
import logging
import time
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from streams.store.base import Store
from streams.store.vitals import REJECTS, Rejects

OUTBOX = "rejected"
QUOTED_BYTES = 1 << 16

log = logging.getLogger(__name__)


class Reject(NamedTuple):
    offset: int
    reason: str
    value: bytes | None


def record(store: Store, topic: str, topic_id: str, partition: int, rejects: Sequence[Reject]) -> None:
    """Note one partition's rejects, given in order of offset."""
    kind = topic.rpartition(".")[2]
    place = f"{kind} {topic_id} {partition}"
    stored = store.get(REJECTS, [place]).get(place)
    tally = msgspec.msgpack.decode(stored, type=Rejects) if stored else Rejects(kind)
    new = [reject for reject in rejects if reject.offset > tally.offset]
    if not new:
        return
    store.write(
        {
            REJECTS: {place: msgspec.msgpack.encode(Rejects(kind, new[-1].offset, tally.count + len(new)))},
            OUTBOX: {f"{place} {reject.offset:020}": _message(topic, partition, reject) for reject in new},
        }
    )
    others = f" and {len(new) - 1} more" if len(new) > 1 else ""
    log.warning("rejected %s[%d] at offset %d%s: %.500s", topic, partition, new[0].offset, others, new[0].reason)


def _message(topic: str, partition: int, reject: Reject) -> bytes:
    value = reject.value or b""
    quoted = value[:QUOTED_BYTES]
    message = {
        "version": 1,
        "topic": topic,
        "partition": partition,
        "offset": reject.offset,
        "at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "reason": reject.reason[:1000].encode(errors="replace").decode(),
        "bytes": len(value),
        "value": quoted.decode(errors="replace"),
    }
    if quoted.decode(errors="ignore") != message["value"]:
        message["value_base64"] = base64.b64encode(quoted).decode()
    return msgspec.json.encode(message)
