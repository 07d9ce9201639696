"""How a process that handles large bodies uses memory. Both functions act on Linux alone."""

import ctypes
import sys

_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3
KEPT_BYTES = 12 * 2**20


def keep_freed_memory() -> None:
    """Have glibc keep some freed memory. Faulting its pages in again takes a third of a large round's time."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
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
