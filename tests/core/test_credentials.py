import json

import pytest

from saucepan import Tracker
from saucepan.core.credentials import safe_error
from tests.harness.shared import ROOT

# The TypeScript client's tests read these too. Every secret is made up.
CASES = json.loads((ROOT / "tests/data/credentials.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES["secrets"], ids=lambda case: case["secret"])
def test_a_credential_is_replaced_and_the_rest_of_the_message_stays(case):
    expected = case["message"].replace("SECRET", "[redacted]")
    assert safe_error(case["message"].replace("SECRET", case["secret"])) == expected
    assert safe_error(expected) == expected


@pytest.mark.parametrize("message", CASES["harmless"])
def test_a_message_with_no_credential_is_unchanged(message):
    assert safe_error(message) == message


def test_no_part_of_a_credential_is_left_where_a_long_message_is_cut():
    for padding in range(160, 200):
        assert "Zq" not in safe_error("." * padding + " Zq81Xw92Zq81Xw92Zq81Xw92 was refused")


LEAK = "Incorrect API key provided: sk-planted123"


@pytest.mark.parametrize(
    "agent",
    [
        RuntimeError(LEAK),
        {"agent": "a", "error": LEAK, "warnings": [{"code": "agent_error", "detail": LEAK}]},
        {"error": {"message": LEAK}},
        {"response": {"detail": LEAK}},
        {"choices": [{"error": {"message": LEAK}}]},
    ],
)
def test_a_verdict_has_an_agents_error_without_its_credential(agent):
    verdict = Tracker().add_round([agent])
    assert verdict.agents[0].error.endswith("Incorrect API key provided: [redacted]")
    assert "planted" not in repr(verdict)
