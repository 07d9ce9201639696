"""What the templates need to know of sessions and profiles, beyond what is stored."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from saucepan.core.profiles import Profile
from saucepan.core.records import Agent, Session
from saucepan.service.sessions import Sessions
from saucepan.store import Query

COLOURS = 6
# How many of a profile's newest labelled answers its page counts.
MOST_COUNTED = 2000


class Cell(NamedTuple):
    """`previous` is the key of the answer that the agent switched from, if it did."""

    agent: Agent | None
    previous: str | None


def grid(session: Session) -> dict[str, list[Cell]]:
    """For each agent, what it said in each round."""
    rows: dict[tuple[str, int], list[Cell]] = {}
    last: dict[tuple[str, int], str] = {}
    for index, round in enumerate(session.rounds):
        names: list[str] = []
        for agent in round.agents:
            row = (agent.name, names.count(agent.name))
            names.append(agent.name)
            before = last.get(row)
            switched = agent.answer is not None and before != agent.answer
            rows.setdefault(row, [Cell(None, None)] * len(session.rounds))[index] = Cell(
                agent, before if switched else None
            )
            if agent.answer is not None:
                last[row] = agent.answer
    return {name + "′" * repeat: cells for (name, repeat), cells in rows.items()}


def candidates(session: Session) -> list[str]:
    """The keys of the answers that were voted for, those of the latest round first."""
    tallies = (round.tally.votes for round in reversed(session.rounds))
    return list(dict.fromkeys(key for votes in tallies for key in sorted(votes, key=votes.__getitem__, reverse=True)))


def colours(session: Session) -> dict[str, int]:
    return {key: place % COLOURS for place, key in enumerate(candidates(session))}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"


@dataclass
class TrackRecord:
    """The labelled answers that a profile's version accepted. One not known to be right counts as wrong."""

    labelled: int = 0
    wrong: int = 0
    uncovered: int = 0
    partial: bool = False


async def track_record(sessions: Sessions, tenant: str, profile: Profile) -> TrackRecord:
    query = Query(action="stop", profile=profile.name or None, labelled=True, since=profile.created_at or None)
    certified = profile.calibration and profile.calibration.certificate
    record, seen = TrackRecord(), 0
    async for page in sessions.scan(tenant, query):
        if seen >= MOST_COUNTED:
            record.partial = True
            break
        seen += len(page)
        for session in page:
            if session.settings.profile_version != profile.version or not (decided := session.decided_round):
                continue
            if certified and not session.certificate(decided):
                record.uncovered += 1
            else:
                record.labelled += 1
                record.wrong += not session.is_right(decided)
    return record
