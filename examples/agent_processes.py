"""Three agents in three processes, with no orchestrator. Set OPENAI_BASE_URL, OPENAI_API_KEY and MODEL.

Each agent posts its own reply and waits for the round's verdict. The processes could as well be on three machines:
they share only the session's id.
"""

import os
import uuid
from concurrent.futures import ProcessPoolExecutor

from openai import OpenAI

from saucepan import Client

QUESTION = "What is 63 - 10 + 15? Work it out briefly, and end with the result."
NAMES = ["ada", "ben", "cy"]


def agent(name, session_id):
    openai, chat = OpenAI(), [{"role": "user", "content": QUESTION}]
    options = {"model": os.environ["MODEL"], "logprobs": True, "top_logprobs": 10, "max_tokens": 96}
    with Client(os.environ.get("SAUCEPAN_URL", "http://127.0.0.1:8000")) as saucepan:
        # An agent that has not posted 120 seconds after the first one abstains.
        session = saucepan.session(session_id, team_size=len(NAMES), answer_kind="number", round_seconds=120)
        round = 1
        while True:
            response = openai.chat.completions.create(messages=chat, **options)
            session.add_agent(name, response, round=round)
            verdict = session.wait(round)
            if verdict.done:
                return verdict
            others = ", ".join(each.answer for each in verdict.agents if each.agent != name and each.answer)
            chat.append({"role": "assistant", "content": response.choices[0].message.content or ""})
            chat.append({"role": "user", "content": f"Other agents answered: {others}\n\n{QUESTION}"})
            round += 1


if __name__ == "__main__":
    session_id = uuid.uuid4().hex
    with ProcessPoolExecutor(len(NAMES)) as pool:
        verdict, *_ = pool.map(agent, NAMES, [session_id] * len(NAMES))
    print(verdict.action, verdict.answer, f"{verdict.confidence:.2f}")
