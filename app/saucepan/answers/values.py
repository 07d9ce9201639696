"""The small values that the readers of answers exchange."""

from typing import Literal, NamedTuple

from saucepan.verdict import FoundBy


class Identity(NamedTuple):
    """Answers with equal keys and units are one vote. `shown` is the normalised answer, with its unit."""

    key: str
    shown: str
    unit: str = ""
    # The text only mentions this answer.
    is_guess: bool = False


class Cue(NamedTuple):
    """A place where a reply says what its answer is.

    `text` is all that a box, tag or JSON field encloses, or else what follows a phrase or a statement on an option.
    """

    form: Literal["enclosed", "field", "phrase", "option"]
    text: str
    # The offset of `text` in the reply.
    start: int = 0
    # After "Answer:" the next words are the answer. After "the answer is" they may be a remark on it.
    is_label: bool = False
    # After "Rating:", 7/10 is a 7 on a scale and not a fraction.
    is_rating: bool = False
    # The cue tells of somebody else's answer, or of an earlier one.
    is_reported: bool = False
    # Its words may be a remark on an answer, as in "the answer is correct".
    is_remark: bool = False

    @property
    def is_delimited(self) -> bool:
        return self.form in ("enclosed", "field")


class Found(NamedTuple):
    """An answer's text, and the offset in the reply from which to look for it. The offset is None in a tool call."""

    text: str
    by: FoundBy
    start: int | None = None
