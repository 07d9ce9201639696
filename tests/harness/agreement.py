"""Checking which agents share a vote."""

import json
from pathlib import Path

from saucepan import Tracker


def given(*answers):
    return [{"answer": answer} for answer in answers]


def same(kind, first, second):
    return Tracker(answer_kind=kind).add_round([first, second]).agreement == 1


def read_lines(name):
    return list(map(json.loads, (Path(__file__).parents[1] / "data" / name).read_text(encoding="utf-8").splitlines()))


def cases(name, *, meaning=False):
    return [case for case in read_lines(name) if (case["settings"].get("answer_kind") == "meaning") == meaning]


def reading_fault(case, add_round):
    """Return what is wrong with the votes of a line of answers.jsonl, or None."""
    if "text" in case:
        agents, expect = [{"text": case["text"]}], {"answers": [case["answer"]]}
    else:
        agents, expect = given(case["a"], case["b"]), {"groups": [[0, 1]] if case["same"] else [[0], [1]]}
    return fault({"settings": {"answer_kind": case["kind"]}, "agents": agents, "expect": expect}, add_round)


def fault(case, add_round):
    """Return what is wrong with a case's votes, or None. `add_round(settings, agents)` returns each agent's vote."""
    settings, agents, expect = case["settings"], case["agents"], case["expect"]
    votes = add_round(settings, agents)
    groups = [{votes[position] for position in group} for group in expect.get("groups", ())]
    cast = [vote for group in groups for vote in group if vote is not None]
    if len(set(cast)) < len(cast):
        return f"false agreement: {votes}"
    for positions, group in zip(expect.get("groups", ()), groups, strict=True):
        if len(positions) > 1 and (len(group) > 1 or None in group):
            return f"kept apart: {votes}"
    for agent, vote, answer in zip(agents, votes, expect.get("answers", ()), strict=False):
        if (vote is None) != (answer is None) or (vote and len(set(add_round(settings, [agent, *given(answer)]))) > 1):
            return f"read {vote!r} for {answer!r}"
    return None
