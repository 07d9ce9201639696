"""Reading every round of a logged debate."""

from msgspec import Struct

from saucepan.core.records import RULES, ParsedRound
from saucepan.core.settings import ReadingOptions
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import DebateInput, UnparsedOutcome


class ParsedDebate(Struct, frozen=True):
    id: str | None
    rounds: tuple[ParsedRound, ...]
    finals: tuple[bool, ...]
    unparsed_outcome: UnparsedOutcome | None
    matched: bool = False


def read_debate(debate: DebateInput, options: ReadingOptions) -> ParsedDebate:
    as_voted = debate.matched or debate.rules != RULES
    rounds = (
        read_round(each.agents, options, f"rounds[{i}].", as_voted=as_voted) for i, each in enumerate(debate.rounds)
    )
    id = None if debate.id is None else str(debate.id)
    return ParsedDebate(id, tuple(rounds), tuple(debate.finals()), debate.unparsed_outcome(), debate.matched)
