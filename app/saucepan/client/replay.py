"""Posting a logged debate to a service, with its agents exactly as they were logged."""

import hashlib
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET, Raw, Struct
from msgspec.structs import replace

from saucepan.client.paths import check_name
from saucepan.client.synchronous import Client
from saucepan.core.calibration import Calibration
from saucepan.core.profiles import Profile
from saucepan.core.settings import Options, named, without_stale_settings
from saucepan.errors import Invalid, NotFound
from saucepan.formats.decoding import ABSENT, decode
from saucepan.inputs.schemas import DebateInput, UnparsedOutcome
from saucepan.verdict import Verdict

_GATE = ("min_support", "min_confidence", "min_probability")


class _Round(Struct):
    agents: list[Raw]
    settings: Raw = ABSENT


class _Rounds(Struct):
    rounds: list[_Round]


class _Named(Struct):
    agent: str | int | None = None


class Recording(NamedTuple):
    """A line of a debate log as the requests that replay it."""

    id: str
    bodies: list[bytes]
    unparsed_outcome: UnparsedOutcome | None
    wanted_profile: tuple[str, int | None]
    calibration: Calibration | None

    @classmethod
    def of(cls, line: bytes, prefix: str = "", profile: Profile | None = None, *, audited: bool = False) -> "Recording":
        """`profile` is a stored one. Its gate, and whatever else it sets, take the place of the line's."""
        debate = decode(line, DebateInput)
        id = prefix + (hashlib.sha256(line).hexdigest()[:24] if debate.id is None else str(debate.id))
        check_name(id, "id")
        options = debate.options()
        if profile:
            left_to_it = dict.fromkeys([*named(profile, Options.__struct_fields__), *_GATE, "profile_version"], UNSET)
            options = replace(without_stale_settings(options, profile), **left_to_it, profile=profile.name)
        if audited:
            options = replace(options, always_audit=True)
        bodies = [
            msgspec.json.encode({"round": number, "final": final, "settings": options, "agents": round.agents})
            for number, (round, final) in enumerate(zip(decode(line, _Rounds).rounds, debate.finals(), strict=True), 1)
        ]
        return cls(
            id, bodies, debate.unparsed_outcome(), options.wanted_profile, None if profile else debate.calibration
        )


def check_profile(client: Client, name: str, version: int | None, calibration: Calibration | None) -> None:
    """In another service, the name and version in an export can belong to nothing, or to something else."""
    wanted = f"the profile {name}" if version is None else f"version {version} of the profile {name}"
    advice = "name one that it has with --profile"
    try:
        stored = client.profile(name, version)
    except NotFound as error:
        if error.code != NotFound.code:
            raise
        raise Invalid(f"this debate ran under {wanted}, which the service lacks; add it, or {advice}") from None
    if calibration and stored.calibration != calibration:
        raise Invalid(f"this debate's calibration is not that of {wanted} in the service; {advice}")


def post_debate(client: Client, recording: Recording) -> Verdict:
    """Post every round, and return the last verdict."""
    return [client.post_round(recording.id, body) for body in recording.bodies][-1]


def follow_debate(client: Client, recording: Recording, first_step: Sequence[str] = ()) -> Verdict:
    """Post only the rounds that the verdicts ask for, or from `first_step` on, only those members of a panel."""
    bodies = [decode(body, _Round) for body in recording.bodies]
    agents = [agent for body in bodies for agent in body.agents]
    ask = first_step
    for number in itertools.count(1):
        if not ask:
            verdict = client.post_round(recording.id, recording.bodies[number - 1])
        elif replies := [agent for agent in agents if str(msgspec.json.decode(agent, type=_Named).agent) in ask]:
            body = {"round": number, "settings": bodies[0].settings, "agents": replies}
            verdict = client.post_round(recording.id, msgspec.json.encode(body))
        else:
            raise Invalid(f"the panel asks {', '.join(ask)}, but no reply has such a name")
        ask = verdict.ask or ()
        if verdict.done or (not ask and number >= len(bodies)):
            break
    return verdict


def post_outcome(client: Client, recording: Recording) -> None:
    session, judged = client.session(recording.id), recording.unparsed_outcome
    if judged is None:
        return
    answer = Raw(judged.text or "") if judged.structured else judged.text
    fields: dict[str, Any] = {"gold": answer} if judged.is_gold else {"answer": answer, "correct": judged.correct}
    session.set_outcome(**fields, also_right=judged.also_right, source=judged.source, by=judged.by, note=judged.note)
