"""How a process that handles large bodies uses memory. All of this acts on Linux alone."""

import ctypes
import os
import sys
from typing import BinaryIO

_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3
_MFD_CLOEXEC = 1
KEPT_BYTES = 12 * 2**20

_libc = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None
HAS_MEMORY_FILES = hasattr(_libc, "memfd_create")


def memory_file() -> BinaryIO:
    """Open a file that exists only in memory. Portable builds of Python lack `os.memfd_create`, so this asks libc."""
    if _libc is None or (descriptor := _libc.memfd_create(b"saucepan-body", _MFD_CLOEXEC)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return open(descriptor, "wb")


def keep_freed_memory() -> None:
    """Have glibc keep some freed memory. Faulting its pages in again takes a third of a large round's time."""
    if mallopt := getattr(_libc, "mallopt", None):
        mallopt(_M_TOP_PAD, KEPT_BYTES)
        mallopt(_M_MMAP_THRESHOLD, KEPT_BYTES)


def cap_memory(extra_bytes: int) -> None:
    """Make this process raise MemoryError once it has grown by `extra_bytes`."""
    if sys.platform == "linux":
        import resource

        with open("/proc/self/statm") as statm:
            held = int(statm.read().split()[5]) * resource.getpagesize()
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if hard == resource.RLIM_INFINITY or hard > held + extra_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (held + extra_bytes, hard))
