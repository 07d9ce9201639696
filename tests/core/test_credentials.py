import json

import pytest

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
