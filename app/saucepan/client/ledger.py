"""A client's own record of a session, from which it numbers rounds, mends gaps and carries on alone."""

import contextlib
import copy
import logging
import uuid
from collections.abc import Mapping

from msgspec import UNSET
from msgspec.structs import replace

from saucepan.client.calls import Call
from saucepan.client.fallback import local_verdict
from saucepan.client.held import HeldRound
from saucepan.client.routes import AnswerValue, segment
from saucepan.client.shared import Shared
from saucepan.core.calibration import Calibration
from saucepan.core.profiles import Profile
from saucepan.core.settings import SessionOptions, Settings, as_options, merge, named
from saucepan.core.views import GateVerdict, SessionView
from saucepan.errors import Conflict, NotFound, Unavailable, invalid
from saucepan.reading.decoding import convert
from saucepan.reading.documents import check_metadata
from saucepan.tracker import check_round_number
from saucepan.verdict import Verdict

logger = logging.getLogger("saucepan.client")

# How many other sessions one round may spend its spare time on.
CATCH_UP_SESSIONS = 5


class Ledger:
    def __init__(self, shared: Shared, id: str | None, settings: Mapping[str, object]) -> None:
        self.id = uuid.uuid4().hex if id is None else id
        segment(self.id, "a session id")
        self._shared = shared
        self._routes = shared.routes
        self._options = convert(settings, SessionOptions, "settings")
        check_metadata(self._options)
        self._settings: Settings | None = None
        self._calibration: Calibration | None = None
        self._pinned = self._options
        self._resuming = False
        self._rounds: dict[int, HeldRound] = {}
        self._latest = 0
        self._acknowledged = 0
        # A round that raised: its number, itself, and a hash of it as it was given, before it was reduced.
        self._unsent: tuple[int, HeldRound, int] | None = None

    @property
    def size(self) -> int:
        return sum(len(held.agents) for held in self._rounds.values())

    def add_round(self, responses: object, number: int | None, final: bool) -> Call[Verdict]:
        self._resuming |= number is not None and not self._rounds
        new = HeldRound.of(responses, final)
        given = (new.agents, final)
        self._keep_unsent(number, given)
        number = self._latest + 1 if number is None else number
        check_round_number(number)
        deadline = self._routes.endpoint.deadline()
        try:
            verdict = yield from self._deliver(number, new, deadline)
        except (Unavailable, Conflict) as error:
            if isinstance(error, Conflict) and error.code != "round_gap":
                raise
            if self._shared.on_unavailable == "raise":
                self._unsent = (number, new, hash(given))
                raise
            return self._degraded(number, new, error)
        self._rounds[number], self._latest, self._unsent = new, number, None
        if self._acknowledged >= max(self._rounds):
            self._shared.forget(self.id)
        yield from self._shared.catch_up(deadline, CATCH_UP_SESSIONS)
        return verdict

    def sync(self, deadline: float | None = None) -> Call[Verdict | None]:
        """Post the last round again, and with it any that the service lacks."""
        if not self._rounds:
            return None
        last = max(self._rounds)
        return (yield from self._deliver(last, self._rounds[last], deadline or self._routes.endpoint.deadline()))

    def get(self) -> Call[SessionView]:
        deadline = yield from self._up_to_date()
        return (yield from self._routes.session(self.id, deadline))

    def gate(self, answer: AnswerValue | None, minimums: Mapping[str, object]) -> Call[GateVerdict]:
        deadline = yield from self._up_to_date()
        return (yield from self._routes.gate(self.id, answer, minimums, deadline))

    def set_outcome(self, **outcome: AnswerValue | None) -> Call[SessionView]:
        # A lost last round shows in no other way, and a label on a shortened debate would skew a calibration.
        deadline = self._routes.endpoint.deadline()
        yield from self.sync(deadline)
        return (yield from self._routes.put_outcome(self.id, outcome, deadline))

    def delete(self) -> Call[None]:
        self._shared.forget(self.id)
        self._rounds, self._latest, self._acknowledged, self._unsent = {}, 0, 0, None
        yield from self._routes.delete(self.id)

    def _keep_unsent(self, number: int | None, given: tuple[bytes, bool]) -> None:
        """After an exception the caller may try that round again, or go on. Going on must not renumber."""
        if self._unsent:
            failed, held, fingerprint = self._unsent
            goes_on = hash(given) != fingerprint if number is None else number > failed
            if goes_on:
                self._rounds.setdefault(failed, held)
                self._latest, self._unsent = failed, None

    def _up_to_date(self) -> Call[float]:
        deadline = self._routes.endpoint.deadline()
        if max(self._rounds, default=0) > self._acknowledged:
            yield from self.sync(deadline)
        return deadline

    def _deliver(self, number: int, new: HeldRound, deadline: float) -> Call[Verdict]:
        settings = self._settings or (yield from self._learn_settings(deadline))
        rounds = self._rounds | {number: new}
        sending = min(each for each in rounds if each > self._acknowledged or each == number)
        while True:
            held = rounds[sending]
            if self._shared.reduce:
                held.reduce(settings)
            try:
                verdict = yield from self._routes.post_round(self.id, held.body(sending, self._pinned), deadline)
            except Conflict as error:
                if error.pointer == "/settings/profile_version" and not self._resuming:
                    # The session began before this process, on an older version of its profile.
                    self._resuming, self._settings = True, None
                    return (yield from self._deliver(number, new, deadline))
                if error.code != "round_gap" or error.expected_round not in rounds:
                    raise
                sending = error.expected_round
                self._acknowledged = sending - 1
                logger.info("the service lacks session %s from round %d on; sending it again", self.id, sending)
                continue
            self._acknowledged = max(self._acknowledged, sending)
            if sending == number:
                return held.with_own_warnings(verdict)
            sending = min(each for each in rounds if each > sending)

    def _learn_settings(self, deadline: float) -> Call[Settings]:
        """Responses are reduced with the session's own settings, which may come from its profile."""
        stored, (name, version) = None, self._options.wanted_profile
        if self._resuming:
            with contextlib.suppress(NotFound):
                stored = yield from self._routes.session(self.id, deadline)
        if stored:
            name, version = stored.settings.profile, stored.settings.profile_version
        try:
            profile = yield from self._routes.profile(name, version, deadline)
        except NotFound as error:
            if error.code != NotFound.code:
                raise
            raise invalid("settings.profile", f"is unknown: {error}", code="unknown_profile") from None
        self._shared.profiles[name, version] = profile
        self._calibration = profile.calibration
        if stored:
            # The caller's own options stay on top, so that the service can refuse any that differ.
            self._settings, self._pinned = (
                stored.settings,
                replace(as_options(stored.settings), **named(self._options)),
            )
            self._rounds = {each.round: HeldRound.restored(each) for each in stored.rounds} | self._rounds
            self._acknowledged = stored.round
        else:
            self._settings = merge(profile, self._options, profile=name, version=profile.version or 0)
            self._pinned = replace(self._options, profile_version=profile.version or 0)
        return self._settings

    def _degraded(self, number: int, new: HeldRound, cause: Exception) -> Verdict:
        settings, known = self._settings or self._likely_settings(), self._settings is not None
        verdict = local_verdict(self.id, settings, self._calibration, self._rounds, number, new, settings_known=known)
        logger.warning("round %d of session %s was judged locally: %s", number, self.id, cause)
        self._rounds.setdefault(number, new)
        self._latest = number
        # The caller may never use this session again, or may go on with it on another thread.
        waiting = copy.copy(self)
        waiting._rounds = {each: copy.copy(held) for each, held in self._rounds.items()}
        self._shared.defer(waiting)
        return verdict

    def _likely_settings(self) -> Settings:
        """Enough to read answers and count rounds by. The profile may have changed, so never to pass a gate by."""
        settings = merge(self._shared.profiles.get(self._options.wanted_profile, Profile()), self._options)
        if self._options.max_rounds is UNSET:
            return replace(settings, max_rounds=max(settings.min_rounds, settings.max_rounds))
        return settings
