"""The public panels, and following `ask` through one of their questions."""

import json

from saucepan import Profile
from saucepan.analysis.logs import read_debates
from tests.harness.shared import lines


def public_panel(name, count=None):
    """Return a log's lines, and the settings that make it a panel."""
    logged = lines(f"{name}.jsonl.gz")[:count]
    return logged, {"protocol": "panel", "agents": tuple(replies(logged[0])), "max_rounds": 3}


def replies(line):
    return {agent["agent"]: agent for agent in line["rounds"][0]["agents"]}


def debates_of(logged, profile=None, **settings):
    numbered = [(f"line {number}", json.dumps(line).encode()) for number, line in enumerate(logged, 1)]
    return read_debates(numbered, profile or Profile(**settings))


def follow(session, replies):
    """Post what `ask` names until the session ends. Return the last verdict, and the names of each step."""
    steps = []
    while session.ask:
        steps.append(list(session.ask))
        verdict = session.add_round({name: replies[name] for name in steps[-1]})
    return verdict, steps


def is_certified(verdict):
    """Return whether nothing puts a verdict outside its profile's certificate."""
    return not {"uncalibrated", "uncertified"} & {warning.code for warning in verdict.warnings}
