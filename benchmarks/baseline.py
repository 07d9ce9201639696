"""What a team would write for itself with FastAPI."""

import math

from fastapi import FastAPI, Request
from pydantic import BaseModel

app = FastAPI()


class Agent(BaseModel):
    answer: str
    entropy: float


class Round(BaseModel):
    round: int
    agents: list[Agent]


@app.post("/v1/sessions/{id}/rounds")
async def echo(id: str, round: Round) -> Round:
    return round


@app.post("/entropies")
async def entropies(request: Request) -> list[float]:
    means = []
    for agent in (await request.json())["agents"]:
        tokens = agent["response"]["choices"][0]["logprobs"]["content"]
        total = 0.0
        for token in tokens:
            weights = [math.exp(alternative["logprob"]) for alternative in token["top_logprobs"]]
            z = sum(weights)
            total -= sum(weight / z * math.log(weight / z) for weight in weights)
        means.append(total / len(tokens))
    return means
