"""The answer found from `text`, beside the one that a debate log gives, and what the check `guessed` costs.

python -m benchmarks.answers LOG... [--show N]
"""

import argparse
import itertools
import json
import random
import re
from collections import Counter
from pathlib import Path
from typing import Any

from saucepan import Tracker, answers
from saucepan.answers.keys import unit_of, value_of
from saucepan.core.records import Answer
from saucepan.core.settings import ReadingOptions
from saucepan.formats.json_lines import numbered_lines

RESULTS = ("same", "a part", "differ", "only theirs", "only ours")
GATES = ("without", "with")


def result(theirs: Answer | None, ours: Answer | None) -> str:
    """Return one of `RESULTS`. "A part" means that the log kept one piece of a list, range, bound or equation."""
    if not theirs or not ours:
        return "only theirs" if theirs else "only ours" if ours else "same"
    if value_of(theirs.key) == value_of(ours.key) and len({unit_of(theirs.key), unit_of(ours.key)} - {""}) < 2:
        return "same"
    piece = r"\s?".join(map(re.escape, theirs.shown.replace(" ", "")))
    return "a part" if re.search(rf"(?<![\w.]){piece}(?![\w.])", ours.shown) else "differ"


def accepted(
    debate: dict[str, Any], read: list[list[tuple[dict[str, Any], Answer | None]]], *, checks_guesses: bool
) -> str | None:
    """Return the answer that the default gate accepts, if the agents vote by what was found in their texts."""
    tracker = Tracker(**debate["settings"])
    for number, round in enumerate(read, 1):
        agents = [
            {"answer": ours and ours.shown, "found_by": ours.found_by if ours and checks_guesses else None}
            | {"entropy": agent.get("entropy")}
            for agent, ours in round
        ]
        if (verdict := tracker.add_round(agents, final=number == len(read))).done:
            break
    return verdict.answer if verdict.action == "stop" else None


def compare(path: Path, show: int = 0) -> Counter[str]:
    counts, lost = Counter[str](), []
    for _, line in numbered_lines(path):
        debate = json.loads(line)
        # This log's answers are formulas that a script normalised, which is what `math` does to ours.
        kind = "math" if "math" in path.name else debate["settings"]["answer_kind"]
        options = ReadingOptions(kind)
        read = [[(each, answers.find(each["text"], options)) for each in round["agents"]] for round in debate["rounds"]]
        for agent, ours in itertools.chain(*read):
            counts[found := result(answers.parse(agent["answer"] or "", options), ours)] += 1
            counts["guesses"] += bool(ours and ours.found_by == "guess")
            if found in ("differ", "only theirs"):
                lost.append((agent["answer"], ours and ours.shown, agent["text"]))
        counts["debates"] += 1
        for gate in GATES:
            if (answer := accepted(debate, read, checks_guesses=gate == "with")) is not None:
                gold = answers.parse_gold(str(debate["gold"]), options)
                counts[f"accepted {gate}"] += 1
                counts[f"wrong {gate}"] += result(gold, answers.parse(answer, options)) != "same"
    for theirs, shown, text in random.Random(show).sample(lost, min(show, len(lost))):
        brief = text if len(text) < 420 else f"{text[:100]} […] {text[-320:]}"
        print(f"  theirs {theirs!r}, ours {shown!r}: {brief!r}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument(
        "--show", type=int, default=0, help="print this many of each log's texts that are read otherwise"
    )
    arguments = parser.parse_args()
    for path in arguments.logs:
        counts = compare(path, arguments.show)
        texts = sum(counts[name] for name in RESULTS)
        shares = [f"{name} {counts[name] / texts:.1%}" for name in (*RESULTS, "guesses")]
        print(f"{path.name}: {texts:,} texts; {', '.join(shares)}")
        for gate in GATES:
            count = counts[f"accepted {gate}"]
            error = counts[f"wrong {gate}"] / max(count, 1)
            print(f"  {gate} `guessed`: accepted {count / counts['debates']:.1%}, of which wrong {error:.1%}")


if __name__ == "__main__":
    main()
