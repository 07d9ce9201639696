"""The small values that the readers of answers exchange."""

from typing import NamedTuple


class ToolCall(NamedTuple):
    """A call that a model made. `arguments` is JSON text, which is broken if the reply was cut off."""

    name: str
    arguments: str


class Identity(NamedTuple):
    """Answers with equal keys are one vote. `shown` is the normalised answer."""

    key: str
    shown: str
