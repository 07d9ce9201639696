"""Reading every round of a logged debate."""

from msgspec import Struct

from saucepan.core.records import ParsedRound
from saucepan.core.settings import ReadingOptions
from saucepan.reading.documents import DebateInput, UnparsedOutcome
from saucepan.reading.rounds import read_round


class ParsedDebate(Struct, frozen=True):
    id: str | None
    rounds: tuple[ParsedRound, ...]
    finals: tuple[bool, ...]
    unparsed_outcome: UnparsedOutcome | None


def read_debate(debate: DebateInput, options: ReadingOptions) -> ParsedDebate:
    rounds = (read_round(each.agents, options, f"rounds[{i}].") for i, each in enumerate(debate.rounds))
    id = None if debate.id is None else str(debate.id)
    return ParsedDebate(id, tuple(rounds), tuple(debate.finals()), debate.unparsed_outcome())
