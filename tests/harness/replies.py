"""Small replies in providers' formats."""

import uuid

from saucepan import Tracker


def read(agent, **settings):
    return Tracker(**settings).add_round([agent])


def entries(tokens):
    """OpenAI's entries. Token n has the logprob -2 ** n / 1024, so a sum shows which tokens went into it."""
    listed = [{"token": token} if isinstance(token, str) else token for token in tokens]
    listed = [{"logprob": logprob_of(n)} | each for n, each in enumerate(listed)]
    return [{"top_logprobs": [each, {"token": "~", "logprob": -9.0}]} | each for each in listed]


def logprob_of(*positions):
    return -sum(2**n for n in positions) / 1024


def chat(text, tokens=None, finish_reason="stop", **message):
    logprobs = None if tokens is None else {"content": entries(tokens)}
    message = {"role": "assistant", "content": text, **message}
    choice = {"index": 0, "message": message, "logprobs": logprobs, "finish_reason": finish_reason}
    return {"id": uuid.uuid4().hex, "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


def function_call(name, arguments, **fields):
    return {"id": "call", "type": "function", "function": {"name": name, "arguments": arguments}, **fields}
