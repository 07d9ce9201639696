"""The user's `answer_pattern`, matched by RE2 so that no pattern can backtrack."""

import functools
import re
from typing import Any

from saucepan.answers.non_answers import declines
from saucepan.answers.values import Found
from saucepan.verdict import FoundBy

MAX_PROGRAM_SIZE = 5000
# Each match may scan the rest of the text, so many matches would take quadratic time.
MAX_MATCHES = 1000


def problem_with(pattern: str) -> str | None:
    """Return why the pattern cannot be used, or None."""
    try:
        compiled = _compiled(pattern)
    except ValueError as error:
        return f"is not a regular expression that RE2 takes ({error}); it has no lookarounds or backreferences"
    if compiled.groups != 1:
        return f"has {compiled.groups} groups; put one pair of brackets around the answer, and write others as (?:…)"
    return "is too large; use smaller repeat counts" if compiled.programsize > MAX_PROGRAM_SIZE else None


def last_match(pattern: str, text: str) -> Found | None:
    """Return the group of the pattern's last match. A text with too many matches has no answer."""
    if problem_with(pattern):
        return None
    # RE2 works on UTF-8, and would convert the offsets of every match.
    data, before, last = text.encode(errors="replace"), None, None
    for count, match in enumerate(_compiled(pattern).finditer(data)):
        if count == MAX_MATCHES:
            return None
        before, last = (last, match) if match.end() > match.start() else (before, last)
    if last is None or not last[1]:
        return None
    # Two values in one sentence, as in "reply with [[A]] or [[B]]", only quote the format.
    is_quoted = before and before[1] != last[1] and not re.search(rb"[.!?]\s|\n", data[before.end(1) : last.start(1)])
    by: FoundBy = "guess" if is_quoted or declines(text.rstrip().rpartition("\n")[2]) else "pattern"
    return Found(last[1].decode(errors="replace"), by, len(data[: last.start(1)].decode(errors="replace")))


@functools.lru_cache(256)
def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 2**21
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(reason.decode(errors="replace") if isinstance(reason, bytes) else reason) from None
