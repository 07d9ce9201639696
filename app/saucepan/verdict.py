"""The verdict that users receive after a round. It is plain data, which `core.views` builds from a session."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Action = Literal["continue", "stop", "escalate"]
Reason = Literal[
    "min_rounds", "audit", "gate_passed", "out_of_rounds", "gate_unreachable", "gate_unlikely", "undecided"
]
EntropySource = Literal["given", "top_k", "surprisal"]
FoundBy = Literal["given", "pattern", "field", "option", "cue", "guess"]
# `unchecked` is only in a client's degraded verdict, where the session's real gate is not known.
CheckName = Literal[
    "min_votes",
    "tie",
    "guessed",
    "min_support",
    "min_confidence",
    "min_probability",
    "unasked",
    "uncertified",
    "unchecked",
    # Only the gate route makes these checks.
    "answer",
    "min_rounds",
    "open_round",
    "labelled_wrong",
    "promise_withdrawn",
]


class Check(Struct, frozen=True):
    """A check that failed. For `tie`, `value` is how many answers share the lead."""

    check: CheckName
    value: int | float | str | None
    minimum: int | float | None


class Gate(Struct, frozen=True):
    passed: bool
    failed: tuple[Check, ...]


class VerdictWarning(Struct, frozen=True):
    """A reason to trust the verdict less. The message says how to fix it."""

    code: str
    agent: str | None
    message: str


class AgentVerdict(Struct, frozen=True):
    """What was read from one agent. `cost` is in US dollars, and null if it is unknown."""

    agent: str
    answer: str | None
    entropy: float | None
    entropy_source: EntropySource | None
    tokens: int | None
    mean_logprob: float | None = None
    model: str | None = None
    error: str | None = None
    found_by: FoundBy | None = None
    answer_logprob: float | None = None
    signals: dict[str, float] | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


class Decision(Struct, frozen=True):
    """The first advice other than `continue`: what obeying Saucepan would have done."""

    round: int
    action: Action
    answer: str | None


class Verdict(Struct, frozen=True, kw_only=True):
    """The advice after a round.

    `answer` is normalised, and `answer_text` is that answer exactly as its first voter gave it. `fields` has, for each
    field of a JSON answer, the share of the team with the leader's value. `evidence` has what each input of the
    calibration added to the log-odds of `probability`, the largest effect first. `degraded` is true only where a
    client computed the verdict without the service. `ask` has the members of a panel to call next, and is null in a
    debate. `cost` is the session's total so far in US dollars, and is null if any agent's is unknown.
    """

    session: str
    round: int
    at: datetime
    answer: str | None
    action: Action
    done: bool
    reason: Reason
    message: str
    confidence: float
    support: float
    probability: float | None
    gate: Gate
    decision: Decision | None
    votes: dict[str, int]
    agreement: float
    entropy: float
    mu: float
    v: float
    gain: float
    agents: tuple[AgentVerdict, ...]
    warnings: tuple[VerdictWarning, ...]
    final: bool = False
    degraded: bool = False
    answer_text: str | None = None
    fields: dict[str, float] | None = None
    conviction: float | None = None
    evidence: dict[str, float] | None = None
    ask: tuple[str, ...] | None = None
    cost: float | None = None


class Waiting(Struct, frozen=True):
    """A round that is still open: `waiting` of its `expected` agents have not posted, and abstain at `closes_at`."""

    session: str
    round: int
    waiting: int
    expected: int
    posted: tuple[str, ...]
    closes_at: datetime
