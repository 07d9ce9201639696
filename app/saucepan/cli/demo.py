"""`saucepan demo`."""

import signal
import time
from importlib import resources
from typing import Annotated

from typer import Option

from saucepan.cli.terminal import say, show
from saucepan.client.replay import Recording, post_outcome
from saucepan.client.synchronous import Client
from saucepan.core.settings import ReadingOptions
from saucepan.reading.answers import parse
from saucepan.reading.lines import numbered_lines
from saucepan.verdict import Decision

# The latest escalations are left without an outcome, for the visitor to review.
LABELLED_SHARE = 0.5


def demo(
    port: Annotated[int, Option(min=0, max=65535, help="Port to listen on; 0 for any free one.")] = 8001,
    pace: Annotated[float, Option(min=0, help="Seconds between rounds.")] = 0.3,
    keep_serving: Annotated[bool, Option("--serve/--exit", help="After the replay, serve until Ctrl-C.")] = True,
) -> None:
    """Serve on a temporary store, and replay real recorded debates into the console."""
    from saucepan.server.run import temporary_service

    with resources.as_file(resources.files("saucepan.cli") / "demo.jsonl") as path:
        recordings = [Recording.of(line) for _, line in numbered_lines(path)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with temporary_service(port) as url, Client(url) as client:
            show(f"Open {url}", "bold")
            show(
                f"Replaying {len(recordings)} recorded debates on sums: three agents of SmolLM2-360M-Instruct (4-bit)."
            )
            ends = []
            for place, recording in enumerate(recordings):
                decision = _play(client, recording, pace)
                if decision.action == "stop" or place < LABELLED_SHARE * len(recordings):
                    post_outcome(client, recording)
                gold = recording.unparsed_outcome and parse(recording.unparsed_outcome.text, ReadingOptions("number"))
                ends.append((decision, bool(gold and gold.shown == decision.answer)))
            _sum_up(ends, sum(len(recording.bodies) for recording in recordings))
            if keep_serving:
                show(f"Some escalations wait for you at {url}/review. Ctrl-C ends the demo.")
                while True:
                    time.sleep(3600)
    except KeyboardInterrupt:
        say("The demo has ended, and its store is deleted.")


def _play(client: Client, recording: Recording, pace: float) -> Decision:
    """Post rounds as an orchestrator that obeys the advice would. The last is final, so it decides."""
    bodies = iter(recording.bodies)
    while True:
        time.sleep(pace)
        if decision := client.post_round(recording.id, next(bodies)).decision:
            return decision


def _sum_up(ends: list[tuple[Decision, bool]], logged: int) -> None:
    saved = logged - sum(decision.round for decision, _ in ends)
    show(f"Rounds saved: {saved} of {logged} ({saved / logged:.0%}).")
    for action, title in (("stop", "Accepted"), ("escalate", "Escalated")):
        right = [is_right for decision, is_right in ends if decision.action == action]
        show(f"{title}: {len(right)} answers, {sum(right)} of them right ({sum(right) / len(right):.0%}).")
