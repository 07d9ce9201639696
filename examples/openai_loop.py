"""A plain debate loop with the OpenAI SDK. Set OPENAI_BASE_URL, OPENAI_API_KEY and MODEL."""

import os

from openai import OpenAI

from saucepan import Client

QUESTION = "What is 63 - 10 + 15? Work it out briefly, and end with the result."

openai = OpenAI()
chats = [[{"role": "user", "content": QUESTION}] for _ in range(3)]


def run_agents():
    options = {"model": os.environ["MODEL"], "logprobs": True, "top_logprobs": 10, "max_tokens": 96}
    responses = [openai.chat.completions.create(messages=chat, **options) for chat in chats]
    texts = [response.choices[0].message.content or "" for response in responses]
    for place, chat in enumerate(chats):
        others = "\n".join(texts[:place] + texts[place + 1 :])
        chat.append({"role": "assistant", "content": texts[place]})
        chat.append({"role": "user", "content": f"Other agents said:\n{others}\n\n{QUESTION}"})
    return responses


with Client(os.environ.get("SAUCEPAN_URL", "http://127.0.0.1:8000")) as saucepan:
    session = saucepan.session(max_rounds=3, answer_kind="number")
    while not (verdict := session.add_round(run_agents())).done:
        print(verdict.message)
    print(verdict.action, verdict.answer, f"{verdict.confidence:.2f}")
