"""Writing batches to the log."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from kafka import KafkaProducer

from streams.analysis.routing import split
from streams.records import Batch
from streams.runtime.cluster import wire
from streams.runtime.cluster.broker import LARGEST_MESSAGE, PATIENCE, Broker

IN_FLIGHT_BYTES = 32 << 20  # kafka-python's own buffer has no bound
DELIVERY_SECONDS = 120


class Producer:
    """Each partition gets its messages in order and, however often they are retried, once."""

    def __init__(self, broker: Broker, partitions: int) -> None:
        self._broker = broker
        self._partitions = partitions
        self._room = broker.room(broker.polls)
        self._unconfirmed: deque[tuple[Any, int]] = deque()
        self._unconfirmed_bytes = 0
        with broker.translated():
            self._producer = KafkaProducer(
                **broker.client_options(),
                acks="all",
                enable_idempotence=True,
                # With more, a restarted broker can take a later batch before the retry of an earlier one.
                max_in_flight_requests_per_connection=1,
                compression_type="lz4",
                batch_size=min(wire.USUAL_BYTES, self._room),
                max_request_size=LARGEST_MESSAGE,
                request_timeout_ms=PATIENCE * 1000,
                delivery_timeout_ms=DELIVERY_SECONDS * 1000,
                allow_auto_create_topics=False,
            )

    def send(self, batch: Batch) -> None:
        """Returns once the batch is durable."""
        for partition, piece in self.pieces(batch):
            self.post(partition, wire.encode(piece))
        self.confirm()

    def pieces(self, batch: Batch) -> Iterator[tuple[int, bytes]]:
        """What each partition is to get."""
        for partition, share in enumerate(split(batch, self._partitions)):
            if share.controls or share.polls or share.rows or share.tick:
                for piece in wire.pieces(share, self._room):
                    yield partition, piece

    def post(self, partition: int, message: bytes) -> None:
        """Start sending, and wait only if much is under way."""
        with self._broker.translated():
            receipt = self._producer.send(self._broker.polls, message, partition=partition)
        self._unconfirmed.append((receipt, len(message)))
        self._unconfirmed_bytes += len(message)
        self.confirm(IN_FLIGHT_BYTES)

    def confirm(self, leaving: int = 0) -> None:
        """Wait until all that was posted is durable, but for so many bytes."""
        try:
            with self._broker.translated():
                while self._unconfirmed and (self._unconfirmed_bytes > leaving or self._unconfirmed[0][0].is_done):
                    receipt, size = self._unconfirmed.popleft()
                    self._unconfirmed_bytes -= size
                    receipt.get(timeout=DELIVERY_SECONDS + PATIENCE)
        except BaseException:
            self._unconfirmed.clear()
            self._unconfirmed_bytes = 0
            raise

    def close(self) -> None:
        self._producer.close(timeout=0)
