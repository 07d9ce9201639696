from saucepan import (
    Client,
)
from tests.harness.clients import ROUNDS, numbers, unbroken
from tests.harness.service import new_id


def test_rounds_that_the_service_lost_are_sent_again_even_by_a_resumed_caller(plain):
    with Client(plain.url) as client:
        client.session(id := new_id(), max_rounds=4).add_round(ROUNDS[0])
        resumed = client.session(id)
        resumed.add_round(ROUNDS[1], round=2)
        plain.http.delete(f"/v1/sessions/{id}")
        assert numbers(resumed.add_round(ROUNDS[2])) == unbroken(max_rounds=4)[2]
        plain.http.delete(f"/v1/sessions/{id}")
        assert resumed.set_outcome("A").round == 3
