"""Scenarios that test_released_client.py runs with the release's client: `released_client.py SCENARIO URL ARGUMENT`."""

import gzip
import json
import sys
from pathlib import Path

import msgspec

import saucepan


def resume(client, replies):
    """Retry the last round of each stored session, and add the next round to each open one."""
    seen = {}
    for id, planned in json.loads(gzip.decompress(Path(replies).read_bytes()))["sessions"].items():
        session, last = client.session(id), planned["rounds"][-1]
        seen[id] = [session.add_round(last["agents"], round=last["round"], final=last["final"])]
        if planned["next"]:
            seen[id].append(session.add_round(planned["next"]["agents"]))
    return seen


def use_profile(client, name):
    """Read a profile, store it again, and run a round on it."""
    profile = client.profile(name)
    agents = [{"answer": 68, "entropy": 0.1, "entropy_source": "top_k"}] * 3
    return {
        "names": [each.name for each in client.profiles()],
        "copy": client.put_profile(f"copy-of-{name}", profile),
        "verdict": client.session(profile=name).add_round(agents),
    }


def read(client, profile):
    """List a profile's sessions, and ask each one's gate."""
    listed = client.sessions(profile=profile, limit=500).sessions
    return {each.session: {"view": each, "gate": client.session(each.session).gate()} for each in listed}


if __name__ == "__main__":
    scenario, url, argument = sys.argv[1:]
    with saucepan.Client(url, timeout=60, on_unavailable="raise") as client:
        result = {"resume": resume, "use_profile": use_profile, "read": read}[scenario](client, argument)
    sys.stdout.buffer.write(msgspec.json.encode({"package": saucepan.__file__, "result": result}))
