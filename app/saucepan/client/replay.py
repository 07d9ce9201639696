"""Posting a logged debate to a service, with its agents exactly as they were logged."""

import hashlib
from typing import NamedTuple

import msgspec
from msgspec import UNSET, Raw, Struct

from saucepan.client.routes import segment
from saucepan.client.synchronous import Client
from saucepan.core.verdict import Verdict
from saucepan.reading.decoding import decode
from saucepan.reading.documents import DebateInput, Judgement


class _Round(Struct):
    agents: Raw


class _Rounds(Struct):
    rounds: list[_Round]


class Recording(NamedTuple):
    """A line of a debate log as the requests that replay it."""

    id: str
    bodies: list[bytes]
    judgement: Judgement | None

    @classmethod
    def of(cls, line: bytes, prefix: str = "", profile: str | None = None) -> "Recording":
        debate = decode(line, DebateInput)
        id = prefix + (hashlib.sha256(line).hexdigest()[:24] if debate.id is None else str(debate.id))
        segment(id, "id")
        options = debate.options()
        if profile:
            options = msgspec.structs.replace(options, profile=profile, profile_version=UNSET)
        bodies = [
            msgspec.json.encode({"round": number, "final": final, "settings": options, "agents": round.agents})
            for number, (round, final) in enumerate(zip(decode(line, _Rounds).rounds, debate.finals(), strict=True), 1)
        ]
        return cls(id, bodies, debate.judgement())


def post_debate(client: Client, recording: Recording, *, outcome: bool) -> Verdict:
    """Post every round, and perhaps the outcome. Returns the last verdict."""
    verdicts = [client.post_round(recording.id, body) for body in recording.bodies]
    if outcome:
        post_outcome(client, recording)
    return verdicts[-1]


def post_outcome(client: Client, recording: Recording) -> None:
    session, judged = client.session(recording.id), recording.judgement
    if judged and judged.is_gold:
        session.set_outcome(judged.text)
    elif judged:
        session.set_outcome(answer=judged.text, correct=judged.correct)
