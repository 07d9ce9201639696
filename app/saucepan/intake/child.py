"""The process that reads large bodies for one worker, one at a time."""

import contextlib
import gc
import mmap
import signal
import sys
from typing import Any

from saucepan.children import Parent, lower_priority
from saucepan.errors import SaucepanError
from saucepan.intake.decoders import too_dense
from saucepan.memory import KEPT_BYTES, cap_memory, keep_freed_memory
from saucepan.service.bodies import Decoded

# Real rounds need under twice their size. A body of nothing but `{},` would need eighty times.
SPARE_BYTES = 192 * 2**20
BYTES_PER_BYTE = 5
# Processor time, after which SIGPROF ends the child: with no memory left, the interpreter can loop for ever
# in raising MemoryError. Real rounds need a hundredth of this.
SPARE_SECONDS = 3.0
SECONDS_PER_BYTE = 1e-6


def main() -> None:
    keep_freed_memory()
    gc.disable()
    gc.freeze()
    lower_priority(12)
    memory, parent = mmap.mmap(int(sys.argv[1]), 0), Parent()
    decoded: Decoded[Any, Any] | None = None
    dense = too_dense()
    for verb, *arguments in parent.messages():
        reply: object = "ready"
        try:
            if verb == "open":
                decoder, size = arguments
                cap_memory(SPARE_BYTES + BYTES_PER_BYTE * size)
                signal.setitimer(signal.ITIMER_PROF, SPARE_SECONDS + SECONDS_PER_BYTE * size)
                decoded = decoder(memoryview(memory)[:size])
                reply = decoded and decoded.header
            elif verb == "read" and decoded:
                reply = decoded.read(*arguments)
            else:
                decoded = None
                signal.setitimer(signal.ITIMER_PROF, 0)
                gc.collect()
                gc.freeze()  # What is left was loaded to stay, such as the price list.
                memory.madvise(mmap.MADV_REMOVE, KEPT_BYTES)
        except SaucepanError as error:
            reply = error.with_traceback(None)
        except MemoryError:
            decoded, reply = None, dense
        # The reply is sent after the `except` blocks, when a failed reading's memory has been freed.
        parent.reply(reply)
        if verb == "open" and decoded:
            # The worker is now loading the session. Any error comes up again when the body is read.
            with contextlib.suppress(SaucepanError, MemoryError):
                decoded.read_ahead()


if __name__ == "__main__":
    main()
