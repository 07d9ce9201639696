"""`AsyncSession`, whose methods the blocking `Session` runs too."""

import contextlib
import logging
import uuid
from collections.abc import Mapping, Sequence
from typing import Self, Unpack

from msgspec import UNSET, UnsetType

from saucepan import tracing
from saucepan.client import paths
from saucepan.client.agents import SingleAgents
from saucepan.client.endpoint import Operation
from saucepan.client.fallback import local_verdict
from saucepan.client.outbox import Outbox, fetch_session
from saucepan.client.rounds import BufferedRound
from saucepan.client.settings import check_question, fetch_settings
from saucepan.client.state import ClientState
from saucepan.core.records import OutcomeSource
from saucepan.core.settings import Minimums, SessionOptions
from saucepan.core.views import GateVerdict, SessionView
from saucepan.errors import Conflict, Invalid, NotFound, RequestError, TooLarge, Unavailable
from saucepan.formats.decoding import convert
from saucepan.inputs.python_objects import plain_answer, to_json
from saucepan.inputs.schemas import check_metadata
from saucepan.tracker import check_round_number, gate_answer
from saucepan.verdict import Verdict, Waiting

logger = logging.getLogger("saucepan.client")


class AsyncSession:
    """One debate or panel. It numbers the rounds, and judges them locally while the service is unavailable.

    It also keeps them, so that it can resend those that the service missed or lost. `etag` is the session's ETag when
    this object last read it or wrote its outcome, for `if_match`.
    """

    def __init__(self, state: ClientState, id: str | None, settings: Mapping[str, object]) -> None:
        self.id = uuid.uuid4().hex if id is None else id
        self.etag: str | None = None
        self._path = paths.session(self.id)
        self._state = state
        self._endpoint = state.endpoint
        self._settings = settings
        self._options = convert(settings, SessionOptions, "settings")
        check_metadata(self._options)
        self._reset()

    def _reset(self) -> None:
        self._outbox = Outbox(self._state.profiles, self.id, self._options, self._state.reduce)
        self._agents = SingleAgents(self._state, self.id, self._options)
        self._latest = 0
        # The `ask` of the latest verdict. It is unset while only the service knows it.
        self._ask: tuple[str, ...] | UnsetType | None = UNSET
        # A round whose call raised or was cancelled, so that the service may or may not have it, with its number.
        self._unconfirmed: tuple[int, BufferedRound] | None = None

    @property
    async def ask(self) -> tuple[str, ...] | None:
        """The members of a panel to call next. Before the first verdict, reading it asks the service."""
        if self._ask is not UNSET:
            return self._ask
        operation = self._endpoint.begin(strict=True)
        try:
            await self._send_missing_rounds(operation)
            step = await self._state.breaker.guard(lambda: self._outbox.next_step(operation), operation)
        except Unavailable:
            everyone = self._state.profiles.guess(self._options).settings.agents
            if self._state.on_unavailable == "raise" or everyone is None or self._latest or self._unconfirmed:
                raise
            self._ask = everyone
            return everyone
        if step.ask is not None:
            self._latest, self._unconfirmed = step.round - 1, None
        self._ask = step.ask
        return step.ask

    async def add_round(self, responses: object, *, round: int | None = None, final: bool = False) -> Verdict:
        """Add what the agents said: SDK objects, dicts of them, agent dicts, strings or exceptions.

        Rounds number themselves. A caller that resumes a session names `round`, and counting goes on from it.
        """
        with tracing.client_span("add_round", self.id) as span:
            operation = self._endpoint.begin(strict=True, headers=span.headers())
            self._check_question_in_backlog()
            if round is not None and not self._outbox.rounds:
                self._resume()
            new = await operation.compute(BufferedRound, responses, final)
            kept = await self._keep_unconfirmed(new, round, operation)
            try:
                verdict = await self._add(new, round, operation)
            except (Invalid, TooLarge) as error:
                if kept is None or self._outbox.acknowledged != kept - 1:
                    raise
                logger.warning("round %d of session %s is left out, as it was refused: %s", kept, self.id, error)
                del self._outbox.rounds[kept]
                self._latest = kept - 1
                verdict = await self._add(new, round, operation)
            span.record(verdict)
            return verdict

    async def add_agent(
        self, name: str, response: object, *, round: int | None = None, expected: int | None = None, final: bool = False
    ) -> Verdict | Waiting:
        """Add one agent to a round of `expected` agents, by default `team_size` or a panel's `ask`. Retrying is safe.

        The agent that completes the round gets the `Verdict`, and the others get `Waiting`. `round` defaults to the
        one after the last verdict that this object returned.
        """
        number = self._number(round)
        with tracing.client_span("add_agent", self.id) as span:
            operation = self._endpoint.begin(strict=True, headers=span.headers())
            await self._send_missing_rounds(operation)
            self._ask = UNSET
            state = await self._agents.post(name, response, number, expected, final, operation)
            if isinstance(state, Verdict):
                self._latest, self._ask = number, state.ask
                span.record(state)
            return state

    async def wait(self, round: int | None = None, *, timeout: float | None = None) -> Verdict:  # noqa: ASYNC109
        """Return a round's verdict once it has closed, or raise `WaitTimeout` after `timeout` seconds.

        `round` defaults to the one that this object last posted an agent in. With no timeout, a round in which no agent
        posts within `round_seconds` raises `NotFound`.
        """
        number = self._number(self._agents.last_round if round is None else round)
        operation = self._endpoint.begin(strict=True)
        await self._send_missing_rounds(operation)
        with contextlib.suppress(NotFound):
            await self._check_question(operation)
        verdict = await self._agents.wait(number, timeout)
        # Another process may have begun the session during the wait.
        await self._check_question(self._endpoint.begin(strict=True))
        if number >= self._latest:
            self._latest, self._ask = number, verdict.ask
        return verdict

    async def sync(self) -> Verdict | None:
        """Make sure that the service has every round, and return its verdict on the last."""
        operation = self._endpoint.begin(strict=True)
        with contextlib.suppress(NotFound):
            await self._check_question(operation)
        return await self._sync(operation)

    async def get(self) -> SessionView:
        """Return the whole session, and set `etag`."""
        operation = self._endpoint.begin()
        await self._send_missing_rounds(operation)
        view = await fetch_session(self.id, operation)
        check_question(self._options, view.settings.question)
        self.etag = operation.etag
        return view

    async def gate(self, *, answer: object = None, **minimums: Unpack[Minimums]) -> GateVerdict:
        """Apply the gate to the latest round, with these minimums in place of the session's."""
        params = {name: "null" if value is None else value for name, value in minimums.items()}
        params["answer"] = None if answer is None else gate_answer(answer)
        operation = self._endpoint.begin()
        await self._send_missing_rounds(operation)
        await self._check_question(operation)
        path = f"{self._path}/gate"
        return await operation.call("GET", path, GateVerdict, params=params, expect={"session": self.id})

    async def set_outcome(
        self,
        gold: object = None,
        *,
        also_right: Sequence[object] = (),
        answer: object = None,
        correct: bool | None = None,
        source: OutcomeSource | None = None,
        by: str | None = None,
        note: str | None = None,
        if_match: str | None = None,
    ) -> SessionView:
        """Record the right answer, or whether one `answer` was `correct`. The default `source` is "person".

        With `if_match=session.etag`, it raises `PreconditionFailed` if the session has changed since it was read.
        """
        fields = {"gold": gold, "answer": answer, "correct": correct, "source": source, "by": by, "note": note}
        others = {"also_right": [plain_answer(each) for each in also_right]} if also_right else {}
        body = to_json({name: plain_answer(value) for name, value in fields.items() if value is not None} | others)
        operation = self._endpoint.begin()
        # A lost last round shows in no other way, and an outcome on a shortened debate would skew a calibration.
        await self._sync(operation)
        return await self._write_outcome("PUT", body, if_match, operation)

    async def withdraw_outcome(self, *, if_match: str | None = None) -> SessionView:
        """Withdraw the outcome, so that the session returns to the review queue."""
        return await self._write_outcome("DELETE", None, if_match, self._endpoint.begin())

    async def delete(self) -> None:
        """Delete the session, here and in the service."""
        self._check_question_in_backlog()
        self._state.backlog.discard(self.id)
        self._reset()
        operation = self._endpoint.begin()
        await self._check_question(operation)
        await operation.call("DELETE", self._path, type(None))

    def _branch(self, id: str, round: int) -> Self:
        """Return a new session whose rounds before `round` are this one's. They are sent with its first round."""
        other = type(self)(self._state, id, self._settings)
        other._outbox = self._outbox.branch(id, round)
        return other

    def _number(self, round: int | None) -> int:
        number = self._latest + 1 if round is None else round
        check_round_number(number)
        return number

    async def _check_question(self, operation: Operation) -> None:
        """Raise `Conflict` if the stored session has another question. Only rounds and agents carry the settings."""
        if isinstance(self._options.question, str):
            stored = await fetch_settings(self.id, operation)
            check_question(self._options, stored.question)

    def _check_question_in_backlog(self) -> None:
        if (waiting := self._state.backlog.outbox_of(self.id)) and isinstance(waiting.options.question, str):
            check_question(self._options, waiting.options.question)

    def _resume(self) -> None:
        """Prepare for a session that may have begun elsewhere, through another object or in another process."""
        waiting = self._state.backlog.outbox_of(self.id, from_spool=True)
        if waiting and waiting.has_options(self._options):
            self._outbox = waiting.copy()
        else:
            self._outbox.resuming = True

    async def _keep_unconfirmed(self, new: BufferedRound, round: int | None, operation: Operation) -> int | None:
        """If the caller goes on after an unconfirmed round, keep that round under its number, and return the number."""
        if self._unconfirmed is None:
            return None
        number, unconfirmed = self._unconfirmed
        if round is None:
            is_next_round = not await operation.compute(unconfirmed.has_same_responses, new)
        else:
            is_next_round = round > number
        if not is_next_round:
            return None
        try:
            await operation.compute(unconfirmed.release_responses, self._outbox.reduce_with)
        except Exception:  # It cannot be read, so it was never sent.
            self._unconfirmed = None
            return None
        self._outbox.rounds.setdefault(number, unconfirmed)
        self._latest, self._unconfirmed = number, None
        return number

    async def _add(self, new: BufferedRound, round: int | None, operation: Operation) -> Verdict:
        number, earlier = self._number(round), self._unconfirmed
        # Only a verdict or a refusal clears this, so it outlasts a cancellation at any step below.
        self._unconfirmed, self._ask = (number, new), UNSET
        try:
            verdict = await self._deliver_or_judge(number, new, operation)
        except RequestError as error:
            if error.code != "round_gap":
                self._unconfirmed = earlier
            raise
        new.release_responses(self._outbox.reduce_with)
        self._latest, self._unconfirmed, self._ask = number, None, verdict.ask
        return verdict

    async def _deliver_or_judge(self, number: int, new: BufferedRound, operation: Operation) -> Verdict:
        outbox, backlog = self._outbox, self._state.backlog
        try:
            verdict = await self._state.breaker.guard(lambda: outbox.deliver(number, new, operation), operation)
        except (Unavailable, Conflict) as error:
            if self._state.on_unavailable == "raise" or (isinstance(error, Conflict) and error.code != "round_gap"):
                raise
            await operation.compute(new.encode, outbox.reduce_with)
            verdict = await operation.compute(local_verdict, outbox.copy(), self._options, number, new)
            logger.warning("round %d of session %s was judged locally: %s", number, self.id, error)
            outbox.rounds.setdefault(number, new)
            await backlog.add(outbox, operation)
            return verdict
        outbox.rounds[number] = new
        backlog.discard_delivered(outbox)
        await backlog.send_some(operation)
        return verdict

    async def _send_missing_rounds(self, operation: Operation) -> None:
        if not (self._outbox.rounds and self._outbox.is_delivered):
            await self._sync(operation)

    async def _sync(self, operation: Operation) -> Verdict | None:
        if not self._outbox.rounds:
            # Another object or process may have left rounds of this session undelivered.
            await self._state.backlog.send_session(self.id, self._endpoint.begin(retry=False, strict=True))
        if verdict := await self._outbox.sync(operation):
            self._state.breaker.close()
            self._state.backlog.discard_delivered(self._outbox)
        return verdict

    async def _write_outcome(
        self, method: str, body: bytes | None, if_match: str | None, operation: Operation
    ) -> SessionView:
        await self._check_question(operation)
        if if_match is not None:
            operation.headers = {"If-Match": if_match}
        view = await operation.call(method, f"{self._path}/outcome", SessionView, body, expect={"session": self.id})
        # With no new tag, the session has changed again. The old one stays, so that the next write is refused.
        self.etag = operation.etag or self.etag
        return view
