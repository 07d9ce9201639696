"""What callers send: a round, an outcome, and a whole debate in the log format."""

from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from saucepan.core.calibration import Calibration
from saucepan.core.limits import (
    MAX_AGENTS,
    MAX_ENTROPY,
    MAX_GOLD_ANSWERS,
    MAX_ROUNDS,
    Count,
    Dollars,
    Entropy,
    Logprob,
    Note,
    Question,
    RoundNumber,
    ShortText,
    Signals,
    TargetError,
    TeamSize,
)
from saucepan.core.records import RULES, OutcomeSource
from saucepan.core.settings import (
    Options,
    SessionOptions,
    check_metadata_limits,
    first_difference,
    merge,
)
from saucepan.core.warnings import AgentCode
from saucepan.errors import invalid
from saucepan.formats.decoding import ABSENT, NOT_FINITE, decode_part
from saucepan.providers.responses import Response
from saucepan.verdict import EntropySource, FoundBy


class AgentWarning(Struct, frozen=True, forbid_unknown_fields=True):
    """A warning that the caller got when it read the agent's reply."""

    code: AgentCode
    detail: ShortText = ""


class AgentInput(Struct, frozen=True, forbid_unknown_fields=True):
    """One agent's output. `answer` wins over `text` over `response`; `entropy` over `logprobs` over it too.

    A caller that has read the reply itself can also say how `answer` was found (`found_by`), in which words
    (`answer_text`), with what `warnings`, and the fewest and the most `alternatives` that a token listed.

    `usage_share` is for a choice that is sent apart from the others of its response: its index, and their number.
    Agents with the same `response_digest` have copies of one response, and only the first of them votes.
    """

    agent: ShortText | Count | None = None
    response: Response | None = None
    text: str | None = None
    answer: Raw = ABSENT
    logprobs: Raw = ABSENT
    entropy: Entropy | UnsetType | None = UNSET
    error: str | None = None
    model: ShortText | None = None
    mean_logprob: Annotated[float, Meta(ge=-MAX_ENTROPY, le=1e-3)] | None = None
    tokens: Count | None = None
    entropy_source: EntropySource | None = None
    answer_logprob: Logprob | None = None
    signals: Signals | None = None
    found_by: FoundBy | None = None
    answer_text: str | None = None
    warnings: Annotated[list[AgentWarning], Meta(max_length=10)] | None = None
    alternatives: tuple[Count, Count] | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost: Dollars | None = None
    usage_share: tuple[Count, TeamSize] | None = None
    response_digest: Annotated[str, Meta(max_length=64)] | None = None


class SingleAgentInput(AgentInput, frozen=True):
    """One agent that posts alone. `expected` is how many agents its round has, by default `team_size`."""

    expected: TeamSize | None = None
    settings: SessionOptions | None = None
    final: bool = False


Agents = Annotated[list[AgentInput], Meta(min_length=1, max_length=MAX_AGENTS)]


class RoundInput(Struct, frozen=True, forbid_unknown_fields=True):
    """What the agents said in one round. `final` means that no more rounds will be run."""

    round: RoundNumber
    agents: Agents
    settings: SessionOptions | None = None
    final: bool = False


class LoggedRound(Struct, frozen=True, forbid_unknown_fields=True):
    """A round in a debate log, where `round` may be left out."""

    agents: Agents
    round: RoundNumber | None = None
    settings: SessionOptions | None = None
    final: bool = False


class UnparsedOutcome(Struct, frozen=True):
    """An outcome, before its answers are read. It names the session's own `votes` by key, `text`, and `also_right`.

    `structured` means that `text` was sent as a JSON object or list, and is its JSON.
    """

    text: str | None
    correct: bool
    is_gold: bool
    votes: tuple[str, ...] = ()
    structured: bool = False
    source: OutcomeSource = "person"
    by: str | None = None
    note: str | None = None
    also_right: tuple[str, ...] = ()
    form_id: str | None = None

    @property
    def field(self) -> str:
        return "gold" if self.is_gold else "answer"


class OutcomeInput(Struct, frozen=True, forbid_unknown_fields=True):
    """The right answer as `gold`, or a judgement of one `answer` as `correct` or not.

    Except under `answer_kind: json`, a list as `gold` means that any of its members is right. Under every kind,
    `also_right` lists further right answers.
    """

    gold: Raw = ABSENT
    answer: Raw = ABSENT
    correct: bool | None = None
    source: OutcomeSource = "person"
    by: ShortText | None = None
    note: Note | None = None
    also_right: Annotated[tuple[Raw, ...], Meta(max_length=MAX_GOLD_ANSWERS - 1)] = ()

    def unparsed_outcome(self) -> UnparsedOutcome | None:
        gold = answer_text(self.gold, "gold", structured=True)
        answer = answer_text(self.answer, "answer", structured=True)
        author = (self.source, self.by, self.note)
        if gold is not None:
            if answer is not None or self.correct is not None:
                raise invalid("gold", "comes alone; send either it, or `answer` with `correct`")
            others = tuple(answer_text(raw, "also_right", structured=True) or "" for raw in self.also_right)
            return UnparsedOutcome(gold, True, True, (), is_structured(self.gold), *author, others)
        if self.also_right:
            raise invalid("also_right", "needs `gold`: send the first right answer there")
        if answer is None and self.correct is None:
            return None
        if answer is None:
            raise invalid("answer", "is required with `correct`: name the answer that was judged")
        if self.correct is None:
            raise invalid("correct", "is required with `answer`; for the right answer, send `gold`")
        return UnparsedOutcome(answer, self.correct, False, (), is_structured(self.answer), *author)


class DebateInput(OutcomeInput, frozen=True, kw_only=True):
    """One line of a debate log.

    An export adds `audited`, `cut_short`, the `rules` that made the session's votes, and its `calibration` and
    `target_error`. It sets `matched` where matching the answers could not be repeated.
    """

    rounds: Annotated[list[LoggedRound], Meta(min_length=1, max_length=MAX_ROUNDS)]
    id: ShortText | int | None = None
    group: ShortText | int | None = None
    settings: SessionOptions | None = None
    audited: bool = False
    cut_short: bool = False
    calibration: Calibration | None = None
    target_error: TargetError | None = None
    question: Question | None = None
    rules: int = RULES
    matched: bool = False

    def options(self) -> SessionOptions:
        """The debate's settings, with its group and question. They may stand on the line or, as posted, in round 1."""
        options = self.settings or self.rounds[0].settings or SessionOptions()
        check_metadata(options)
        for index, round in enumerate(self.rounds):
            if round.round not in (None, index + 1):
                raise invalid(f"rounds[{index}].round", f"is {round.round}, but stands in place {index + 1}")
            if round.settings and round.settings != options:
                name, version = options.wanted_profile
                if differs := first_difference(merge(options, profile=name, version=version or 0), round.settings):
                    raise invalid(f"rounds[{index}].settings.{differs}", "differs from the debate's settings")
        if self.question is not None:
            options = msgspec.structs.replace(options, question=self.question)
        return options if self.group is None else msgspec.structs.replace(options, group=str(self.group))

    def finals(self) -> list[bool]:
        """Which rounds are final: those marked so, and the last unless the debate was cut short."""
        return [*(round.final for round in self.rounds[:-1]), self.rounds[-1].final or not self.cut_short]


def is_structured(raw: Raw) -> bool:
    """Return whether a value was sent as a JSON object or list."""
    return bytes(raw).startswith((b"[", b"{"))


def answer_text(raw: Raw, path: str, *, structured: bool = False) -> str | None:
    """Return an answer as text. A number keeps the digits that it was sent with, which a float would not.

    With `structured`, an object or a list is allowed too, and its JSON is returned.
    """
    written = bytes(raw)
    if written.startswith(b'"'):
        text: str = decode_part(raw, str, path)
        return text
    if written in (b"", b"null"):
        return None
    if written == NOT_FINITE:
        raise invalid(path, "must be a string, a finite number, a boolean or null")
    if not structured and is_structured(raw):
        raise invalid(path, "must be a string, a finite number, a boolean or null, unless answer_kind is json")
    return written.decode()


def check_metadata(options: Options | None, at: str = "settings.") -> None:
    if not options or not options.metadata:
        return
    check_metadata_limits(options.metadata, at)
    if NOT_FINITE in msgspec.json.encode(options.metadata).replace(b"e+", b"e"):
        raise invalid(f"{at}metadata", "holds NaN or Infinity, which JSON cannot return")
