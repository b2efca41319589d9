"""Writing to the public topics: items, alerts and rejects. `producer.py` writes to the log."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import lru_cache
from itertools import islice

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError, RecordListTooLargeError
from aiokafka.partitioner import murmur2

from streams.runtime.cluster.broker import LARGEST_MESSAGE, TIMEOUT_SECONDS, Broker
from streams.runtime.cluster.messages import shortened

BATCH_BYTES = 1 << 19
RECORD_BYTES = 20  # that Kafka adds to each message, at most
SMALLEST_LIMIT = 1000  # bytes; a shorter message would say nothing

Message = tuple[bytes, bytes]  # key and value

log = logging.getLogger(__name__)


class Publisher:
    """Sends many small messages, uncompressed so that any client can read them.

    It uses aiokafka's batches, because kafka-python spends about as long on a message as the core does on an item.
    """

    def __init__(self, producer: AIOKafkaProducer, max_bytes: int) -> None:
        self._producer = producer
        self._max_bytes = max_bytes

    async def publish(self, topic: str, messages: Iterable[Message]) -> None:
        """Returns once the keys and values are durable. A key goes where Kafka's own clients would send it."""
        async with asyncio.timeout(6 * TIMEOUT_SECONDS):
            partitions = len(await self._producer.partitions_for(topic))
            shares = defaultdict(list)
            for message in messages:
                shares[_hash(message[0]) % partitions].append(message)
            await asyncio.gather(*(self._send(topic, *share) for share in shares.items()))

    async def _send(self, topic: str, partition: int, messages: list[Message]) -> None:
        """Halves the batch size when the broker refuses one: its limit may be hidden from us, or just lowered."""
        now, done = int(time.time() * 1000), 0
        while done < len(messages):
            batch, size = self._producer.create_batch(), 0
            for key, whole in islice(messages, done, None):
                value = shortened(whole, self._max_bytes - len(key))
                needed = size + len(key) + len(value) + RECORD_BYTES
                # An empty batch takes a message of any size.
                if (size and needed > self._max_bytes) or batch.append(key=key, value=value, timestamp=now) is None:
                    break
                size = needed
            count = batch.record_count()
            try:
                await (await self._producer.send_batch(batch, topic, partition=partition))
            except (MessageSizeTooLargeError, RecordListTooLargeError):
                if count > 1 or SMALLEST_LIMIT < size <= self._max_bytes + RECORD_BYTES:
                    self._max_bytes = size // 2
                    continue
                log.error("%s will not take the message %.200r, even shortened: dropped", topic, messages[done][0])
            done += count


@asynccontextmanager
async def open_publisher(broker: Broker, max_bytes: int) -> AsyncIterator[Publisher]:
    """`max_bytes` is that of the tightest topic to be written: Kafka applies max.message.bytes to a whole batch."""
    producer = AIOKafkaProducer(
        **broker.options,
        acks="all",
        max_batch_size=min(BATCH_BYTES, max_bytes),
        max_request_size=LARGEST_MESSAGE,
        request_timeout_ms=TIMEOUT_SECONDS * 1000,
    )
    try:
        await producer.start()
        yield Publisher(producer, max_bytes)
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(producer.stop(), 1)


@lru_cache(maxsize=1 << 12)  # a feed's items come together
def _hash(key: bytes) -> int:
    return int(murmur2(key)) & 0x7FFFFFFF
