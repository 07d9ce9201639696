"""A cascade: a jury of a small model answers, and each escalation goes to a stronger model.

Set OPENAI_BASE_URL, OPENAI_API_KEY, MODEL and STRONG_MODEL. The two halves share only the service, so
`answer_escalations` can be a worker of its own that passes `follow=True` to `events`.
"""

import os
from pathlib import Path

from openai import OpenAI

from saucepan import Client, Tracker

QUESTIONS = ["What is 63 - 10 + 15?", "What is 17 * 4?"]
CURSOR = Path("cascade.cursor")

openai = OpenAI()


def ask(model, question, **options):
    prompt = f'{question} Work it out briefly, and end with "The answer is <number>."'
    return openai.chat.completions.create(model=model, messages=[{"role": "user", "content": prompt}], **options)


def ask_jury(saucepan, question):
    session = saucepan.session(max_rounds=1, answer_kind="number", question=question, metadata={"app": "cascade"})
    verdict = session.add_round([ask(os.environ["MODEL"], question, logprobs=True, top_logprobs=10) for _ in range(3)])
    print(question, verdict.action, verdict.answer)


def answer_escalations(saucepan):
    model = os.environ["STRONG_MODEL"]
    events = saucepan.events(CURSOR.read_text() if CURSOR.exists() else None)
    for event in events:
        ours = event.type == "session.decided" and event.data.get("metadata") == {"app": "cascade"}
        if ours and event.data["action"] == "escalate":
            session = saucepan.session(event.session)
            question = session.get().settings.question
            answer = Tracker(answer_kind="number").add_round([ask(model, question)]).answer
            if answer is not None:
                # A model's outcome never replaces a person's, and never counts towards a certificate.
                session.set_outcome(answer, source="model", by=model)
            print(question, model, "answers", answer)
        CURSOR.write_text(events.cursor)


with Client(os.environ.get("SAUCEPAN_URL", "http://127.0.0.1:8000")) as saucepan:
    for question in QUESTIONS:
        ask_jury(saucepan, question)
    answer_escalations(saucepan)
