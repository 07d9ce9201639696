import json
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from saucepan import Tracker
from saucepan.core.settings import ReadingOptions, merge
from saucepan.core.views import view
from saucepan.formats.decoding import convert
from saucepan.inputs.debates import read_debate
from saucepan.inputs.schemas import DebateInput
from saucepan.steps import run_debate

NUMBERS = ("confidence", "support", "agreement", "entropy", "mu", "v", "gain")

shares = st.floats(0, 1)
variances = st.floats(1e-9, 1000)
entropies = st.one_of(st.floats(0, 2), st.floats(0, 10_000), st.none())
agents = st.fixed_dictionaries({"answer": st.sampled_from(["A", "A", "B", "C", None]), "entropy": entropies})
debates = st.lists(st.lists(agents, min_size=1, max_size=6), min_size=1, max_size=6)
filters = st.fixed_dictionaries(
    {},
    optional={
        "lambda": st.floats(0, 1, exclude_min=True, exclude_max=True),
        "q": variances,
        "mu0": shares,
        "v0": variances,
    },
)
settings = st.fixed_dictionaries(
    {"protocol": st.sampled_from(["debate", "dylan"]), "filter": filters, "max_rounds": st.integers(1, 8)},
    optional={"min_support": st.none() | shares, "min_confidence": shares, "audit_rate": shares},
)


def run(rounds, **settings):
    tracker = Tracker("q", **settings)
    return [tracker.add_round(agents, final=number == len(rounds)) for number, agents in enumerate(rounds, 1)]


@given(debates, settings)
def test_round_by_round_equals_all_at_once(rounds, settings):
    line = convert({"id": "q", "settings": settings, "rounds": [{"agents": each} for each in rounds]}, DebateInput)
    now = datetime.now(UTC)
    whole = view(run_debate(read_debate(line, ReadingOptions()), merge(line.options()), None, now)).rounds
    assert whole == tuple(msgspec.structs.replace(verdict, at=now) for verdict in run(rounds, **settings))


@given(debates, settings, st.randoms(use_true_random=False))
def test_the_order_of_agents_moves_no_number_but_through_a_tie(rounds, settings, random):
    shuffled = [random.sample(each, len(each)) for each in rounds]
    for first, second in zip(run(rounds, **settings), run(shuffled, **settings), strict=True):
        tied = any(check.check == "tie" for check in first.gate.failed)
        for name in NUMBERS:
            if not (tied and name == "support"):
                assert getattr(first, name) == pytest.approx(getattr(second, name), abs=1e-9)


@given(debates, settings)
def test_numbers_stay_in_range_and_finite(rounds, settings):
    for verdict in run(rounds, **settings):
        assert 0 <= verdict.mu <= 1 and 0 <= verdict.support <= 1 and verdict.v >= 0
        json.dumps(msgspec.to_builtins(verdict), allow_nan=False)


@given(debates, filters, st.floats(0, 5), st.data())
def test_leaving_out_a_dissenter_never_raises_support(rounds, params, entropy, data):
    rounds = [[agent | {"entropy": entropy} for agent in each] for each in rounds]
    before = run(rounds, team_size=6, filter=params)[-1]
    places = [
        (number, place)
        for number, each in enumerate(rounds)
        for place, agent in enumerate(each)
        if agent["answer"] != before.answer and any(other["answer"] for other in each if other is not agent)
    ]
    assume(places)
    number, place = data.draw(st.sampled_from(places))
    del rounds[number][place]
    assert run(rounds, team_size=6, filter=params)[-1].support <= before.support + 1e-9


@given(debates, settings, st.sampled_from(["min_support", "min_confidence"]), shares)
def test_adding_a_minimum_never_turns_a_failed_gate_into_a_pass(rounds, settings, name, minimum):
    without, with_it = run(rounds, **settings | {name: None}), run(rounds, **settings | {name: minimum})
    assert all(loose.gate.passed >= strict.gate.passed for loose, strict in zip(without, with_it, strict=True))
