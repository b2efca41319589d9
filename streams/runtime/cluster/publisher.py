"""Sending many small messages to a topic.

This is aiokafka's batch interface, because kafka-python spends about as long on a message as the core does on an item.
Nothing is compressed, so that any client can read the topics.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import lru_cache

from aiokafka import AIOKafkaProducer
from aiokafka.partitioner import murmur2

from streams.runtime.cluster.broker import LARGEST_MESSAGE, PATIENCE, Broker

BATCH_BYTES = 1 << 19


class Publisher:
    def __init__(self, producer: AIOKafkaProducer) -> None:
        self._producer = producer

    async def publish(self, topic: str, messages: Iterable[tuple[bytes, bytes]]) -> None:
        """Returns once the keys and values are durable. A key goes where Kafka's own clients would send it."""
        async with asyncio.timeout(6 * PATIENCE):
            partitions = len(await self._producer.partitions_for(topic))
            shares = defaultdict(list)
            for message in messages:
                shares[_hash(message[0]) % partitions].append(message)
            await asyncio.gather(*(self._send(topic, *share) for share in shares.items()))

    async def _send(self, topic: str, partition: int, messages: list[tuple[bytes, bytes]]) -> None:
        now = int(time.time() * 1000)
        batch = self._producer.create_batch()
        for key, value in messages:
            if batch.append(key=key, value=value, timestamp=now) is None:
                await (await self._producer.send_batch(batch, topic, partition=partition))
                batch = self._producer.create_batch()
                batch.append(key=key, value=value, timestamp=now)  # an empty batch takes a message of any size
        await (await self._producer.send_batch(batch, topic, partition=partition))


@asynccontextmanager
async def publishing(broker: Broker, room: int) -> AsyncIterator[Publisher]:
    """`room` is that of the tightest topic to be written: Kafka applies max.message.bytes to a whole batch."""
    producer = AIOKafkaProducer(
        **broker.options,
        acks="all",
        max_batch_size=min(BATCH_BYTES, room),
        max_request_size=LARGEST_MESSAGE,
        request_timeout_ms=PATIENCE * 1000,
    )
    try:
        await producer.start()
        yield Publisher(producer)
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(producer.stop(), 1)


@lru_cache(maxsize=1 << 17)
def _hash(key: bytes) -> int:
    return int(murmur2(key)) & 0x7FFFFFFF
