"""How many pairs of right answers a matcher joins, and how many right answers it merges with wrong ones.

    python -m benchmarks.meaning EVOUNA.jsonl.gz [--half development]
    python -m benchmarks.meaning EVOUNA.jsonl.gz --questions 200 --sample --url URL --model NAME --cache FILE

Each line of the file has `question`, and `agents` with `text` and `correct`. Each pair of answers is one round of a
`Tracker`. A hash of the question splits the file into the half that the `words` matcher was developed on, and the rest.
"""

import argparse
import hashlib
import itertools
import json
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from saucepan import ModelJudge, Tracker
from saucepan.answers.matching import PairJudge
from saucepan.formats.json_lines import numbered_lines

HALVES = ("development", "held-out")
RESAMPLES = 1000
REQUESTS_AT_ONCE = 4


class CachedJudge:
    """Appends a model's decisions to a file, so that a long run can be resumed."""

    def __init__(self, judge: PairJudge, path: Path) -> None:
        self._judge, self._path = judge, path
        lines = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        self._decisions = {tuple(texts): decision for *texts, decision in lines}

    def judge(self, question: str | None, pairs: Sequence[tuple[str, str]]) -> list[bool | None]:
        missing = [pair for pair in pairs if (question, *pair) not in self._decisions]
        for pair, decision in zip(missing, self._judge.judge(question, missing), strict=True):
            self._decisions[question, *pair] = decision
            with self._path.open("a") as file:
                print(json.dumps([question, *pair, decision]), file=file)
        return [self._decisions[question, *pair] for pair in pairs]


def read_half(path: Path, half: str) -> list[dict[str, Any]]:
    """Return one half of the questions, in the order of their hashes."""
    lines = [json.loads(line) for _, line in numbered_lines(path)]
    hashed = [(hashlib.sha256(line["question"].encode()).digest(), line) for line in lines]
    return [line for digest, line in sorted(hashed, key=lambda each: each[0]) if HALVES[digest[0] % 2] == half]


def count_pairs(line: dict[str, Any], judge: PairJudge | None = None, *, sample: bool = False) -> list[list[int]]:
    """Return how many pairs share a vote and how many there are: of two right answers, and of right with wrong."""
    counts = []
    for right in 2, 1:
        pairs = [pair for pair in itertools.combinations(line["agents"], 2) if sum(a["correct"] for a in pair) == right]
        if sample and pairs:
            pairs = [random.Random(line["question"]).choice(pairs)]
        counts.append([sum(_share_a_vote(line["question"], pair, judge) for pair in pairs), len(pairs)])
    return counts


def _share_a_vote(question: str, agents: Sequence[dict[str, Any]], judge: PairJudge | None) -> bool:
    tracker = Tracker(answer_kind="meaning", question=question, matcher="model" if judge else "words", judge=judge)
    return 2 in tracker.add_round([{"text": agent["text"]} for agent in agents]).votes.values()


def report(matcher: str, counts: list[list[list[int]]]) -> None:
    """Print both shares, with 95% intervals from resampling the questions."""
    table = np.array(counts)
    resampled = table[np.random.default_rng(0).integers(len(table), size=(RESAMPLES, len(table)))].sum(axis=1)
    for row, name in enumerate(("joined", "merged")):
        shared, pairs = table[:, row].sum(axis=0)
        low, high = np.percentile(resampled[:, row, 0] / np.maximum(resampled[:, row, 1], 1), [2.5, 97.5])
        share = shared / max(pairs, 1)
        print(f"{matcher}, {len(table):,} questions: {name} {share:.3f} ({low:.3f} to {high:.3f}) of {pairs:,} pairs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--questions", type=int, help="use only this many")
    parser.add_argument("--sample", action="store_true", help="take one pair of each sort from a question")
    parser.add_argument("--url", help="also measure the model matcher, on this OpenAI-compatible server")
    parser.add_argument("--model", default="local")
    parser.add_argument("--cache", type=Path, help="keep the model's decisions in this file, to resume from")
    arguments = parser.parse_args()
    lines = read_half(arguments.file, arguments.half)[: arguments.questions]
    report("words", [count_pairs(line, sample=arguments.sample) for line in lines])
    if arguments.url:
        model = ModelJudge(arguments.url, arguments.model, seconds=1800)
        judge = CachedJudge(model, arguments.cache) if arguments.cache else model
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            counts = list(pool.map(lambda line: count_pairs(line, judge, sample=arguments.sample), lines))
        report(arguments.model, counts)


if __name__ == "__main__":
    main()
