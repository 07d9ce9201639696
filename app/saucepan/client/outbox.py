"""The rounds that a client keeps of a session, and how it gets them to the service in order."""

import contextlib
import json
import logging
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import msgspec

from saucepan.client import paths
from saucepan.client.endpoint import Operation
from saucepan.client.rounds import BufferedRound, SavedRound
from saucepan.client.settings import KnownSettings, Profiles
from saucepan.core.panel_views import NextStep
from saucepan.core.settings import ReadingOptions, SessionOptions, named
from saucepan.core.views import SessionView
from saucepan.errors import Conflict, NotFound
from saucepan.inputs.python_objects import to_json
from saucepan.verdict import Verdict, Waiting

logger = logging.getLogger("saucepan.client")


class _SavedOutbox(msgspec.Struct):
    """The content of a file in the spool. Later releases read these files, so a change needs a new `format`."""

    format: Literal[1]
    id: str
    options: SessionOptions
    reduce: bool
    acknowledged: int
    resuming: bool
    rounds: dict[int, SavedRound]


@dataclass(eq=False)
class Outbox:
    """A session's rounds by number. The service had those up to `acknowledged`, but may lose some in a failover."""

    profiles: Profiles
    id: str
    options: SessionOptions
    reduce: bool
    rounds: dict[int, BufferedRound] = field(default_factory=dict)
    acknowledged: int = 0
    # Another process may have begun the session, so its settings must be read from the service.
    resuming: bool = False
    # The service's verdict on the latest round that it has acknowledged.
    last_verdict: Verdict | None = None
    # None until the service has been reached.
    known: KnownSettings | None = None

    @classmethod
    def decode(cls, profiles: Profiles, content: bytes) -> Self:
        saved = msgspec.json.decode(content, type=_SavedOutbox)
        rounds = {number: BufferedRound.from_saved(round) for number, round in saved.rounds.items()}
        return cls(profiles, saved.id, saved.options, saved.reduce, rounds, saved.acknowledged, saved.resuming)

    def encode(self) -> bytes:
        rounds = {number: round.as_saved() for number, round in self.rounds.items()}
        resuming = self.resuming and self.known is None
        return to_json(_SavedOutbox(1, self.id, self._sent_options, self.reduce, self.acknowledged, resuming, rounds))

    @property
    def _sent_options(self) -> SessionOptions:
        return self.known.pinned if self.known else self.options

    @property
    def size(self) -> int:
        return sum(len(round.agents) for round in self.rounds.values())

    @property
    def is_delivered(self) -> bool:
        return max(self.rounds, default=0) <= self.acknowledged

    @property
    def reduce_with(self) -> ReadingOptions | None:
        """The options to reduce rounds with, or None if they are to be kept as they were given."""
        return self.known.reading if self.reduce and self.known and self.known.can_read else None

    def has_options(self, options: SessionOptions) -> bool:
        """Return whether every setting that `options` name has that value here."""
        return all(getattr(self.options, name) == value for name, value in named(options).items())

    def is_same_session(self, other: "Outbox") -> bool:
        """Return whether two outboxes hold parts of one session, and not two sessions that were given the same id."""
        if self.id != other.id or not (self.has_options(other.options) or other.has_options(self.options)):
            return False
        pairs = ((round, other.rounds[number]) for number, round in self.rounds.items() if number in other.rounds)
        return all(ours.restored or theirs.restored or ours.agents == theirs.agents for ours, theirs in pairs)

    def copy(self) -> Self:
        return replace(self, rounds=dict(self.rounds))

    def branch(self, id: str, number: int) -> Self:
        """Return the outbox of a new session that begins with this one's rounds before round `number`."""
        earlier = {each: round for each, round in self.rounds.items() if each < number}
        return replace(self, id=id, rounds=earlier, acknowledged=0, last_verdict=None)

    def as_debate(self) -> dict[str, Any]:
        """Return a line of a debate log, in which each round is also a body that can be posted."""
        bodies = [json.loads(self.rounds[each].body(each, self._sent_options)) for each in sorted(self.rounds)]
        return {"id": self.id, "cut_short": True, "rounds": bodies}

    async def sync(self, operation: Operation) -> Verdict | None:
        """Post the last round again, and with it any that the service lacks."""
        own = [number for number, round in self.rounds.items() if not round.restored]
        return await self.deliver(max(own), self.rounds[max(own)], operation) if own else None

    async def deliver(self, number: int, round: BufferedRound, operation: Operation) -> Verdict:
        """Post a round, after any earlier ones that the service lacks."""
        known = self.known or await self._learn_settings(operation)
        try:
            return await self._post_in_order(number, round, known, operation)
        except Conflict as error:
            if error.verdict and error.verdict.round == number and round.quote(error.verdict):
                return await self._post_in_order(number, round, known, operation)
            if self.resuming or self.acknowledged or error.pointer != "/settings/profile_version":
                raise
            # This is a retry of a session that began before this process, on an older version of the profile.
            self.resuming, self.known = True, None
            return await self.deliver(number, round, operation)

    async def next_step(self, operation: Operation) -> NextStep:
        """Ask the service whom to call next, and prepare to post that round."""
        path, body = f"{paths.session(self.id)}/ask", to_json({"settings": self.options})
        step = await operation.call("POST", path, NextStep, body, expect={"session": self.id})
        if step.round > self.acknowledged + 1:
            self.resuming, self.known = True, None
        elif step.round == 1:
            # The round must be judged by the version of the profile that chose its members.
            pinned = msgspec.structs.replace(self.options, profile_version=step.profile_version)
            self.known = await self.profiles.for_new_session(pinned, operation)
        return step

    async def _post_in_order(
        self, number: int, new: BufferedRound, known: KnownSettings, operation: Operation
    ) -> Verdict:
        rounds, path = self.rounds | {number: new}, f"{paths.session(self.id)}/rounds"
        sending = min(each for each in rounds if each > self.acknowledged or each == number)
        while True:
            round = rounds[sending]
            if not round.is_encoded(self.reduce_with):
                await operation.compute(round.encode, self.reduce_with)
            body, expect = round.body(sending, known.pinned), {"session": self.id, "round": sending}
            try:
                verdict = await operation.call("POST", path, Verdict, body, expect=expect)
            except Conflict as error:
                if error.code != "round_gap" or error.expected_round not in rounds:
                    raise
                sending = error.expected_round
                self.acknowledged = sending - 1
                logger.info("the service lacks session %s from round %d on; sending it again", self.id, sending)
                continue
            if sending >= self.acknowledged:
                self.acknowledged, self.last_verdict = sending, verdict
            if sending == number:
                return verdict
            sending = min(each for each in rounds if each > sending)

    async def _learn_settings(self, operation: Operation) -> KnownSettings:
        view = None
        if self.resuming:
            with contextlib.suppress(NotFound):
                view = await fetch_session(self.id, operation)
        if view is None:
            self.known = await self.profiles.for_new_session(self.options, operation)
            return self.known
        profile = await self.profiles.fetch(view.settings.profile, view.settings.profile_version, operation)
        self.known = KnownSettings.for_stored_session(view.settings, profile, self.options)
        # Rounds that were judged here in an outage are posted even if their numbers are taken, to find any conflict.
        self.acknowledged, self.last_verdict = min([view.round, *(each - 1 for each in self.rounds)]), view.rounds[-1]
        self.rounds = {each.round: BufferedRound.from_verdict(each) for each in view.rounds} | self.rounds
        return self.known


async def fetch_session(id: str, operation: Operation) -> SessionView:
    view = await operation.call("GET", paths.session(id), SessionView, expect={"session": id})
    if isinstance(view, Waiting):
        raise NotFound(f"session {id} has no verdict yet, as its first round is open; use wait()", code="round_open")
    return view
