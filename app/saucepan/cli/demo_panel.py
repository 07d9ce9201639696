"""The second part of `saucepan demo`: a certified panel answers recorded questions that it was not fitted on."""

import gzip
import json
from importlib import resources
from typing import Any

from saucepan.cli.report import show_report
from saucepan.cli.terminal import show
from saucepan.client.synchronous import Client
from saucepan.core.wording import counted, percent
from saucepan.verdict import Verdict

PROFILE = "sums"


def replay_panel(client: Client) -> None:
    files = resources.files("saucepan.cli")
    profile = json.loads((files / "demo_profile.json").read_bytes())
    lines = list(map(json.loads, gzip.decompress((files / "demo_panel.jsonl.gz").read_bytes()).splitlines()))
    client.put_profile(PROFILE, profile)
    target = percent(profile["calibration"]["certificate"]["target_error"])
    show(f"\nA panel of three SmolLM2 models now answers {len(lines)} recorded sums.", "bold")
    show(f"Its plan was certified on other sums, so that at most {target} of accepted answers are wrong.")
    for number, names in enumerate(client.plan(PROFILE).steps, 1):
        show(f"  Step {number} asks {', '.join(names)}.")

    verdicts = [_follow(client, line) for line in lines]
    accepted = [
        each.answer == line["gold"] for each, line in zip(verdicts, lines, strict=True) if each.action == "stop"
    ]
    show(f"It accepted {counted(len(accepted), 'answer')}, {accepted.count(False)} of them wrong.")
    show("The report knows only the labels of audits and escalations. Its costs assume a price for each model.\n")
    show_report(client.report(PROFILE))


def _follow(client: Client, line: dict[str, Any]) -> Verdict:
    """Post the replies that `ask` names. The answer key stands in for a reviewer of audits and escalations."""
    replies = {agent["agent"]: agent for agent in line["rounds"][0]["agents"]}
    session = client.session(line["id"], profile=PROFILE, **line["settings"])
    while session.ask:
        verdict = session.add_round([replies[name] for name in session.ask])
    if verdict.action == "escalate" or session.get().audited:
        session.set_outcome(line["gold"], source="rule")
    return verdict
