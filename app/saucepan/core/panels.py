"""Panels: members that each answer once, and are asked in steps until the rest cannot change the result.

A step is stored as a round. Its `agents` are those that it brought, and its tally counts all members so far.
"""

import math
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from saucepan.core import filter as sauce
from saucepan.core.calibration import Calibration
from saucepan.core.gate import MIN_VOTES, TOLERANCE, failures, minimums
from saucepan.core.limits import MAX_ENTROPY
from saucepan.core.policy import Stage
from saucepan.core.records import Agent, Answer, ParsedRound, Session
from saucepan.core.scores import score_leader
from saucepan.core.settings import Settings
from saucepan.core.voting import Tally
from saucepan.core.warnings import RoundWarning
from saucepan.errors import invalid
from saucepan.verdict import Check

# The error of a member that was asked and left out. Such a member may still answer in a later step.
NO_REPLY = "was asked, but no reply was posted"


def steps_of(settings: Settings, calibration: Calibration | None) -> list[tuple[str, ...]]:
    """Return the names to ask in each step, for as long as the session goes on."""
    names = settings.agents or ()
    if calibration and calibration.plan and set(calibration.plan.members) == set(names):
        return [step.agents for step in calibration.plan.steps]
    if calibration or settings.max_rounds == 1:
        return [names]
    steps = [names[: (asked := _first_step_size(settings, len(names)))]]
    while asked < len(names):
        # Rounding up leaves the smallest steps for the end, where the dearest members are.
        size = math.ceil((len(names) - asked) / (settings.max_rounds - len(steps)))
        steps.append(names[asked : (asked := asked + size)])
    return steps


def _first_step_size(settings: Settings, size: int) -> int:
    """Return the fewest members whose answers could end the session."""
    support = minimums(settings, None).get("min_support", 0.0)
    to_stop = max(MIN_VOTES, size // 2 + 1, math.ceil(size * (support - TOLERANCE)))
    if to_stop < size and not settings.min_confidence:
        return to_stop
    # Only the whole panel can pass this gate. A majority and one dissenter can already fail it.
    return min((size + 1) // 2 + 1, size)


def to_ask(session: Session, answered: Collection[str], number: int) -> tuple[str, ...]:
    """Return the names to ask in step `number`, given those that have answered or abstained."""
    settings = session.settings
    steps = [] if session.audited else steps_of(settings, session.calibration)
    if number >= settings.max_rounds:
        steps = [tuple(name for step in steps for name in step)]
    # A plan may leave members out. They are asked if it turns out not to fit the session.
    for step in (*steps, settings.agents or ()):
        if names := tuple(name for name in step if name not in answered):
            return names
    return ()


def next_ask(session: Session) -> tuple[str, ...] | None:
    """Return the names to call next, also before the first round. It is None in a debate."""
    if not session.settings.is_panel:
        return None
    return session.rounds[-1].ask if session.rounds else to_ask(session, (), 1)


def members(session: Session, number: int, new: Iterable[Agent] = ()) -> tuple[Agent, ...]:
    """Return the members of the first `number` steps and of `new`, in the panel's order, which settles ties."""
    by_name = {agent.name: agent for round in session.rounds[:number] for agent in round.agents}
    by_name |= {agent.name: agent for agent in new}
    return tuple(session.as_voter(by_name[name]) for name in session.settings.agents or () if name in by_name)


def replies(agents: Iterable[Agent]) -> tuple[Agent, ...]:
    """Return the agents that a caller posted, sorted by name."""
    return tuple(sorted((agent for agent in agents if agent.error != NO_REPLY), key=lambda agent: agent.name))


def check_names(session: Session, posted: Sequence[Agent], at: str = "agents") -> None:
    """Refuse an agent that is no member, or that has answered already."""
    panel = session.settings.agents or ()
    answered = {agent.name for round in session.rounds for agent in round.agents if agent.error != NO_REPLY}
    for agent in posted:
        if agent.name not in panel:
            known = ", ".join(panel)[:500]
            raise invalid(at, f"has the name {agent.name!r}, which is not in the panel; name each reply one of {known}")
        if agent.name in answered:
            raise invalid(at, f"has {agent.name!r}, who has answered already; a panel's member answers once")
        answered.add(agent.name)


def as_step(session: Session, parsed: ParsedRound) -> ParsedRound:
    """Return a posted round with the asked members that it lacks, and with the answers of all members so far."""
    check_names(session, parsed.agents)
    if missing := _missing(session, {agent.name for agent in parsed.agents}):
        agents = (*parsed.agents, *(Agent(name, tokens=0, error=NO_REPLY) for name in missing))
        warning = RoundWarning("missing_agents", None, ", ".join(missing))
        parsed = replace(parsed, agents=agents, warnings=(*parsed.warnings, warning))
    given = {answer.key: answer for answer in parsed.answers} | _leading_answer(session)
    keys = dict.fromkeys(agent.own_answer for agent in members(session, len(session.rounds), parsed.agents))
    answers = (given.get(key) or Answer(key, session.wording(key), session.wording(key)) for key in keys if key)
    return replace(parsed, answers=tuple(answers))


def _missing(session: Session, posted: set[str]) -> list[str]:
    """Return the members that were asked and not posted. There are none if the caller did not follow `ask`."""
    asks = [next_ask(session) or ()]
    if session.audited and not session.rounds:
        # A caller who takes the first step from the profile's plan cannot know of the audit.
        asks.insert(0, steps_of(session.settings, session.calibration)[0])
    asked = next((names for names in asks if posted.issubset(names)), ())
    return [name for name in asked if name not in posted]


def _leading_answer(session: Session) -> dict[str, Answer]:
    """Return the last step's leader by its key. It is the one earlier answer that is stored as it was given."""
    if not session.rounds or (leader := session.rounds[-1].tally.leader) is None:
        return {}
    shown = session.wording(leader)
    return {leader: Answer(leader, shown, session.rounds[-1].answer_text or session.shown(leader) or shown)}


def gate_failures(session: Session, settings: Settings) -> tuple[Check, ...]:
    """Return the check that fails if the members not yet asked could fail a gate with these settings."""
    number, latest = len(session.rounds), session.rounds[-1]
    # A verdict that goes on knew of something that could still change.
    predictable = not latest.ask or not latest.failed
    return Outlook(
        settings, members(session, number), latest.tally, last=session.ran_in_full, predictable=predictable
    ).failures()


class Outlook:
    """What the members that have not been asked could still change. It holds whatever they answer.

    `predictable` is false where their answers could also change how the earlier ones count.
    """

    def __init__(
        self, settings: Settings, voters: Sequence[Agent], tally: Tally, *, last: bool, predictable: bool
    ) -> None:
        self._settings, self._voters, self._tally = settings, voters, tally
        self._unasked = 0 if last else tally.team_size - tally.listed
        self._predictable = predictable
        rival = max((votes for key, votes in tally.votes.items() if key != tally.leader), default=0)
        # The leader's lead if all of them chose its nearest rival.
        self._margin = tally.leading_votes - rival - self._unasked

    def stage(self, number: int) -> Stage[bool]:
        last = not self._unasked
        settled = self._predictable and (self._margin > 0 or (self._margin == 0 and self._leader_wins_ties()))
        return Stage(not last and number < self._settings.min_rounds, last, settled)

    def failures(self) -> tuple[Check, ...]:
        """Return the check that fails if a gate that passes now might not once they have answered."""
        if self._unasked and (not self._predictable or self._margin <= 0 or any(self._failed_checks(0))):
            return (Check("unasked", self._unasked, None),)
        return ()

    def is_out_of_reach(self) -> bool:
        """Return whether the gate would fail even if they all chose the leader."""
        return bool(self._unasked and set.intersection(*self._failed_checks(self._unasked)))

    def _failed_checks(self, more_votes: int) -> list[set[str]]:
        """Return the checks that would fail with more votes for the leader, at each extreme of the mean entropy."""
        settings, tally, failed = self._settings, self._tally, []
        if (leader := tally.leader) and more_votes:
            tally = replace(tally, votes=tally.votes | {leader: tally.leading_votes + more_votes})
        for entropy in self._extreme_entropies():
            state = sauce.step(sauce.start(settings.filter), settings.filter, tally.agreement, entropy)
            scores = score_leader([replace(tally, entropy=entropy)], state, settings)
            failed.append({str(each.check) for each in failures(scores, None, settings)})
        return failed

    def _extreme_entropies(self) -> list[float]:
        """Confidence and support are monotonic in the entropy. From a `mu0` of 0, support does not depend on it."""
        if not self._settings.min_confidence and not self._settings.filter.mu0:
            return [self._tally.entropy]
        known = [agent.entropy for agent in self._voters if agent.entropy is not None]
        return [(sum(known) + each * self._unasked) / (len(known) + self._unasked) for each in (0, MAX_ENTROPY)]

    def _leader_wins_ties(self) -> bool:
        """Return whether the leader's first voter is listed before everyone who could vote for a tied rival."""
        tally, answers = self._tally, {agent.name: agent.answer for agent in self._voters}
        for name in self._settings.agents or ():
            if name not in answers:
                return False
            if (answer := answers[name]) is None:
                continue
            if answer == tally.leader or tally.votes[answer] + self._unasked == tally.leading_votes:
                return answer == tally.leader
        return False
