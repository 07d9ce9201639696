"""A limit on how much text may be searched, for a caller that must not be held up: the service's event loop."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

_chars_left: ContextVar[int | None] = ContextVar("chars_left", default=None)


class TooMuchText(Exception):
    """The replies have more text than `limited_to` allows."""


@contextlib.contextmanager
def limited_to(chars: int | None) -> Iterator[None]:
    """Within the block, raise `TooMuchText` rather than search more than `chars` characters in all."""
    token = _chars_left.set(chars)
    try:
        yield
    finally:
        _chars_left.reset(token)


def spend(chars: int) -> None:
    if (left := _chars_left.get()) is not None:
        if chars > left:
            raise TooMuchText
        _chars_left.set(left - chars)
