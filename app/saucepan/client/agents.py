"""Agents that post one at a time, and waiting for their round."""

import time
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from saucepan.client import paths
from saucepan.client.endpoint import Operation
from saucepan.client.rounds import BufferedRound
from saucepan.client.settings import FetchedProfile, KnownSettings, fetch_settings
from saucepan.client.state import ClientState
from saucepan.core.open_rounds import pending_agent
from saucepan.core.profiles import Profile
from saucepan.core.settings import READING_SETTINGS, SessionOptions, merge, named
from saucepan.errors import Conflict, NotFound, WaitTimeout
from saucepan.inputs.python_objects import agent_dicts
from saucepan.verdict import Verdict, Waiting


class SingleAgents:
    """Posts one session's agents. Other processes post to the same session, and any of them may be the first."""

    def __init__(self, state: ClientState, id: str, options: SessionOptions) -> None:
        # The round that an agent was last posted in.
        self.last_round: int | None = None
        self._state = state
        self._id = id
        self._options = options
        self._known: KnownSettings | None = None

    async def post(
        self, name: str, response: object, number: int, expected: int | None, final: bool, operation: Operation
    ) -> Verdict | Waiting:
        path, expect = paths.agent(self._id, number, name), {"session": self._id, "round": number}
        round = await operation.compute(_round_of_one, name, response, final)
        self.last_round = number

        async def put(known: KnownSettings | None) -> Verdict | Waiting:
            body = await operation.compute(self._body, round, expected, known)
            return await operation.call("PUT", path, Verdict, body, expect=expect)

        if not self._state.reduce:
            return await put(None)
        known = self._known or await self._learn_settings(operation)
        try:
            return await put(known)
        except Conflict as error:
            # Another agent may have begun the session meanwhile, with settings that read this response differently.
            if error.code != "settings_conflict" or (stored := await self._learn_settings(operation)) == known:
                raise
            return await put(stored)

    async def wait(self, number: int, timeout: float | None) -> Verdict:  # noqa: ASYNC109
        path, expect = f"{paths.session(self._id)}/rounds/{number}", {"session": self._id, "round": number}
        started = time.monotonic()
        seconds_to_begin = (self._known.settings if self._known else merge(self._options)).round_seconds
        while True:
            waited = time.monotonic() - started
            seconds = float("inf") if timeout is None else timeout - waited
            try:
                state: Verdict | Waiting = await self._state.endpoint.long_poll(path, Verdict, seconds, expect)
            except NotFound as error:
                if error.code != NotFound.code:
                    raise
                if timeout is None and time.monotonic() - started >= seconds_to_begin:
                    raise
                progress = "no agent has posted in it"
            else:
                if isinstance(state, Verdict):
                    return state
                progress = f"{state.waiting} of its {state.expected} agents have not posted"
            if timeout is not None and time.monotonic() - started >= timeout:
                raise WaitTimeout(f"round {number} did not close within {timeout:g} s: {progress}")

    def _body(self, round: BufferedRound, expected: int | None, known: KnownSettings | None) -> bytes:
        if known is None or not known.can_read:
            round.encode(None)
            return round.agent_body(expected, self._options)
        pending_agent(round.parse(known.reading), final=round.final)  # Refuses a response with several choices.
        round.encode(known.reading)
        # Naming every setting that the response was read with makes the service refuse it if the session's differ.
        read_with: dict[str, Any] = {name: getattr(known.settings, name) for name in READING_SETTINGS}
        return round.agent_body(expected, replace(SessionOptions(**read_with), **named(self._options)))

    async def _learn_settings(self, operation: Operation) -> KnownSettings:
        try:
            stored = await fetch_settings(self._id, operation)
        except NotFound:
            self._known = await self._state.profiles.for_new_session(self._options, operation)
        else:
            # No verdict is computed here, so the profile's calibration is not needed.
            self._known = KnownSettings.for_stored_session(stored, FetchedProfile(Profile()), self._options)
        return self._known


def _round_of_one(name: str, response: object, final: bool) -> BufferedRound:
    agent: Mapping[str, Any] = agent_dicts([response])[0]
    return BufferedRound([{**agent, "agent": name}], final)
