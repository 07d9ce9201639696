"""Record the panel of `saucepan demo`: three models answer sums that this script writes and works out.

The first sums become a table of past answers, and the demo replays the others. From the top of the checkout:

    pip install torch transformers
    python examples/demo/record_panel.py
    saucepan calibrate examples/history.csv --agents small,medium,large --target-error 0.05 \\
        --settings examples/demo/panel_settings.json --out app/saucepan/cli/demo_profile.json
"""

import copy
import csv
import gzip
import json
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

LOG = Path("app/saucepan/cli/demo_panel.jsonl.gz")
TABLE = Path("examples/history.csv")
MODELS = {"small": "SmolLM2-135M-Instruct", "medium": "SmolLM2-360M-Instruct", "large": "SmolLM2-1.7B-Instruct"}
# Local models have no list price. These are assumed: a dollar a million tokens for each billion parameters.
PRICES = {"small": 0.135, "medium": 0.36, "large": 1.7}
QUESTIONS = 800
PAST_QUESTIONS = 600
BATCH_SIZE = 128
MAX_TOKENS = 6
# Each model continues these lines and the sum. They show it to reply with a bare number.
EXAMPLES = "12+30=42\n7*8=56\n95-41=54\n"


class Sum(NamedTuple):
    id: str
    text: str
    kind: str
    result: int


def write_sums():
    rng, sums = random.Random(0), {}
    while len(sums) < QUESTIONS:
        a, b = sorted((rng.randrange(10, 10 ** rng.choice([2, 2, 3])) for _ in range(2)), reverse=True)
        factor = rng.randrange(2, rng.choice([10, 10, 30]))
        text, *label = rng.choice(
            [
                (f"{a} + {b}", "addition", a + b),
                (f"{a} - {b}", "subtraction", a - b),
                (f"{a} * {factor}", "multiplication", a * factor),
            ]
        )
        sums[text] = label
    return [Sum(f"sum-{number}", text, *label) for number, (text, label) in enumerate(sums.items(), 1)]


@torch.inference_mode()
def complete(model, examples, prompts, tokenizer):
    """Return each prompt's greedy continuation up to its line break, as pairs of a token's text and its logprob.

    The prompts have one length. `examples` is the model's cache of EXAMPLES, so that it reads them only once.
    """
    cache, tokens = copy.deepcopy(examples), torch.tensor(prompts)
    cache.batch_repeat_interleave(len(prompts))
    replies, ended = [[] for _ in prompts], set()
    for _ in range(MAX_TOKENS):
        logits = model(tokens, past_key_values=cache, logits_to_keep=1).logits
        logprobs, tokens = logits.float().log_softmax(-1).max(-1)
        for index in set(range(len(prompts))) - ended:
            replies[index].append((text := tokenizer.decode(tokens[index]), logprobs[index].item()))
            if "\n" in text:
                ended.add(index)
        if len(ended) == len(prompts):
            break
    return replies


def record(name, sums):
    """Return one model's replies by the id of the sum, as agents of a debate log."""
    repository = f"HuggingFaceTB/{MODELS[name]}"
    tokenizer = AutoTokenizer.from_pretrained(repository)
    model = AutoModelForCausalLM.from_pretrained(repository, dtype=torch.bfloat16)
    with torch.inference_mode():
        examples = model(tokenizer.encode(EXAMPLES, return_tensors="pt")).past_key_values
    prompts = {each.id: tokenizer.encode(f"{each.text.replace(' ', '')}=") for each in sums}
    by_length, agents = defaultdict(list), {}
    for id, prompt in prompts.items():
        by_length[len(prompt)].append(id)
    for length, ids in by_length.items():
        for start in range(0, len(ids), BATCH_SIZE):
            batch = ids[start : start + BATCH_SIZE]
            replies = complete(model, examples, [prompts[id] for id in batch], tokenizer)
            for id, reply in zip(batch, replies, strict=True):
                agents[id] = {
                    "agent": name,
                    "answer": "".join(text for text, _ in reply).strip(),
                    "answer_logprob": round(sum(logprob for _, logprob in reply), 4),
                    "input_tokens": examples.get_seq_length() + length,
                    "output_tokens": len(reply),
                }
            print(name, len(agents), flush=True)
    return agents


def priced(agent):
    cost = (agent["input_tokens"] + agent["output_tokens"]) * PRICES[agent["agent"]] / 1e6
    return agent | {"entropy": None, "cost": round(cost, 9)}


def save_table(path, answered):
    with path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        columns = [f"{name}{suffix}" for name in MODELS for suffix in ("", "_logprob", "_cost")]
        table.writerow(["question", "segment", "gold", *columns])
        for each, agents in answered:
            cells = [agent[field] for agent in agents for field in ("answer", "answer_logprob", "cost")]
            table.writerow([f"What is {each.text}?", each.kind, each.result, *cells])


def save_log(answered):
    lines = []
    for each, agents in answered:
        settings = {"question": f"What is {each.text}?", "segment": each.kind}
        line = {"id": each.id, "gold": str(each.result), "settings": settings, "rounds": [{"agents": agents}]}
        lines.append(json.dumps(line, separators=(",", ":")) + "\n")
    LOG.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


def main():
    sums = write_sums()
    replies = [record(name, sums) for name in MODELS]
    answered = [(each, [priced(by_id[each.id]) for by_id in replies]) for each in sums]
    save_table(TABLE, answered[:PAST_QUESTIONS])
    save_table(TABLE.with_name("today.csv"), answered[PAST_QUESTIONS:])
    save_log(answered[PAST_QUESTIONS:])


if __name__ == "__main__":
    main()
