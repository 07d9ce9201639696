"""The process that reads large bodies for one worker, one at a time."""

import gc
import mmap
import sys
from typing import Any

from saucepan.children import Parent
from saucepan.errors import SaucepanError, TooLarge
from saucepan.memory import KEPT_BYTES, cap_memory, keep_freed_memory
from saucepan.service.forms import Form

# Real rounds need under twice their size. A body of nothing but `{},` would need eighty times.
SPARE_BYTES = 192 * 2**20
BYTES_PER_BYTE = 5


def main() -> None:
    keep_freed_memory()
    gc.disable()
    gc.freeze()
    memory, parent = mmap.mmap(int(sys.argv[1]), 0), Parent()
    form: Form[Any] | None = None
    for verb, *arguments in parent.messages():
        try:
            if verb == "open":
                build, size = arguments
                cap_memory(SPARE_BYTES + BYTES_PER_BYTE * size)
                form = build(memoryview(memory)[:size])
                parent.reply(form and form.head)
            elif verb == "read" and form:
                parent.reply(form.read(*arguments))
            else:
                form = None
                gc.collect()
                memory.madvise(mmap.MADV_REMOVE, KEPT_BYTES)
                parent.reply("ready")
        except SaucepanError as error:
            parent.reply(error)
        except MemoryError:
            form = None
            parent.reply(TooLarge("the body holds too many values for its size", code="body_too_dense"))


if __name__ == "__main__":
    main()
