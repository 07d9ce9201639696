"""Generated rounds of a real size, for timing and for limits. They say nothing about quality."""

import itertools
import json
import random

WORDS = [" the", " answer", " is", " we", " of", ",", " so", " 42", " step", " then"]
ENDING = [". The answer is", " 42", "."]


def _positions(tokens, k, seed):
    chance = random.Random(seed)
    for remaining in range(tokens, 0, -1):
        logprobs = sorted((-chance.expovariate(0.3) for _ in range(k)), reverse=True)
        position = [(chance.choice(WORDS), logprob) for logprob in logprobs]
        if remaining <= len(ENDING):
            position[0] = (ENDING[-remaining], logprobs[0])
        yield position


def _entry(position):
    listed = [{"token": word, "logprob": logprob, "bytes": list(word.encode())} for word, logprob in position]
    return listed[0] | {"top_logprobs": listed}


_IDS = itertools.count()


def _text(positions):
    return "".join(position[0][0] for position in positions)


def openai(positions):
    choice = {"index": 0, "message": {"content": _text(positions)}, "logprobs": {"content": [*map(_entry, positions)]}}
    return {"object": "chat.completion", "model": "m", "choices": [choice]}


def stream(positions):
    head = {"id": f"chatcmpl-{next(_IDS):010}", "object": "chat.completion.chunk", "created": 1798189071, "model": "m"}
    choices = [{"delta": {"content": p[0][0]}, "logprobs": {"content": [_entry(p)]}} for p in positions]
    choices.append({"delta": {}, "finish_reason": "stop"})
    return [head | {"choices": [{"index": 0} | choice]} for choice in choices]


def gemini(positions):
    rows = [[{"token": word, "tokenId": 10979, "logProbability": value} for word, value in p] for p in positions]
    result = {"topCandidates": [{"candidates": row} for row in rows], "chosenCandidates": [row[0] for row in rows]}
    return {"candidates": [{"content": {"parts": [{"text": _text(positions)}]}, "logprobsResult": result}]}


def responses(tokens, shape=openai, k=20, agents=3):
    return [shape(list(_positions(tokens, k, seed))) for seed in range(agents)]


def round_body(tokens, shape=openai):
    agents = [{"response": response} for response in responses(tokens, shape)]
    return json.dumps({"round": 1, "agents": agents}, separators=(",", ":")).encode()
