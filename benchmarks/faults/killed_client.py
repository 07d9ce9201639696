"""A client's process that is killed during an outage, and the later clients that deliver what it left."""

import contextlib
import itertools
import logging
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.faults import debates
from benchmarks.faults.traffic import Balancer, Posted
from saucepan import Client, NotFound
from tests.harness.processes import environment
from tests.harness.service import Service
from tests.harness.shared import ROOT

KEY = debates.api_key(debates.TENANTS[0])
ROUNDS_BEFORE_THE_OUTAGE = 15
ROUNDS_IN_THE_OUTAGE = 200
LATER_CLIENTS = 3

_PROGRAM = f"import sys, {__name__} as this; this.post_until_killed(*sys.argv[1:])"


def kill_client_in_outage(service: Service, spool: Path, numbers: Iterator[int]) -> Posted:
    """Kill the service under a client, and then the client at a random moment. Later clients send its spool at once."""
    posted = Posted()
    reserved = itertools.islice(numbers, 5 * ROUNDS_IN_THE_OUTAGE)
    command = [sys.executable, "-c", _PROGRAM, service.url, str(spool), *map(str, reserved)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT, env=environment()) as client:
        lines = list(itertools.islice(client.stdout, ROUNDS_BEFORE_THE_OUTAGE))
        service.kill()
        lines += itertools.islice(client.stdout, ROUNDS_IN_THE_OUTAGE)
        time.sleep(random.random() / 50)
        client.kill()
        lines += client.stdout
    service.start()

    # The last round of each session for which the client had returned a verdict.
    returned = {int(number): int(round) for number, round, _ in map(str.split, lines)}
    posted.judged_and_killed = sum(line.endswith("locally\n") for line in lines)
    options = {"api_key": KEY, "timeout": 300, "on_unavailable": "raise"}
    link = Balancer([service.port], posted)
    later = [Client(service.url, spool=spool, transport=link, **options) for _ in range(LATER_CLIENTS)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(Client.flush, later))
    with Client(service.url, spool=None, transport=link, **options) as checker:
        for number, round in returned.items():
            posted.lost += max(round - _finish(checker, number), 0)
            posted.finish(number)
    return posted


def _finish(client: Client, number: int) -> int:
    """Post the rounds that the service lacks, so that every other check applies. Return how many it had."""
    debate, stored = debates.debate_of(number), 0
    session = client.session(debates.session_id(number), **debate.settings)
    with contextlib.suppress(NotFound):
        stored = session.get().round
    for round, agents in enumerate(debate.rounds[stored:], stored + 1):
        session.add_round(agents, round=round)
    return stored


def post_until_killed(url: str, spool: str, *numbers: str) -> None:
    """Print a line as each session begins, and as each verdict is returned."""
    logging.disable()
    client = Client(url, api_key=KEY, timeout=1, spool=spool)
    for number in map(int, numbers):
        debate = debates.debate_of(number)
        session = client.session(debates.session_id(number), **debate.settings)
        print(f"{number} 0 begun", flush=True)
        for agents in debate.rounds:
            verdict = session.add_round(agents)
            print(f"{number} {verdict.round} {'locally' if verdict.degraded else 'served'}", flush=True)
