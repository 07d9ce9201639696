"""A jury of three models on one structured decision.

Set OPENAI_BASE_URL, OPENAI_API_KEY, and MODELS to three names with commas between them.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from openai import OpenAI
from pydantic import BaseModel

from saucepan import Client

POLICY = "Refund the price of goods that arrive damaged. Shipping is never refunded. Deny all other claims."
CLAIM = "My teapot arrived cracked. I paid $20 for it, and $5 for shipping."


class Decision(BaseModel):
    reason: str
    verdict: Literal["refund", "deny"]
    amount: float


openai = OpenAI()


def ask(model):
    messages = [{"role": "system", "content": POLICY}, {"role": "user", "content": CLAIM}]
    response = openai.chat.completions.parse(model=model, messages=messages, response_format=Decision)
    # Many models give no logprobs, and a null entropy says that none are expected.
    return {"agent": model, "response": response, "entropy": None}


with ThreadPoolExecutor() as pool:
    jurors = list(pool.map(ask, os.environ["MODELS"].split(",")))

with Client(os.environ.get("SAUCEPAN_URL", "http://127.0.0.1:8000")) as saucepan:
    # Each juror words its reason differently, so only the verdict and the amount count.
    session = saucepan.session(max_rounds=1, answer_kind="json", answer_fields=["verdict", "amount"], question=CLAIM)
    verdict = session.add_round(jurors)

if verdict.action == "stop":
    decision = Decision.model_validate_json(verdict.answer_text)
    print(f"{decision.verdict} ${decision.amount:.2f}: {decision.reason}")
else:
    disputed = [field for field, share in (verdict.fields or {}).items() if share < 1]
    print("Send to a reviewer. In dispute:", ", ".join(disputed) or "everything")
