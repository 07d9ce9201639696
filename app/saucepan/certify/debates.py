"""A scored debate, as fitting and evaluating see it."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from saucepan.core import filter as sauce
from saucepan.core.labels import has_trusted_outcome
from saucepan.core.records import Agent, Session
from saucepan.core.scores import LeaderScores, best_case
from saucepan.core.session import scored_rounds, scores_at
from saucepan.core.settings import Settings
from saucepan.errors import Invalid


@dataclasses.dataclass(frozen=True)
class Debate:
    """A debate that has been scored. `right` is whether its last leader was right.

    The authors' format has only each round's agreement and entropy, and so gives no `session`.
    """

    id: str
    group: str
    place: str
    settings: Settings
    agreement: tuple[float, ...]
    entropy: tuple[float, ...]
    right: bool | None
    session: Session | None = None
    audited: bool = False
    cut_short: bool = False
    # Each agent's texts, round by round, if they were asked for.
    turns: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, session: Session, place: str, *, audited: bool, cut_short: bool) -> "Debate":
        return cls(
            id=session.id,
            group=session.id if session.settings.group is None else session.settings.group,
            place=place,
            settings=session.settings,
            agreement=tuple(round.tally.agreement for round in session.rounds),
            entropy=tuple(round.tally.entropy for round in session.rounds),
            right=session.is_right(len(session.rounds)),
            session=session,
            audited=audited,
            cut_short=cut_short,
        )

    @functools.cached_property
    def states(self) -> list[sauce.State]:
        return run_filter(self.agreement, self.entropy, self.settings.filter)

    @property
    def voted(self) -> Session:
        if self.session is None:
            raise Invalid(f"{self.place}: this needs each agent's answer; the authors' format is read by its signals")
        return self.session

    @functools.cached_property
    def rounds(self) -> list[tuple[Agent, ...]]:
        """The agents of each round."""
        return [round.agents for round in self.voted.rounds]

    @functools.cached_property
    def leader_scores(self) -> list[tuple[LeaderScores, list[LeaderScores]]]:
        """Each round's scores, and the best that could follow it."""
        session = self.voted
        leader_scores = [scores_at(session, number + 1) for number in range(len(session.rounds))]
        pairs = zip(leader_scores, session.rounds, strict=True)
        return [(scores, list(best_case(scores, round.tally, self.settings))) for scores, round in pairs]

    @functools.cached_property
    def replies(self) -> dict[str, Agent]:
        """The replies that agents gave alone, by name: those of a whole panel, or of a debate's first round."""
        session = self.voted
        return {agent.name: agent for agent in scored_rounds(session, len(session.rounds))[0].agents}

    def is_right(self, vote: str | None) -> bool | None:
        """Return whether a vote is right, or None if no outcome tells."""
        return outcome.is_right(vote) if (outcome := self.voted.outcome) else None

    def right_at(self, round: int) -> bool | None:
        return self.session.is_right(round) if self.session else self.right

    def without_model_outcome(self) -> "Debate":
        """Return the debate as a certificate sees it: unlabelled, if only a model has labelled it."""
        if self.voted.outcome is None or has_trusted_outcome(self.voted):
            return self
        return dataclasses.replace(self, session=replace(self.voted, outcome=None), right=None)


def run_filter(agreement: Iterable[Any], entropy: Iterable[Any], params: sauce.Filter) -> list[sauce.State]:
    """Return the state after each round. Signals that are arrays give states of arrays."""
    states = [sauce.start(params)]
    for signals in zip(agreement, entropy, strict=True):
        states.append(sauce.step(states[-1], params, *signals))
    return states[1:]


def no_labels(debates: Sequence[Debate]) -> Invalid:
    return Invalid(f"none of the {len(debates):,} debates has a label; give each `gold`, or `answer` with `correct`")
