"""One debate, in process."""

import json
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Unpack

from saucepan import steps
from saucepan.answers.matching import PairJudge
from saucepan.core.limits import MAX_ROUNDS
from saucepan.core.panels import next_ask
from saucepan.core.profiles import Profile
from saucepan.core.promise.sessions import begin_session
from saucepan.core.settings import (
    DEFAULT_PROFILE,
    Minimums,
    Options,
    SessionOptions,
    Settings,
    SettingsArguments,
    merge,
    named,
)
from saucepan.core.views import GateVerdict, verdict
from saucepan.errors import NotFound, invalid
from saucepan.formats.decoding import convert
from saucepan.inputs.outcomes import named_answer
from saucepan.inputs.python_objects import agent_inputs, plain_answer, to_json
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import check_metadata
from saucepan.verdict import Verdict


def check_round_number(number: int) -> None:
    if not 1 <= number <= MAX_ROUNDS:
        raise invalid("round", f"is {number}; a session has rounds 1 to {MAX_ROUNDS}")


def gate_answer(answer: object) -> str:
    """Return an answer as the gate takes it: a string's or an enum's value as it is, and anything else as JSON."""
    written = to_json(plain_answer(answer)).decode()
    return str(json.loads(written)) if written.startswith('"') else written


class Tracker:
    """The service's verdicts for one debate, with no service.

    `profile` is a profile's content, such as the JSON that `saucepan calibrate` writes. `judge` is the model
    that compares answers under `matcher="model"`.
    """

    def __init__(
        self,
        id: str | None = None,
        *,
        profile: Profile | Mapping[str, Any] | str = DEFAULT_PROFILE,
        judge: PairJudge | None = None,
        **settings: Unpack[SettingsArguments],
    ) -> None:
        if isinstance(profile, str):
            if profile != DEFAULT_PROFILE:
                raise invalid("profile", "is a name, which only a service knows; pass the profile's content")
            profile = Profile()
        content = convert(profile, Profile, "profile")
        options = convert(settings, SessionOptions, "settings")
        check_metadata(options)
        effective = merge(content, options, profile=content.name or DEFAULT_PROFILE, version=content.version or 0)
        steps.check_available(effective, judge)
        self._judge = judge
        self._session = begin_session(id or uuid.uuid4().hex, effective, content, None, datetime.now(UTC))

    @property
    def id(self) -> str:
        return self._session.id

    @property
    def settings(self) -> Settings:
        return self._session.settings

    @property
    def rounds(self) -> tuple[Verdict, ...]:
        """Every verdict so far."""
        return tuple(verdict(self._session, number + 1) for number in range(len(self._session.rounds)))

    @property
    def ask(self) -> tuple[str, ...] | None:
        """The members of a panel to call next. It is empty once the session is done, and None in a debate."""
        return next_ask(self._session)

    def add_round(self, responses: object, *, round: int | None = None, final: bool = False) -> Verdict:
        """Add what the agents said: SDK objects, dicts of them, agent dicts, strings or exceptions.

        Rounds number themselves. Naming `round` makes a repeat of it return its first verdict.
        """
        session = self._session
        number = len(session.rounds) + 1 if round is None else round
        check_round_number(number)
        parsed = read_round(agent_inputs(responses), session.reading)
        change = steps.apply_round(session, number, parsed, final=final, now=datetime.now(UTC), judge=self._judge)
        self._session = change.session
        return verdict(self._session, number)

    def gate(self, *, answer: object = None, **minimums: Unpack[Minimums]) -> GateVerdict:
        """The gate for the latest round, with these minimums in place of the session's."""
        session = self._session
        if not session.rounds:
            raise NotFound("the gate needs a round; add one first")
        asked = None if answer is None else named_answer(gate_answer(answer), session.reading, "answer")
        return steps.apply_gate(session, named(convert(minimums, Options)), asked, self._judge)
