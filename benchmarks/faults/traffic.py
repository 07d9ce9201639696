"""Posts the debates: most over plain HTTP, whole or one agent at a time, and some through the Python client."""

import asyncio
import itertools
import multiprocessing
import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from multiprocessing.synchronize import Event

import httpx
import msgspec

from benchmarks.faults import debates
from benchmarks.faults.connections import Connections, Message, error_name
from saucepan import Client, Verdict

# The share of requests that are sent twice at once.
REPEATED_SHARE = 0.02
# One session in this many posts its agents one at a time.
SINGLE_AGENTS_EVERY = 19
# The Python clients' sessions are numbered from multiples of this.
CLIENT_NUMBERS = 10**9

_decode_verdict = msgspec.json.Decoder(Verdict).decode


@dataclass
class Posted:
    """The numbers of the finished sessions, and what was seen while they were posted."""

    finished: list[int] = field(default_factory=list)
    rounds: int = 0
    wrong_replies: int = 0
    applied_again: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    # Rounds that a killed client had judged in an outage, and rounds with a verdict that never reached the service.
    judged_and_killed: int = 0
    lost: int = 0

    def finish(self, number: int) -> None:
        self.finished.append(number)
        self.rounds += len(debates.debate_of(number).rounds)

    def add(self, other: "Posted") -> None:
        self.finished += other.finished
        self.rounds += other.rounds
        self.judged_and_killed += other.judged_and_killed
        self.lost += other.lost
        self.wrong_replies += other.wrong_replies
        self.applied_again += other.applied_again
        self.errors += other.errors


async def post_debate(connections: Connections, posted: Posted, number: int, *, last_again: bool = False) -> None:
    """Post a session's rounds, or only its last again. After a `round_gap`, go back as the Python client does."""
    last = len(debates.debate_of(number).rounds)
    round, applied = (last, set(range(1, last + 1))) if last_again else (1, set())
    while round <= last:
        following = round  # The round is sent again if it stays open, as it does when the store loses an agent.
        for reply in await _post_round(connections, number, round):
            if reply.target == "200":
                posted.wrong_replies += not debates.equals_offline(number, round, _decode_verdict(reply.body))
                if "idempotent-replayed" not in reply.headers:
                    posted.applied_again += round in applied
                    applied.add(round)
                following = round + 1
            elif reply.target != "202":
                problem = msgspec.json.decode(reply.body)
                assert problem["code"] == "round_gap", problem
                following = problem["expected_round"]
        round = following


async def _post_round(connections: Connections, number: int, round: int) -> list[Message]:
    path, agents = f"/v1/sessions/{debates.session_id(number)}/rounds", debates.debate_of(number).rounds[round - 1]
    settings = {"settings": debates.debate_of(number).settings} if round == 1 else {}
    if number % SINGLE_AGENTS_EVERY:
        requests = [("POST", path, {"round": round, "agents": agents} | settings)]
    else:
        shared = settings | {"expected": len(agents)}
        requests = [("PUT", f"{path}/{round}/agents/{agent['agent']}", agent | shared) for agent in agents]
        random.shuffle(requests)
    requests += [each for each in requests if random.random() < REPEATED_SHARE]
    return await asyncio.gather(*(connections.request(debates.tenant_of(number), *each) for each in requests))


class Balancer(httpx.HTTPTransport):
    """Sends the Python client's requests to the services in turn, and notes what came of them."""

    def __init__(self, ports: list[int], posted: Posted) -> None:
        super().__init__()
        self._ports, self._posted = itertools.cycle(ports), posted
        self._applied: set[tuple[str, int]] = set()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.url = request.url.copy_with(port=next(self._ports))
        try:
            (response := super().handle_request(request)).read()
        except (httpx.NetworkError, httpx.RemoteProtocolError):
            self._posted.errors["dropped connection"] += 1
            raise
        if not response.is_success:
            self._posted.errors[error_name(response.status_code, response.content)] += 1
        elif request.url.path.endswith("/rounds") and "idempotent-replayed" not in response.headers:
            round = (response.json()["session"], response.json()["round"])
            self._posted.applied_again += round in self._applied
            self._applied.add(round)
        return response


def post_with_client(ports: list[int], forks: int, over: Event) -> Posted:
    """Post debates through the Python client until `over` is set. With `forks`, children inherit the used client."""
    posted = Posted()
    # A transport of the caller's own cannot be renewed after a fork.
    options = {"transport": None if forks else Balancer(ports, posted), "api_key": debates.api_key(debates.TENANTS[0])}
    with Client(f"http://127.0.0.1:{ports[0]}", timeout=300, on_unavailable="raise", spool=None, **options) as client:
        numbers = client_numbers(0)
        _debate_with_client(client, posted, next(numbers))
        if forks:
            for result in _post_from_children(client, forks, over):
                posted.add(result)
        while not over.is_set():
            started = time.monotonic()
            _debate_with_client(client, posted, next(numbers))
            over.wait(time.monotonic() - started)  # This leaves most of the CPU to the cheaper traffic.
    return posted


def _post_from_children(client: Client, forks: int, over: Event) -> list[Posted]:
    context = multiprocessing.get_context("fork")
    results = context.Queue()

    def post(child: int) -> None:
        posted, numbers = Posted(), client_numbers(child)
        try:
            while not posted.finished or not over.is_set():
                _debate_with_client(client, posted, next(numbers))
        except Exception as error:
            posted.errors[repr(error)] += 1
        results.put(posted)

    children = [context.Process(target=post, args=[child + 1], daemon=True) for child in range(forks)]
    for child in children:
        child.start()
    over.wait()
    collected = [results.get(timeout=600) for _ in children]
    for child in children:
        child.join()
    return collected


def client_numbers(process: int) -> Iterator[int]:
    """Return session numbers that no other process uses, all of the first tenant."""
    return itertools.count((process + 1) * CLIENT_NUMBERS, len(debates.TENANTS))


def _debate_with_client(client: Client, posted: Posted, number: int) -> None:
    debate = debates.debate_of(number)
    session = client.session(debates.session_id(number), **debate.settings)
    for round, agents in enumerate(debate.rounds, 1):
        posted.wrong_replies += debate.is_panel and list(session.ask) != [agent["agent"] for agent in agents]
        posted.wrong_replies += not debates.equals_offline(number, round, session.add_round(agents))
    posted.finish(number)
