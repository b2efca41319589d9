"""A limit on the slow steps of reading one document.

An ordinary feed needs few of them, but a document made of nothing else would take minutes. Steps are counted and not
timed, so that the outcome does not depend on the machine.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MAX_COST = 4_000_000  # a step costs about the microseconds that it takes

_left: ContextVar[int | None] = ContextVar("left", default=None)


class Exhausted(Exception):
    """The message names the step that the budget could not cover."""


@contextmanager
def limited() -> Iterator[None]:
    token = _left.set(MAX_COST)
    try:
        yield
    finally:
        _left.reset(token)


def spend(cost: int, step: str) -> None:
    """Call it before the step. Outside `limited`, as for the rows of an archive, every step is free."""
    if (left := _left.get()) is not None:
        if cost > left:
            raise Exhausted(step)
        _left.set(left - cost)


def spend_if_spare(cost: int) -> bool:
    """Whether to take a step that may be left out. It must leave a quarter of the budget to those that may not."""
    if (left := _left.get()) is not None:
        if left - cost < MAX_COST // 4:
            return False
        _left.set(left - cost)
    return True
