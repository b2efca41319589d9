"""Why a fetch came to nothing."""

from http import HTTPStatus

from streams.records import Failure

_KINDS: dict[int, Failure] = {
    **dict.fromkeys((401, 403, 429, 451), "blocked"),
    404: "missing",
    410: "gone",
}


class FetchFailed(Exception):
    """The message is shown to users and stored, so it never quotes an address: addresses can hold secrets."""

    def __init__(self, kind: Failure, reason: str, *, retry_after: float = 0, throttled: bool = False) -> None:
        super().__init__(reason)
        self.kind: Failure = kind
        self.retry_after = retry_after
        self.throttled = throttled  # the server complains of our pace, which concerns its other feeds too

    @classmethod
    def from_status(cls, status: int, retry_after: float) -> "FetchFailed":
        try:
            reason = f"HTTP {status} {HTTPStatus(status).phrase}"
        except ValueError:
            reason = f"HTTP {status}"
        return cls(_KINDS.get(status, "server"), reason, retry_after=retry_after, throttled=status == 429)
