"""One response is one vote, however often a cache returns it."""

from msgspec.structs import replace

from saucepan.core.records import ParsedRound, Session
from saucepan.core.warnings import RoundWarning


def without_copies(session: Session, parsed: ParsedRound) -> ParsedRound:
    """Return the round with each copy of an earlier agent's response abstaining. A panel's steps are one round."""
    if not any(agent.response_digest for agent in parsed.agents):
        return parsed
    earlier = session.rounds if session.settings.is_panel else ()
    first = {agent.response_digest: agent.name for round in earlier for agent in round.agents if agent.answer}
    agents, warnings = [], list(parsed.warnings)
    for agent in parsed.agents:
        if agent.response_digest and agent.response_digest in first:
            warnings.append(RoundWarning("duplicate_response", agent.name, first[agent.response_digest]))
            agents.append(replace(agent, answer=None, found_by=None, answer_logprob=None))
        else:
            first[agent.response_digest] = agent.name
            agents.append(agent)
    voted = {agent.answer for agent in agents}
    answers = tuple(answer for answer in parsed.answers if answer.key in voted)
    return replace(parsed, agents=tuple(agents), answers=answers, warnings=tuple(warnings))
