"""The allocator's setting, against what the kernel says that a process holds."""

import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the setting is glibc's")

# Each of four live threads frees 20 MB below a block that it keeps, so the heap cannot simply shrink.
SCRIPT = """
import mmap, sys, threading
from streams import allocator

def resident():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * mmap.PAGESIZE

def work(done):
    blocks = [b"x" * (1 << 20) for _ in range(21)]
    del blocks[:20]
    done.set()
    threading.Event().wait()

if sys.argv[1:]:
    allocator.use_one_arena()
len(b"x" * (30 << 20))  # once this is freed, glibc by default keeps any smaller block
before = resident()
for _ in range(4):
    threading.Thread(target=work, args=[done := threading.Event()], daemon=True).start()
    done.wait()
print((resident() - before) >> 20)
"""


def megabytes_held(*arguments):
    return int(subprocess.check_output([sys.executable, "-c", SCRIPT, *arguments]))


def test_threads_reuse_what_others_have_freed():
    assert megabytes_held("one arena") < 40 < megabytes_held()
