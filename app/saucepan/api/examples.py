"""The request examples of the OpenAPI document. A test posts each."""

from typing import Any

from saucepan.core.profiles import Profile
from saucepan.inputs.schemas import DebateInput, OutcomeInput, RoundInput, SingleAgentInput

_ENTRY = {
    "token": "B",
    "logprob": -0.1,
    "top_logprobs": [{"token": "B", "logprob": -0.1}, {"token": "C", "logprob": -2.4}],
}
_CHOICE = {"message": {"content": "The answer is (B)."}, "logprobs": {"content": [_ENTRY]}}


def _votes(*answers: str) -> list[dict[str, Any]]:
    return [{"answer": answer, "entropy": 0.3} for answer in answers]


EXAMPLES: dict[type, dict[str, Any]] = {
    RoundInput: {
        "round_1": {
            "round": 1,
            "settings": {"max_rounds": 3},
            "agents": [
                {"agent": "a", "response": {"choices": [_CHOICE]}},
                {"agent": "b", "text": "So: \\boxed{B}", "logprobs": [[-0.1, -2.4], [-0.02, -4.1]]},
                {"agent": "c", "answer": "C", "entropy": 0.31},
            ],
        },
        "round_2": {"round": 2, "agents": _votes("B", "B", "B")},
    },
    SingleAgentInput: {"agent": {"expected": 3, "response": {"choices": [_CHOICE]}}},
    OutcomeInput: {"gold": {"gold": "B"}, "judgement": {"answer": "C", "correct": False}},
    DebateInput: {
        "debate": {
            "id": "q-17",
            "rounds": [{"agents": _votes("B", "B", "C")}, {"agents": _votes("B", "B", "B")}],
        }
    },
    Profile: {"strict": {"answer_kind": "choice", "min_support": 0.9, "audit_rate": 0.05}},
}
