"""Whether a posted round is the next one, a repeat, or a conflict."""

from saucepan.core import panels
from saucepan.core.records import Agent, ParsedRound, Session
from saucepan.core.settings import SessionOptions, first_difference
from saucepan.core.views import verdict
from saucepan.errors import Conflict

SAME_NUMBER = 1e-9


def check_order(session: Session | None, number: int, options: SessionOptions | None = None) -> None:
    """Refuse a round that changes the settings or leaves a gap. An unknown session is None."""
    expected = len(session.rounds) + 1 if session else 1
    if session and options and (name := first_difference(session.settings, options)):
        raise Conflict(
            f"settings.{name} differs from round 1's, which fixed it; leave it out, or use a new session id",
            code="settings_conflict",
            pointer=f"/settings/{name}",
            expected_round=expected,
        )
    if number > expected:
        known = f"round {expected} is missing" if expected > 1 else "the session is unknown or has expired"
        raise Conflict(
            f"round {number} cannot be added: {known}; send the rounds from {expected} on, in order",
            code="round_gap",
            expected_round=expected,
        )


def check_repeat(session: Session, number: int, parsed: ParsedRound, aliases: dict[str, str], *, final: bool) -> None:
    """Refuse a round that is stored already with other content. `aliases` joins answers of the very same value."""
    stored = session.rounds[number - 1]
    before, again = stored.agents, parsed.agents
    if is_panel := session.settings.is_panel:
        before, again = panels.replies(before), panels.replies(again)
    if stored.final != final:
        difference = "another value of `final`"
    elif len(before) != len(again):
        difference = f"{len(before)} agents"
    elif is_panel and [agent.name for agent in before] != [agent.name for agent in again]:
        difference = "other agents"
    elif not all(is_same_agent(*pair, aliases) for pair in zip(before, again, strict=True)):
        difference = "other answers or entropies"
    else:
        return
    raise Conflict(
        f"round {number} is already stored with {difference}; use its verdict, or a new session id",
        code="round_conflict",
        expected_round=len(session.rounds) + 1,
        verdict=verdict(session, number),
    )


def is_same_agent(stored: Agent, sent: Agent, aliases: dict[str, str]) -> bool:
    """Return whether `sent` is a retry of `stored`. Evidence that only one of them has is no difference."""
    if stored.answer is None and stored.response_digest and stored.response_digest == sent.response_digest:
        # It abstained as a copy of another agent's response.
        return True
    if sent.answer != stored.own_answer and stored.answer not in (sent.answer, aliases.get(sent.answer or "", "")):
        return False
    if stored.signals and sent.signals and stored.signals != sent.signals:
        return False
    logprobs = stored.answer_logprob, sent.answer_logprob
    if logprobs[0] is not None and logprobs[1] is not None and abs(logprobs[0] - logprobs[1]) > SAME_NUMBER:
        return False
    if stored.entropy is None or sent.entropy is None:
        return stored.entropy is sent.entropy
    return abs(stored.entropy - sent.entropy) <= SAME_NUMBER
