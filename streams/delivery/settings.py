"""What the user can choose about delivery."""

from typing import Annotated, ClassVar

from msgspec import Meta, field

from streams.analysis.alert import Kind
from streams.settings import Section
from streams.times import WEEK

_Period = Annotated[int, Meta(ge=0, le=WEEK)]


class Delivery(Section, frozen=True):
    table: ClassVar[str] = "delivery"

    webhooks: tuple[str, ...] = ()  # http or https addresses, sent JSON
    notify: tuple[str, ...] = ()  # Apprise addresses, sent text
    digests: dict[Kind, _Period] = field(default_factory=dict)  # seconds between messages; 0 is at once
    replayed: bool = False  # whether alerts raised by history are sent too
