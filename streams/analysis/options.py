"""What the user can choose about the measures."""

from typing import Annotated, ClassVar

from msgspec import Meta

from streams.settings import Section


class Options(Section, frozen=True):
    table: ClassVar[str] = "analysis"

    # Items a day at which a feed stops being slow, and above which it is productive.
    class_limits: tuple[float, float] = (1.0, 10.0)
    weeks_kept: Annotated[int, Meta(ge=1)] = 156
    # An ISO week such as "2023-W20": each band keeps the terms that it held then, as in the study.
    reference_week: Annotated[str, Meta(pattern=r"^\d{4}-W\d\d$")] | None = None
