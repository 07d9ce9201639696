"""Record the debates that `saucepan demo` replays, with the server's responses whole. Run it again to resume.

    python examples/demo/record.py http://127.0.0.1:8080/v1 SmolLM3-3B app/saucepan/cli/demo.jsonl.gz

Each round is one request for three choices, so that a model on a CPU reads each prompt only once.
"""

import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

ROUNDS = 3
DEBATES_AT_ONCE = 3
SAMPLING = {"n": 3, "temperature": 0.7, "top_p": 0.9, "max_tokens": 40, "logprobs": True, "top_logprobs": 10}
INSTRUCTIONS = {
    "meaning": "Answer the question in one short sentence, with no explanation.",
    "json": 'Reply with one line of JSON and nothing else. Its keys are "faulty" and "refund", each true or false.',
}


def record(http, model, line):
    """Return one question's debate, as a line of a debate log."""
    kind, question = line["answer_kind"], line["question"]
    prompt, rounds = question, []
    for _ in range(ROUNDS):
        messages = [{"role": "user", "content": f"{prompt}\n{INSTRUCTIONS[kind]}"}]
        reply = http.post("chat/completions", json={"model": model, "messages": messages, **SAMPLING})
        response = reply.raise_for_status().json()
        rounds.append({"agents": [{"response": response}]})
        replies = "\n".join(choice["message"]["content"].strip() for choice in response["choices"])
        prompt = f"{question}\nThree agents replied:\n{replies}\nNow give your final reply."
    settings = {"answer_kind": kind, "question": question}
    return {"id": line["id"], "gold": line["gold"], "settings": settings, "rounds": rounds}


def main(url, model, out):
    log = Path(out)
    recorded = gzip.decompress(log.read_bytes()).splitlines() if log.exists() else []
    done = {json.loads(line)["id"] for line in recorded}
    lines = map(json.loads, Path(__file__).with_name("questions.jsonl").read_bytes().splitlines())
    left = [line for line in lines if line["id"] not in done]
    with httpx.Client(base_url=url, timeout=None) as http, ThreadPoolExecutor(DEBATES_AT_ONCE) as pool:
        for debate in pool.map(lambda line: record(http, model, line), left):
            recorded.append(json.dumps(debate, separators=(",", ":")).encode())
            log.write_bytes(gzip.compress(b"\n".join(recorded) + b"\n", mtime=0))
            print(debate["id"], flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
