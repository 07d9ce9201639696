"""What a stopping rule would have saved and accepted."""

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from saucepan.analysis.estimators import first_unanimous
from saucepan.core.gate import minimums
from saucepan.core.records import Session

# The round at which a rule ends a debate, and whether it accepts that round's answer.
Rule = Callable[[Session], tuple[int, bool]]


class Replayed(Struct, frozen=True):
    """What a rule would have done, as fractions. An answer that is not known to be right counts as wrong."""

    accuracy: float
    accepted: float
    accepted_error: float | None
    rounds_saved: float
    tokens_saved: float | None


def policy(session: Session) -> tuple[int, bool]:
    return session.decided_round or len(session.rounds), session.decided_action == "stop"


def gate_name(sessions: Sequence[Session]) -> str:
    """Return the minimums in force, such as "min_support 0.7". Of several gates, it names the commonest."""
    gates = Counter(tuple(minimums(each.settings, each.rounds[-1].probability).items()) for each in sessions)
    name = " and ".join(f"{check} {minimum:g}" for check, minimum in gates.most_common(1)[0][0]) or "any two votes"
    return name if len(gates) == 1 else f"{name}, the commonest of {len(gates):,} gates"


def every_round(session: Session) -> tuple[int, bool]:
    return len(session.rounds), bool(session.rounds[-1].tally.votes)


def unanimity(session: Session) -> tuple[int, bool]:
    number = first_unanimous(session)
    return number or len(session.rounds), number is not None


PLAIN_RULES: dict[str, Rule] = {"every_round": every_round, "unanimity": unanimity}


def replay(sessions: Sequence[Session], rule: Rule) -> Replayed:
    right = accepted = wrong = used = logged = used_tokens = logged_tokens = 0
    for session in sessions:
        number, accepts = rule(session)
        tokens = [sum(agent.tokens or 0 for agent in round.agents) for round in session.rounds]
        is_right = bool(session.is_right(number))
        right += is_right
        accepted += accepts
        wrong += accepts and not is_right
        used, logged = used + number, logged + len(tokens)
        used_tokens, logged_tokens = used_tokens + sum(tokens[:number]), logged_tokens + sum(tokens)
    return Replayed(
        accuracy=right / len(sessions),
        accepted=accepted / len(sessions),
        accepted_error=wrong / accepted if accepted else None,
        rounds_saved=1 - used / logged,
        tokens_saved=1 - used_tokens / logged_tokens if logged_tokens else None,
    )
