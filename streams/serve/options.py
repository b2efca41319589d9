"""What the user can choose about the server."""

from typing import Annotated, ClassVar

from msgspec import Meta

from streams.settings import Section


class Serving(Section, frozen=True):
    table: ClassVar[str] = "serve"

    # Protects the page, the API and the metrics.
    token: Annotated[str, Meta(min_length=1)] | None = None
    # Names by which a proxy reaches a loopback server that has no token.
    hosts: tuple[str, ...] = ()
