"""The stored form of a summary: msgpack behind a checksum, so that damaged bytes never reach native code."""

from typing import TypeVar

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

State = TypeVar("State", bound=msgspec.Struct)

_CHECKSUM_BYTES = 8
_SMALL = 255


def seal(state: msgspec.Struct) -> bytes:
    """Encode a summary's state."""
    body = msgspec.msgpack.encode(state)
    return xxhash.xxh3_64_digest(body) + body


def unseal(data: bytes, kind: type[State]) -> State:
    """The inverse of `seal`. Raises ValueError for bytes that are damaged or hold another kind of summary."""
    body = memoryview(data)[_CHECKSUM_BYTES:]
    if xxhash.xxh3_64_digest(body) != data[:_CHECKSUM_BYTES]:
        raise ValueError("the saved summary is damaged: its checksum does not match")
    try:
        return msgspec.msgpack.decode(body, type=kind)
    except msgspec.DecodeError as error:
        raise ValueError(f"the bytes hold another kind of summary: {error}") from None


class Column(msgspec.Struct, array_like=True):
    """Counts. Most are small and take one byte; the others follow, as wide as the largest needs."""

    small: bytes
    large: bytes
    width: int

    @classmethod
    def pack(cls, counts: NDArray[np.int64]) -> "Column":
        large = counts[counts >= _SMALL]
        width = np.min_scalar_type(int(large.max(initial=0))).itemsize
        return cls(np.minimum(counts, _SMALL).astype(np.uint8).tobytes(), large.astype(f"<u{width}").tobytes(), width)

    def unpack(self) -> NDArray[np.int64]:
        counts = np.frombuffer(self.small, np.uint8).astype(np.int64)
        counts[counts == _SMALL] = np.frombuffer(self.large, f"<u{self.width}")
        return counts


def pack_hashes(hashes: NDArray[np.uint64]) -> bytes:
    return hashes.astype("<u8", copy=False).tobytes()


def unpack_hashes(data: bytes) -> NDArray[np.uint64]:
    return np.frombuffer(data, "<u8")
