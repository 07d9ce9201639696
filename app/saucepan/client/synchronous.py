"""The blocking client."""

import contextlib
import queue
import ssl
import threading
import time
from collections.abc import Iterator
from typing import Any, Self, TypeVar, Unpack

import httpx
import msgspec

from saucepan.client.calls import Call, Endpoint, Outcome, advance, error_of, seconds_for
from saucepan.client.ledger import Ledger
from saucepan.client.routes import AnswerValue, Document, Filters, Routes, SessionArguments
from saucepan.client.shared import OnUnavailable, Shared
from saucepan.core.profiles import Profile
from saucepan.core.views import GateVerdict, SessionPage, SessionView
from saucepan.tracker import Minimums
from saucepan.verdict import Verdict

T = TypeVar("T")


class Client:
    """Saucepan over HTTP. It may be shared between threads; each session belongs to one at a time.

    `timeout` bounds a whole call, retries included. With `reduce`, responses are read here and only answers
    and entropies are sent. When the service is away, `add_round` gives a local verdict marked `degraded`, or
    with `on_unavailable="raise"` raises `Unavailable`. `api_key` defaults to SAUCEPAN_API_KEY.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        timeout: float = 5.0,
        reduce: bool = True,
        on_unavailable: OnUnavailable = "degrade",
        verify: ssl.SSLContext | bool = True,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._routes = Routes(Endpoint(url, api_key, timeout))
        self._shared = Shared(self._routes, reduce, on_unavailable)
        self._http = httpx.Client(verify=verify, transport=transport)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Try once more to send what the service has missed, and close the connections."""
        try:
            self._run(self._shared.last_try())
        finally:
            self._http.close()

    def session(self, id: str | None = None, **settings: Unpack[SessionArguments]) -> "Session":
        """A handle on a session, new or begun. Nothing is sent until it is used."""
        return Session(self, Ledger(self._shared, id, settings))

    def flush(self) -> int:
        """Send the rounds that were judged locally, and return how many sessions still wait."""
        return self._run(self._shared.catch_up(self._routes.endpoint.deadline()))

    def post_round(self, id: str, body: Document) -> Verdict:
        """Post a round's body as it is: not numbered, reduced or degraded."""
        return self._run(self._routes.post_round(id, body))

    def sessions(self, *, cursor: str | None = None, limit: int = 50, **filters: Unpack[Filters]) -> SessionPage:
        """A page of sessions, newest first."""
        return self._run(self._routes.page(filters, cursor, limit))

    def export(self, **filters: Unpack[Filters]) -> Iterator[dict[str, Any]]:
        """Sessions as the lines of a debate log. If the stream breaks off, it raises `Unavailable`."""
        try:
            with contextlib.closing(self._http.send(self._routes.export(filters), stream=True)) as response:
                if not response.is_success:
                    response.read()
                    raise error_of(response)
                rest = b""
                for chunk in response.iter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in lines:
                        yield msgspec.json.decode(line)
        except (httpx.HTTPError, msgspec.DecodeError) as error:
            raise self._routes.endpoint.unavailable(error) from error

    def score(self, debate: Document) -> tuple[Verdict, ...]:
        """Every verdict of one debate in the log format. Nothing is stored."""
        return (self._run(self._routes.score(debate))).rounds

    def profiles(self) -> tuple[Profile, ...]:
        return (self._run(self._routes.profiles())).profiles

    def profile(self, name: str, version: int | None = None) -> Profile:
        return self._run(self._routes.profile(name, version))

    def put_profile(self, name: str, profile: Profile | Document) -> Profile:
        """Add a version of a profile."""
        return self._run(self._routes.put_profile(name, profile))

    def metrics(self) -> str:
        return self._run(self._routes.metrics())

    def healthy(self) -> bool:
        return self._run(self._routes.probe("/healthz"))

    def ready(self) -> bool:
        return self._run(self._routes.probe("/readyz"))

    def _run(self, call: Call[T]) -> T:
        outcome: Outcome = None
        while not isinstance(step := advance(call, outcome), tuple):
            if isinstance(step, httpx.Request):
                outcome = self._send(step)
            else:
                time.sleep(step)
        return step[0]

    def _send(self, request: httpx.Request) -> Outcome:
        # httpx times each read, not the whole, and nothing times a name's look-up. A thread can be left behind.
        outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()

        def send() -> None:
            try:
                outcomes.put(self._http.send(request))
            except Exception as error:
                outcomes.put(error)

        threading.Thread(target=send, daemon=True).start()
        try:
            return outcomes.get(timeout=seconds_for(request))
        except queue.Empty:
            return TimeoutError("no reply in time")


class Session:
    """One debate. It keeps its rounds, so that it can send again those that the service missed or lost."""

    def __init__(self, client: Client, ledger: Ledger) -> None:
        self.id = ledger.id
        self._client = client
        self._ledger = ledger

    def add_round(self, responses: object, *, round: int | None = None, final: bool = False) -> Verdict:
        """Add what the agents said: SDK objects, dicts of them, agent dicts, strings or exceptions.

        Rounds number themselves. A caller that resumes a session names `round`, and counting goes on from it.
        """
        return self._client._run(self._ledger.add_round(responses, round, final))

    def sync(self) -> Verdict | None:
        """Make sure that the service has every round, and return its verdict on the last."""
        return self._client._run(self._ledger.sync())

    def get(self) -> SessionView:
        return self._client._run(self._ledger.get())

    def gate(self, *, answer: AnswerValue | None = None, **minimums: Unpack[Minimums]) -> GateVerdict:
        """The gate for the latest round, with these minimums in place of the session's."""
        return self._client._run(self._ledger.gate(answer, minimums))

    def set_outcome(
        self,
        gold: AnswerValue | None = None,
        *,
        answer: AnswerValue | None = None,
        correct: bool | None = None,
    ) -> SessionView:
        """Record the right answer, or whether one `answer` was `correct`."""
        return self._client._run(self._ledger.set_outcome(gold=gold, answer=answer, correct=correct))

    def delete(self) -> None:
        self._client._run(self._ledger.delete())
