"""Reading every round of a logged debate."""

from msgspec import Struct
from msgspec.structs import replace

from saucepan.core.records import ParsedRound
from saucepan.core.settings import CURRENT_RULES, ReadingOptions, Rules
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import DebateInput, UnparsedOutcome


class ParsedDebate(Struct, frozen=True):
    id: str | None
    rounds: tuple[ParsedRound, ...]
    finals: tuple[bool, ...]
    unparsed_outcome: UnparsedOutcome | None
    rules: Rules = CURRENT_RULES
    matched: bool = False


def read_debate(debate: DebateInput, options: ReadingOptions) -> ParsedDebate:
    options = replace(options, rules=debate.rules)
    rounds = (read_round(each.agents, options, f"rounds[{i}].") for i, each in enumerate(debate.rounds))
    id = None if debate.id is None else str(debate.id)
    return ParsedDebate(
        id, tuple(rounds), tuple(debate.finals()), debate.unparsed_outcome(), debate.rules, debate.matched
    )
