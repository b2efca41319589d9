"""A setting of glibc's malloc for processes that run for long."""

import ctypes
import platform

_M_ARENA_MAX = -8


def use_one_arena() -> None:
    """Threads then reuse what others have freed. Under the GIL they seldom contend. Call it before they start."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
