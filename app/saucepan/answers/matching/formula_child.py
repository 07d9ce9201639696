"""The process that compares formulas. It answers whether two are equal, or exits at the deadline."""

import faulthandler
import logging
import os

from saucepan.answers.matching.formula_equality import same
from saucepan.children import Parent, lower_priority
from saucepan.memory import cap_memory

MEMORY_BYTES = 512 * 2**20


def main() -> None:
    logging.disable()
    same("\\frac{1}{x}+1", "\\frac{x+2}{x}")  # loads the parser and the simplifier before any round's time begins
    cap_memory(MEMORY_BYTES)
    lower_priority(3)  # Only a little, since a comparison has a deadline.
    parent = Parent()
    with open(os.devnull, "w") as nowhere:
        for first, second, seconds in parent.messages():
            # This watchdog needs no GIL, so it also ends a single huge integer operation.
            faulthandler.dump_traceback_later(max(seconds, 0.001), file=nowhere, exit=True)
            try:
                equal = same(first, second)
            except Exception:
                # The parser raises plain exceptions. Formulas that it cannot read are different.
                equal = False
            faulthandler.cancel_dump_traceback_later()
            parent.reply(equal)


if __name__ == "__main__":
    main()
