"""A panel of three OpenAI-compatible endpoints, of which the third is called only when the first two disagree.

Set CHEAP_URL and CHEAP_MODEL, the same for MEDIUM and STRONG, and CHEAP_KEY and so on where a server needs one.
"""

import os
from concurrent.futures import ThreadPoolExecutor

from openai import OpenAI, OpenAIError

from saucepan import Client

# The cheapest member comes first.
MEMBERS = ["cheap", "medium", "strong"]
QUESTIONS = ["What is 17 * 4?", "What is 63 - 10 + 15?", "What is 12 + 30?"]
# Small models follow an example better than an instruction. A number with no such cue could not stop a session.
EXAMPLE = [{"role": "user", "content": "What is 2 + 3?"}, {"role": "assistant", "content": "The answer is 5."}]


def endpoint(name):
    prefix = name.upper()
    server = OpenAI(base_url=os.environ[f"{prefix}_URL"], api_key=os.environ.get(f"{prefix}_KEY", "none"))
    model = os.environ[f"{prefix}_MODEL"]

    def call(question):
        messages = [*EXAMPLE, {"role": "user", "content": question}]
        try:
            return server.chat.completions.create(model=model, messages=messages, max_tokens=64)
        except OpenAIError as error:
            return error  # This member abstains.

    return call


models = {name: endpoint(name) for name in MEMBERS}

with Client(os.environ.get("SAUCEPAN_URL", "http://127.0.0.1:8000")) as saucepan, ThreadPoolExecutor() as pool:
    # Two votes of three pass this gate. The default of 0.7 would need all three.
    saucepan.put_profile("sums", {"protocol": "panel", "agents": MEMBERS, "answer_kind": "number", "min_support": 0.6})
    for question in QUESTIONS:
        session, called = saucepan.session(profile="sums", question=question), []
        while session.ask:
            calls = {name: pool.submit(models[name], question) for name in session.ask}
            verdict = session.add_round({name: call.result() for name, call in calls.items()})
            called += calls
        print(question, verdict.action, verdict.answer, "after", ", ".join(called))
