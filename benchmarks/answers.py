"""The answer found from `text`, beside the one that a debate log gives.

python -m benchmarks.answers LOG... [--show N]
"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path

from saucepan import answers
from saucepan.answers.keys import unit_of, value_of
from saucepan.core.records import Answer
from saucepan.core.settings import ReadingOptions
from saucepan.formats.json_lines import numbered_lines

RESULTS = ("same", "a part", "differ", "only theirs", "only ours")


def result(theirs: Answer | None, ours: Answer | None) -> str:
    """Return one of `RESULTS`. "A part" means that the log kept one piece of a list, range, bound or equation."""
    if not theirs or not ours:
        return "only theirs" if theirs else "only ours" if ours else "same"
    if value_of(theirs.key) == value_of(ours.key) and len({unit_of(theirs.key), unit_of(ours.key)} - {""}) < 2:
        return "same"
    piece = r"\s?".join(map(re.escape, theirs.shown.replace(" ", "")))
    return "a part" if re.search(rf"(?<![\w.]){piece}(?![\w.])", ours.shown) else "differ"


def compare(path: Path, show: int = 0) -> Counter[str]:
    counts, lost = Counter[str](), []
    for _, line in numbered_lines(path):
        debate = json.loads(line)
        # This log's answers are formulas that a script normalised, which is what `math` does to ours.
        kind = "math" if "math" in path.name else debate["settings"]["answer_kind"]
        options = ReadingOptions(kind)
        for agent in (agent for round in debate["rounds"] for agent in round["agents"]):
            logged, text = agent["answer"] or "", agent["text"]
            ours = answers.find(text, options)
            counts[found := result(answers.parse(logged, options), ours)] += 1
            if found in ("differ", "only theirs"):
                lost.append((logged, ours and ours.shown, text))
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
        shares = [f"{name} {counts[name] / texts:.1%}" for name in RESULTS]
        print(f"{path.name}: {texts:,} texts; {', '.join(shares)}")


if __name__ == "__main__":
    main()
