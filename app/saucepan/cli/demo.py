"""`saucepan demo`."""

import signal
import textwrap
import time
from datetime import UTC, datetime
from importlib import resources
from typing import Annotated, NamedTuple

from msgspec.structs import replace
from typer import Option

from saucepan import steps
from saucepan.cli import demo_panel
from saucepan.cli.terminal import say, show
from saucepan.client.replay import Recording, post_outcome
from saucepan.client.synchronous import Client
from saucepan.core.profiles import Profile
from saucepan.core.settings import merge
from saucepan.core.wording import counted
from saucepan.formats.decoding import decode
from saucepan.formats.json_lines import numbered_lines
from saucepan.inputs.debates import read_debate
from saucepan.inputs.schemas import DebateInput
from saucepan.verdict import Decision

# A gate this strict escalates the debates whose agents came to agree only after reading one another.
MIN_SUPPORT = 0.9
_PROFILE = "demo"
_TITLES = {"stop": "Accepted", "escalate": "Escalated"}


class _Result(NamedTuple):
    decision: Decision
    is_right: bool
    rounds_logged: int
    # Whether the first unanimous round was right, or None if no round was unanimous.
    is_right_at_unanimity: bool | None


def demo(
    port: Annotated[int, Option(min=0, max=65535, help="Port to listen on; 0 for any free one.")] = 8001,
    pace: Annotated[float, Option(min=0, help="Seconds between rounds.")] = 0.6,
    keep_serving: Annotated[bool, Option("--serve/--exit", help="After the replay, serve until Ctrl-C.")] = True,
) -> None:
    """Serve on a temporary store, and replay real recorded debates and a certified panel into the console."""
    from saucepan.server.run import temporary_service

    with resources.as_file(resources.files("saucepan.cli") / "demo.jsonl.gz") as path:
        lines = [line for _, line in numbered_lines(path)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with temporary_service(port) as url, Client(url, timeout=60, spool=None) as client:
            show(f"Open {url}", "bold")
            show(f"Replaying {len(lines)} recorded debates by three agents of SmolLM3-3B (4-bit).")
            show("They answer a quiz in prose, and decide refunds in JSON. The gold answers are model-labelled.")
            profile = client.put_profile(_PROFILE, {"min_support": MIN_SUPPORT})
            _summarise([_replay(client, profile, line, pace) for line in lines])
            demo_panel.replay_panel(client)
            if keep_serving:
                show(f"\nThe panel's report is at {url}/profiles/{demo_panel.PROFILE}/report.")
                show(f"The debates' escalations wait for your review at {url}/review. Ctrl-C ends the demo.")
                while True:
                    time.sleep(3600)
    except KeyboardInterrupt:
        say("The demo has ended, and its store is deleted.")


def _replay(client: Client, profile: Profile, line: bytes, pace: float) -> _Result:
    """Post a debate as an orchestrator that obeys the advice would. An escalation is left for the visitor to label."""
    recording, debate = Recording.of(line, profile=profile), decode(line, DebateInput)
    bodies, decision = iter(recording.bodies), None
    while decision is None:
        time.sleep(pace)
        decision = client.post_round(recording.id, next(bodies)).decision
    if decision.action == "stop" and (gold := recording.unparsed_outcome):
        from_answer_key = replace(gold, source="rule", note="From the demo's answer key, which is model-labelled.")
        post_outcome(client, recording._replace(unparsed_outcome=from_answer_key))
    settings = merge(debate.options())
    in_full = steps.run_debate(read_debate(debate, settings.reading), settings, None, datetime.now(UTC))
    is_right = bool(in_full.is_right(decision.round))
    show(f"\n{textwrap.shorten(settings.question or '', 240, placeholder=' …')}")
    outcome = f"{_TITLES[decision.action]} in round {decision.round}, {'right' if is_right else 'wrong'}"
    show(f"  {outcome}: {decision.answer or 'no answer'}", "green" if decision.action == "stop" else "yellow")
    unanimous = (number for number, round in enumerate(in_full.rounds, 1) if round.tally.unanimous("debate"))
    return _Result(decision, is_right, len(in_full.rounds), next(map(in_full.is_right, unanimous), None))


def _summarise(results: list[_Result]) -> None:
    logged = sum(result.rounds_logged for result in results)
    saved = logged - sum(result.decision.round for result in results)
    show(f"\nRounds saved: {saved} of {logged} ({saved / logged:.0%}).")
    for action, title in _TITLES.items():
        show(f"{title}: {_tally([result.is_right for result in results if result.decision.action == action])}.")
    at_unanimity = [result.is_right_at_unanimity for result in results]
    show(f"Stopping at unanimity would accept {_tally([each for each in at_unanimity if each is not None])}.")


def _tally(are_right: list[bool]) -> str:
    return f"{counted(len(are_right), 'answer')}, {are_right.count(False)} of them wrong"
