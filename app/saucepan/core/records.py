"""What is known of a session.

The structs with `array_like=True` are the stored format, and are encoded by position: add a field only at the end and
with a default, and never reorder or remove one.
"""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from saucepan.core.calibration import Calibration, Certificate
from saucepan.core.filter import State
from saucepan.core.settings import ReadingOptions, Settings
from saucepan.core.voting import Tally
from saucepan.core.warnings import RoundWarning
from saucepan.verdict import Action, Check, EntropySource, FoundBy, Reason

# The version of the rules by which answers are read. Raise it whenever a reply's answer or key can change.
RULES = 3

OutcomeSource = Literal["person", "rule", "model"]
# The votes that say the same as some answer (True), and those where the matcher could not tell (None).
Comparison = dict[str, bool | None]


class Span(Struct, frozen=True, array_like=True):
    """A piece of a reply that spells its answer. With no `start` offset, its first mention as whole words is meant."""

    text: str
    start: int | None = None


class Answer(Struct, frozen=True, array_like=True):
    """An answer as it was read. Answers with the same `key` are the same vote.

    `shown` is its normalised form, and reading that again gives the same key unless it was shortened. `source` is the
    answer exactly as it was given. The tokens of `spans` make its `answer_logprob`.
    """

    key: str
    shown: str
    source: str
    found_by: FoundBy = "given"
    spans: tuple[Span, ...] = ()


class Agent(Struct, frozen=True, array_like=True):
    """One agent in one round. `answer` is the key of its vote, and `own_key` that of its answer where they differ."""

    name: str
    answer: str | None = None
    entropy: float | None = None
    entropy_source: EntropySource | None = None
    tokens: int | None = None
    mean_logprob: float | None = None
    model: str | None = None
    error: str | None = None
    found_by: FoundBy | None = None
    answer_logprob: float | None = None
    signals: dict[str, float] | None = None
    own_key: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    # In US dollars.
    cost: float | None = None
    # A hash of the response's id and content, which a cache's copy shares.
    response_digest: str | None = None

    @property
    def own_answer(self) -> str | None:
        """The key of the answer that the agent gave, before a matcher joined it to a vote."""
        return self.own_key or self.answer


class Round(Struct, frozen=True, array_like=True):
    """A round, and the verdict that it was given."""

    at: datetime
    final: bool
    agents: tuple[Agent, ...]
    tally: Tally
    state: State
    support: float
    probability: float | None
    failed: tuple[Check, ...]
    reason: Reason
    warnings: tuple[RoundWarning, ...]
    # The session's certificate covers this verdict.
    certified: bool = False
    # Votes that this round shows otherwise than `Session.spellings` does, such as a number without its unit.
    shown: dict[str, str] | None = None
    # The leading answer as it was given, where that differs from how it is shown.
    answer_text: str | None = None
    # For each field of a JSON answer, how many agents have the leader's value.
    fields: dict[str, int] | None = None
    # What each input of the calibration added to the log-odds of `probability`.
    evidence: dict[str, float] | None = None
    # The members of a panel to call next.
    ask: tuple[str, ...] | None = None


class Outcome(Struct, frozen=True, array_like=True):
    """The answers in `named` are right, or with `correct` false, the one answer in `named` is wrong."""

    # The first key of `named`.
    answer: str
    correct: bool
    is_gold: bool
    at: datetime
    # Each named answer's key, and its normalised text, whole.
    named: dict[str, str] = {}
    votes: Comparison = {}
    source: OutcomeSource = "person"
    by: str | None = None
    note: str | None = None
    withdrawn_at: datetime | None = None
    # The named answers exactly as they were sent, if any differs from its normalised text.
    as_given: tuple[str, ...] = ()
    # Identifies the console's form that sent it, which tells a retry from another reviewer's equal label.
    form_id: str | None = None

    @property
    def answers(self) -> list[Answer]:
        return [Answer(key, shown, shown) for key, shown in self.named.items()]

    def is_right(self, vote: str | None) -> bool | None:
        """Return whether that vote is right, or None if the outcome does not tell. Having no answer is wrong."""
        if vote in self.votes:
            return self.correct if self.votes[vote] else None
        return False if self.correct or vote is None else None


class PendingAgent(Struct, frozen=True, array_like=True):
    """An agent that posted alone and waits for the rest of its round. The fields are those of `ParsedRound`."""

    agent: Agent
    answer: Answer | None
    warnings: tuple[RoundWarning, ...]
    entropy_waived: bool
    widths: tuple[tuple[int, int], ...]
    final: bool


class OpenRound(Struct, frozen=True, array_like=True):
    """The round after the last stored one, while its agents post one at a time. `agents` is sorted by name."""

    expected: int
    closes_at: datetime
    agents: tuple[PendingAgent, ...] = ()


class Session(Struct, frozen=True, array_like=True):
    """A debate. It has no `rounds` only while its first round is open."""

    id: str
    created_at: datetime
    expires_at: datetime
    settings: Settings
    calibration: Calibration | None = None
    audited: bool = False
    rounds: tuple[Round, ...] = ()
    # The normalised text of each vote, by its key. Answers that joined another's vote are in `wordings` instead.
    spellings: dict[str, str] = {}
    # From the key of an answer to the key of the vote that a matcher joined it to.
    aliases: dict[str, str] = {}
    decided_round: int | None = None
    decided_action: Action = "continue"
    outcome: Outcome | None = None
    # The version of the rules that read the latest round.
    rules: int = 1
    # The normalised text of each answer that joined another's vote, by its own key. No verdict shows these.
    wordings: dict[str, str] = {}
    # Pairs of keys that the matcher could not compare in time, and tries again in the next round.
    unmatched: tuple[tuple[str, str], ...] = ()
    # The latest outcomes, oldest first. They include `outcome`.
    outcomes: tuple[Outcome, ...] = ()
    open_round: OpenRound | None = None
    # The session began while its profile's promise was broken, or its certificate has since been withdrawn.
    promise_broken: bool = False
    # It is not in the random sample of its profile's promise, because of its own audit_rate or a pinned version.
    own_audit_rate: bool = False
    # The votes that `spellings` has only the beginning of, as they were given.
    long_answers: dict[str, str] = {}
    # How many rounds the session had when `rules` last changed.
    rounds_before_rules: int = 0
    # The row of its profile's counters that it adds to. It is None if it began before there were counters.
    counter_row: str | None = None

    @property
    def reading(self) -> ReadingOptions:
        return self.settings.reading

    @property
    def rounds_under_earlier_rules(self) -> int:
        """How many of the first rounds, an open one included, were read by other rules than today's."""
        return self.rounds_before_rules if self.rules == RULES else len(self.rounds) + bool(self.open_round)

    @property
    def votes(self) -> list[str]:
        """The key of every vote in any round, in the order in which they were first cast."""
        return list(dict.fromkeys(key for round in self.rounds for key in round.tally.votes))

    @property
    def ran_in_full(self) -> bool:
        if self.settings.is_panel:
            return any(round.tally.listed == round.tally.team_size for round in self.rounds)
        return len(self.rounds) >= self.settings.max_rounds or any(round.final for round in self.rounds)

    def as_voter(self, agent: Agent) -> Agent:
        """Return the agent with the key of the vote that its own answer counts for now."""
        own = agent.own_answer
        vote = self.aliases.get(own or "", own)
        return agent if vote == agent.answer else replace(agent, answer=vote, own_key=None if vote == own else own)

    def wording(self, key: str) -> str:
        """Return the normalised text of any answer that an agent gave, whichever vote it joined."""
        return self.spellings.get(key) or self.wordings[key]

    def whole_text(self, vote: str) -> str:
        """Return a vote's text with no part left out, up to MAX_ANSWER_TEXT_CHARS."""
        return self.long_answers.get(vote) or self.spellings[vote]

    def shown(self, key: str | None, round: int | None = None) -> str | None:
        """Return a vote as that round's verdict shows it, by default the latest."""
        if key is None:
            return None
        overrides = self.rounds[(round or len(self.rounds)) - 1].shown if self.rounds else None
        return (overrides or {}).get(key) or self.spellings[key]

    def certificate(self, round: int) -> Certificate | None:
        """Return the certificate that covers that round's verdict, if one does."""
        return self.calibration.certificate if self.calibration and self.rounds[round - 1].certified else None

    def is_right(self, round: int) -> bool | None:
        """Return whether that round's leader was right, or None if no outcome tells."""
        return self.outcome.is_right(self.rounds[round - 1].tally.leader) if self.outcome else None


class ParsedRound(Struct, frozen=True):
    """What the reading layer makes of a round. `answers` lists the distinct answers, first voters first."""

    agents: tuple[Agent, ...]
    answers: tuple[Answer, ...] = ()
    warnings: tuple[RoundWarning, ...] = ()
    # Every agent's entropy was an explicit null.
    entropy_waived: bool = False
    # For each agent whose entropy was measured, the fewest and the most alternatives that its tokens list.
    widths: tuple[tuple[int, int], ...] = ()
    # Each agent's reply, by which a retry is recognised after the rules have changed. It is never stored.
    texts: tuple[str, ...] = ()


class Matches(Struct, frozen=True):
    """A matcher's result for a round. `aliases` and `unmatched` replace the session's, and `shown` is the round's."""

    aliases: dict[str, str] = {}
    warnings: tuple[RoundWarning, ...] = ()
    shown: dict[str, str] = {}
    unmatched: tuple[tuple[str, str], ...] = ()
