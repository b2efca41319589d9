"""What the user can choose about alerts."""

from typing import Annotated, ClassVar

from msgspec import Meta, field

from streams.records import Sensitivity
from streams.settings import Section

_PerYear = Annotated[float, Meta(ge=0, le=1000)]


class Alerting(Section, frozen=True):
    table: ClassVar[str] = "alerts"

    false_alerts_per_year: _PerYear = 1.0  # of bursts, for each feed; 0 turns them off
    groups: dict[str, _PerYear] = field(default_factory=dict)  # the same, for the feeds of a group

    def control(self) -> Sensitivity:
        """It changes results, so it travels in the log."""
        return Sensitivity(self.false_alerts_per_year, self.groups)
