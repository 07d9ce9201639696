"""The answer found from `text`, beside the one that a debate log gives.

python -m benchmarks.answers LOG... [--show N]
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

from saucepan.core.settings import ReadingOptions
from saucepan.reading import answers
from saucepan.reading.lines import numbered_lines


def compare(path: Path, show: int = 0) -> Counter[str]:
    counts, differences = Counter[str](), []
    for _, line in numbered_lines(path):
        debate = json.loads(line)
        kind = debate["settings"]["answer_kind"]
        # This log's answers are formulas that a script normalised, which is what `math` does to ours.
        kind = "math" if "math" in path.name else kind
        for agent in (agent for round in debate["rounds"] for agent in round["agents"]):
            theirs, ours = (
                answers.parse(agent["answer"] or "", ReadingOptions(kind)),
                answers.find(agent["text"], ReadingOptions(kind)),
            )
            if (theirs and theirs.key) == (ours and ours.key):
                verdict = "same"
            else:
                verdict = "differ" if theirs and ours else "only theirs" if theirs else "only ours"
                differences.append((agent["answer"], ours and ours.shown, agent["text"]))
            counts[verdict] += 1
    for theirs, ours, text in random.Random(show).sample(differences, min(show, len(differences))):
        brief = text if len(text) < 420 else f"{text[:140]} […] {text[-280:]}"
        print(f"  theirs {theirs!r}, ours {ours!r}: {brief!r}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument("--show", type=int, default=0, help="print this many of each log's differences")
    arguments = parser.parse_args()
    for path in arguments.logs:
        counts = compare(path, arguments.show)
        shares = [
            f"{name} {counts[name] / counts.total():.1%}" for name in ("same", "differ", "only theirs", "only ours")
        ]
        print(f"{path.name}: {counts.total():,} texts; {', '.join(shares)}")


if __name__ == "__main__":
    main()
